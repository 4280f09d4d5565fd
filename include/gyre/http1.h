/* The HTTP/1 parser. It does no I/O and allocates nothing. Responses are read as tolerantly as
 * browsers read them; requests as strictly as RFC 9112 allows. */
#ifndef GYRE_HTTP1_H
#define GYRE_HTTP1_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* The largest head, and the most that may stand between two chunks or after the last. */
#define GYRE_HTTP_HEAD_MAX (256 * 1024)

/* One header. The slices point into the parsed bytes. */
typedef struct gyre_http_header {
    gyre_slice name, value;
} gyre_http_header;

typedef enum gyre_http1_framing {
    GYRE_HTTP1_LENGTH, /* `length` bytes, perhaps none */
    GYRE_HTTP1_CHUNKED,
    GYRE_HTTP1_UNTIL_CLOSE,
} gyre_http1_framing;

/* The slices point into the parsed bytes. */
typedef struct gyre_http1_head {
    gyre_slice method, target; /* of a request; the target is visible ASCII, of any form */
    int status;                /* of a response */
    gyre_slice reason;
    int minor_version;
    gyre_slice fields; /* the header lines, for gyre_http1_next_header */
    gyre_http1_framing framing;
    uint64_t length; /* at most INT64_MAX; 0 with any other framing */
    bool keep_alive; /* the connection may carry another message after this one */
    /* An HTTP/1.1 request has "Connection: upgrade"; "Expect: 100-continue"; another Expect. */
    bool upgrade, expects_continue, expects_other;
} gyre_http1_head;

/* Parse the head at the start of `bytes`. `seen` is how many of them an earlier call found
 * incomplete, or 0; with it, a head that trickles in costs linear time. A response to HEAD has no
 * body whatever it says; a 1xx response is a head of its own. Up to 128 bytes of blank lines may
 * come first. Return the head's size, those included, 0 if it is incomplete, or a -GYRE_EHTTP_*,
 * perhaps before it is complete. `*head` means something only when a size is returned. */
ssize_t gyre_http1_parse_response(gyre_http1_head *head, gyre_slice bytes, size_t seen,
                                  bool answers_head);
ssize_t gyre_http1_parse_request(gyre_http1_head *head, gyre_slice bytes, size_t seen);

/* Takes the first header off `*fields`, with its value trimmed. Lines that are not headers are
 * passed over, and a folded value keeps its line breaks. Returns false when none is left. */
bool gyre_http1_next_header(gyre_slice *fields, gyre_http_header *header);

/* Whether the text may be sent as a method or a header's name; as a header's value. */
bool gyre_http_is_token(gyre_slice text);
bool gyre_http_is_value(gyre_slice text);

/* Reads a date in any of the forms that servers send, as RFC 6265 does, into seconds since 1970. */
bool gyre_http_date_parse(int64_t *seconds, gyre_slice text);

/* Writes "Sun, 06 Nov 1994 08:49:37 GMT", kept within the years 1601 to 9999. Returns `text`. */
#define GYRE_HTTP_DATE_SIZE 30
char *gyre_http_date_format(int64_t seconds, char text[GYRE_HTTP_DATE_SIZE]);

/* Finds a body among the bytes that follow a head. */
typedef struct gyre_http1_body {
    uint64_t available; /* so many of the next bytes are body; the caller lowers it as it reads */
    bool done;          /* once `available` is 0, the message is over; the rest is private */
    bool strict, after_cr;
    uint8_t state;
    uint32_t overhead;
    uint64_t chunk_size;
} gyre_http1_body;

/* An until-close body starts with UINT64_MAX available, and `done`. */
void gyre_http1_body_init(gyre_http1_body *body, const gyre_http1_head *head);

/* With nothing available and the body not done, reads chunk framing from `bytes`, split anywhere,
 * until either changes. Returns how many bytes it used, or -GYRE_EHTTP_CHUNK. */
ssize_t gyre_http1_body_advance(gyre_http1_body *body, gyre_slice bytes);

GYRE_END_DECLS

#endif
