/* HTTP/2 on nghttp2. A session reads from a callback and writes from a task that lives only while
 * there is something to send, so an idle one holds no stack. */
#ifndef GYRE_HTTP_CLIENT_HTTP2_H
#define GYRE_HTTP_CLIENT_HTTP2_H

#include <nghttp2/nghttp2.h>

#include "http/client/client.h"

/* What a stream may hold unread at first. One whose reader keeps up gets more. */
enum {
    FIRST_WINDOW = 128 * 1024
};

struct h2_session {
    nghttp2_session *engine;
    struct connection *connection; /* NULL once closed */
    gyre_list exchanges;           /* those whose nghttp2 stream is open */
    bool sending;                  /* its task exists, and will free a closed session */
    bool failed, broken_rules;
};

struct h2_exchange {
    gyre_stream body;
    struct response response;
    gyre_buffer *home;          /* the pooled memory that this lives in */
    struct h2_session *session; /* NULL once the exchange has been given back */
    gyre_link link;
    int32_t id; /* 0 once the nghttp2 stream is closed */
    gyre_waitlist waiter;
    int error;
    bool has_head, complete;
    bool timed_out; /* so the connection may be dead */
    size_t head_size;
    gyre_buffer *fields;
    gyre_buffer *input, *arrival; /* only the reader moves bytes from one to the other */
    size_t window, taken, received;
    gyre_slice upload; /* the requester's memory, to be sent next */
    bool upload_ends;
};

/* http2_session.c */
void gyre__h2_send_soon(struct h2_session *session);

/* The stream has closed, or is abandoned: nghttp2 will not mention the exchange again. */
void gyre__h2_detach(struct h2_exchange *exchange);

/* http2_events.c */
void gyre__h2_set_callbacks(nghttp2_session_callbacks *callbacks);
void gyre__h2_end_exchange(struct h2_exchange *exchange, int error);

/* http2_exchange.c */
int gyre__h2_exchange(struct connection *connection, const struct message *message,
                      struct response **response);

/* http2_body.c */
extern const gyre_stream_ops gyre__h2_body_ops;

/* Parks until the session has news for the exchange, within the body's inactivity limit. */
int gyre__h2_await(struct h2_exchange *exchange);

/* Resets the stream if it is still open. */
void gyre__h2_abandon(struct h2_exchange *exchange);
void gyre__h2_exchange_free(struct h2_exchange *exchange);

#endif
