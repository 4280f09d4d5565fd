/* Deciding from a head's fields where its body ends, and whether the connection outlives it. */
#ifndef GYRE_HTTP_HTTP1_FRAMING_H
#define GYRE_HTTP_HTTP1_FRAMING_H

#include "base/slice.h"

#include <gyre/http1.h>

/* What the fields have said so far. Starts zeroed. */
typedef struct http1_claims {
    uint64_t length;
    unsigned lengths, chunked_codings, hosts; /* how many of each */
    bool bad_length, bad_host;
    bool has_codings, identity_coding, unknown_coding;
    bool close, keep_alive, upgrade;
    bool expects_continue, expects_other;
} http1_claims;

/* Spares most lines the call below: only Connection, Content-Length, Expect, Host and
 * Transfer-Encoding make claims. The line is not empty. */
static inline bool http1_may_claim(gyre_slice line) {
    char initial = ascii_lower(line.data[0]);
    return initial == 'c' || initial == 'e' || initial == 'h' || initial == 't';
}

void gyre__http1_note_claims(http1_claims *claims, gyre_slice line);

/* Given the start line's part of `head`, fill in the rest. Return 0 or a -GYRE_EHTTP_*. */
int gyre__http1_frame_response(gyre_http1_head *head, const http1_claims *claims,
                               bool answers_head);
int gyre__http1_frame_request(gyre_http1_head *head, const http1_claims *claims);

#endif
