/* What the parts of the HTTP server share. */
#ifndef GYRE_HTTP_SERVER_SERVER_H
#define GYRE_HTTP_SERVER_SERVER_H

#include <gyre/error.h>
#include <gyre/http_server.h>
#include <gyre/task.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"

struct http_server {
    const gyre_http_route *routes;
    gyre_http_server_options options; /* with the defaults filled in */
    gyre_list unwatched;              /* sessions whose handler may have parked this turn */
    gyre_list event_streams;
    gyre_call watch_call;
    bool watch_scheduled;
    gyre_timer date_timer; /* runs for as long as `date` is right */
    char date[GYRE_HTTP_DATE_SIZE];
};

enum watch_state {
    NOT_WATCHED,
    WATCH_DUE, /* in the server's `unwatched` */
    WATCHED,
};

/* A connection, for as long as it has a task: from input coming until it has all been answered. */
struct session {
    struct http_server *server;
    gyre_stream *wire;
    gyre_scope scope;    /* cancelled once the connection is lost */
    gyre_buffer *output; /* responses that are yet to be written, so that they go together */
    gyre_mutex writer;
    int lost; /* why nothing more can be sent */

    enum watch_state watch;
    gyre_link link;
    gyre_timer loss_timer;
    size_t input_seen;
    bool input_ended, writing, wrote;
    bool heard_all; /* the client has said that it will send no more */
    bool reading;   /* the handler is, so the watch cannot */
};

struct request_body {
    gyre_stream base;
    gyre_http1_body framing;
    gyre_buffer *held; /* taken off the wire, and yet to be read */
    uint64_t size;     /* so far */
    int64_t patience;  /* the waiting that is left */
    int error;
    bool continue_owed;
};

enum response_state {
    NOT_BEGUN,
    STREAMING,
    COMPLETE,
    UPGRADED,
};

struct response {
    enum response_state state;
    int status;
    int header_error;
    gyre_buffer *headers; /* the handler's lines */
    uint64_t sent, unsent;
    gyre_http1_framing framing;
    bool bodiless, is_events, has_type;
    gyre_stream body;
    gyre_link link; /* in the server's `event_streams` */
};

struct server_exchange {
    gyre_http_exchange visible;
    struct session *session;
    const gyre_http_route *route;
    /* Three runs of the head's size: the head, and two for what is made of it. Decoding never
     * lengthens text, so each string has a place there, at the offset of its source. */
    gyre_buffer *text;
    size_t head_size;
    gyre_slice raw_path;
    bool is_head, keep_alive, may_upgrade;
    struct request_body request_body;
    struct response response;
};

static inline struct server_exchange *exchange_of(const gyre_http_exchange *visible) {
    return (struct server_exchange *)visible;
}

/* session.c: a gyre_connection_fn. */
int gyre__session_run(gyre_stream *wire, void *server);

static inline bool session_is_wrapped(const struct session *session) {
    return session->wire->ops->wire;
}

/* What has arrived, without parking. */
static inline gyre_slice session_input(struct session *session) {
    gyre_slice bytes = {"", 0};
    ssize_t count = session->wire->ops->fill(session->wire, 0, &bytes.data);
    bytes.size = count > 0 ? (size_t)count : 0;
    return bytes;
}

/* Sends what is owed, and parks until the wire holds more than `held` bytes.
 * Returns 0, -GYRE_EEOF, -ETIMEDOUT or another error. */
int gyre__session_await(struct session *session, size_t held, int64_t deadline);

/* output.c */

/* Returns where to put up to `size` more bytes of output, or NULL; the caller moves its end. */
char *gyre__output_room(struct session *session, size_t size);
int gyre__output_add(struct session *session, gyre_slice bytes);

/* Write the output, and then more. A failure loses the connection. Cancel points. */
int gyre__output_send(struct session *session, gyre_slice more);
int gyre__output_flush(struct session *session);
int gyre__output_send_file(struct session *session, int fd, off_t offset, uint64_t size);

/* Sends the output only if there is much. */
int gyre__output_limit(struct session *session);

/* Holds back a small output, so that it shares a packet with the close that is about to come. */
void gyre__output_join_the_close(struct session *session);

bool gyre__session_is_reset(struct session *session);

/* Cancels the handler, but lets the responses that are whole go out. */
void gyre__session_dismiss(struct session *session);

/* Cancels the handler, gives up on sending, and returns `error`. */
int gyre__session_lose(struct session *session, int error);

/* watch.c: between these two calls, a handler that parks has its connection looked after. */
void gyre__watch_begin(struct session *session);
void gyre__watch_end(struct session *session);

/* Has the watch look again, if there is one: for new output, or after a read. */
void gyre__watch_renew(struct session *session);

/* request.c: copies the head, and fills in the request. */
int gyre__request_open(struct server_exchange *self, const gyre_http1_head *head, gyre_slice bytes);

/* Decodes part of the path into its place. */
const char *gyre__request_decode_segment(const struct server_exchange *self, gyre_slice raw);

/* request_body.c */

/* Returns the fault, if what has arrived of the body shows one. */
int gyre__request_body_open(struct server_exchange *self, const gyre_http1_head *head);

/* Tells a client that waits for it to send the body. That can only come before the response. */
int gyre__request_body_invite(struct server_exchange *self);
int gyre__request_body_drain(struct server_exchange *self);

static inline bool request_body_ended(const struct request_body *body) {
    return body->framing.done && !body->framing.available;
}

/* routes.c */
bool gyre__routes_are_valid(const gyre_http_route *routes);

/* Calls the handler, or answers 404 or 405. */
int gyre__route(struct server_exchange *self);

/* response_head.c: adds the head to the output, with room behind it for `reserve` bytes. */
int gyre__response_begin(struct server_exchange *self, int status, const char *type, int64_t length,
                         size_t reserve);
int gyre__response_switch(struct server_exchange *self, const char *protocol);

/* response_body.c */
int gyre__response_send_file(struct server_exchange *self, int fd, off_t offset, uint64_t size);
int gyre__response_body_end(struct server_exchange *self);

/* events.c */
void gyre__event_streams_end(struct http_server *server);

#endif
