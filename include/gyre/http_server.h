/* An HTTP/1.1 server, with handlers that read like blocking code.
 *
 *     static int greet(gyre_http_exchange *exchange, void *unused) {
 *         return gyre_http_respondf(exchange, 200, GYRE_HTTP_TEXT, "Hello, %s!\n",
 *                                   gyre_http_param(exchange, "name"));
 *     }
 *
 *     static const gyre_http_route routes[] = {{"GET", "/hello/{name}", greet, NULL}, {0}};
 *     gyre_http_server_options options = {.serve.stop_on_signals = true};
 *     gyre_listener *listener;
 *     int err = gyre_listen(&listener, endpoint);
 *     return err ? err : gyre_http_serve(listener, routes, &options);
 */
#ifndef GYRE_HTTP_SERVER_H
#define GYRE_HTTP_SERVER_H

#include <gyre/http1.h>
#include <gyre/serve.h>

GYRE_BEGIN_DECLS

/* One request and its response. It, and all that it gives out, lasts until the handler returns. */
typedef struct gyre_http_exchange {
    const char *method;
    const char *target; /* as it was sent */
    const char *path;   /* percent-decoded and otherwise untouched: it may hold ".." */
    const char *query;  /* what follows the '?', as it was sent; or "" */
    int version;        /* 10 or 11 */
    gyre_slice fields;  /* every header as it was sent, for gyre_http1_next_header */
    int64_t length;     /* of `body`, or -1 if only its end will tell */
    /* The first read sends "100 Continue" to a client that waits for it. Reads can fail with
     * -GYRE_ETOO_LARGE, -ETIMEDOUT, -GYRE_EHTTP_CHUNK or -GYRE_EEOF. What is left unread is
     * dropped. */
    gyre_stream *body;
    gyre_event *stop; /* set once the server has begun to stop */
} gyre_http_exchange;

/* Runs as a task, which is cancelled if the connection is lost. If it returns without responding,
 * the client gets 400, 408 or 413 where the body was at fault (-EMSGSIZE counts), and else 500.
 * An error part-way through a response closes the connection. */
typedef int (*gyre_http_handler)(gyre_http_exchange *exchange, void *arg);

/* The first route that fits a request gets it. With none, the answer is 404, or 405 if one fits but
 * for the method. */
typedef struct gyre_http_route {
    const char *method; /* NULL fits any; "GET" fits HEAD too */
    /* "/users/{id}/files/{path...}": {name} fits one segment that is not empty, and a last
     * {name...} fits all the rest. NULL fits any target. */
    const char *path;
    gyre_http_handler handler; /* NULL ends the table */
    void *arg;
} gyre_http_route;

/* How an exchange ended. */
typedef struct gyre_http_outcome {
    int status;       /* 0 if the connection was lost before there was one */
    uint64_t bytes;   /* of the response's body */
    int64_t duration; /* since the request's head was complete */
    int error;        /* the handler's, or why the request was refused; or 0 */
} gyre_http_outcome;

/* Zero means the default. A time may be GYRE_NEVER. */
typedef struct gyre_http_server_options {
    /* TLS, the connection cap, idling and stopping. The two limits below stand in for its
     * `first_byte_limit` and `inactivity_limit`, and its `crowded_idle_limit` is 2 s by default. */
    gyre_serve_options serve;
    int64_t head_limit; /* for a connection's first byte, and for a head once begun: 10 s */
    int64_t send_limit; /* for a client to take any more of a response: 30 s */

    int64_t body_limit; /* for a request's body to stall, or to fall behind 1 KiB a second: 30 s */
    /* A client that has closed its sending side may be gone, or still listening. Its handler is
     * cancelled once it has sent nothing for this long: 500 ms. */
    int64_t half_close_limit;
    size_t max_head;   /* bytes: 32 KiB, and at most GYRE_HTTP_HEAD_MAX */
    uint64_t max_body; /* bytes: 16 MiB */

    /* Hears of every exchange, once it is over. The strings of a request that could not be parsed
     * are empty. It must not park. */
    void (*log)(void *arg, const gyre_http_exchange *exchange, const gyre_http_outcome *outcome);
    void *log_arg;
} gyre_http_server_options;

/* gyre_serve for HTTP: it closes the listener and returns as that does, or with -EINVAL for a
 * malformed route or limit. `options` may be NULL. A stop lets the requests that have begun finish,
 * and ends event streams. */
int gyre_http_serve(gyre_listener *listener, const gyre_http_route *routes,
                    const gyre_http_server_options *options);

/* The request. */

/* Each gives the first of that name, or NULL. Parameters of the route and of the query are decoded;
 * a target with "%00" has been refused. A header's name may be in any case. */
const char *gyre_http_param(const gyre_http_exchange *exchange, const char *name);
const char *gyre_http_query(const gyre_http_exchange *exchange, const char *name);
const char *gyre_http_request_header(const gyre_http_exchange *exchange, const char *name);

/* Goes through the query in order. Start with `*cursor` 0. Returns false when nothing is left. */
bool gyre_http_next_query(const gyre_http_exchange *exchange, size_t *cursor, const char **name,
                          const char **value);

/* The client's address. Returns as gyre_stream_peer_address does. */
int gyre_http_peer_address(const gyre_http_exchange *exchange, gyre_address *address);

/* The response.
 *
 * One gyre_http_respond* call, or gyre_http_upgrade, begins it; a second gets -EALREADY. They are
 * cancel points. `status` is from 200 to 599, and `type` is the Content-Type, or NULL. Text that
 * could split the response gets -EINVAL, and nothing is sent. The server writes Date and the
 * framing, and leaves out the body for HEAD, 204 and 304. */

/* Common values for `type`. */
#define GYRE_HTTP_TEXT "text/plain; charset=utf-8"
#define GYRE_HTTP_HTML "text/html; charset=utf-8"
#define GYRE_HTTP_JSON "application/json"

/* Adds a header to the response that is yet to begin. Content-Length, Transfer-Encoding, Date and
 * any Connection but "close" get -EINVAL. If this fails, so does responding: it needs no check.
 * A Content-Type takes the place of the response's `type`. */
int gyre_http_add_header(gyre_http_exchange *exchange, const char *name, const char *value);

/* A whole response. For HEAD, `body` may be NULL. */
int gyre_http_respond(gyre_http_exchange *exchange, int status, const char *type, const void *body,
                      size_t size);
int gyre_http_respondf(gyre_http_exchange *exchange, int status, const char *type,
                       const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The same with a line of text for a body, such as "404 Not Found". */
int gyre_http_respond_status(gyre_http_exchange *exchange, int status);

/* The same with `size` bytes of a file, as gyre_write_file sends them. `fd` stays the caller's. If
 * the file turns out shorter, the result is -GYRE_EEOF and the connection is broken. */
int gyre_http_respond_file(gyre_http_exchange *exchange, int status, const char *type, int fd,
                           off_t offset, uint64_t size);

/* Gives a stream for the body, which ends when the handler returns 0 or closes it. `length` is -1
 * if it is not known. Writing more than `length` gets -EMSGSIZE; less closes the connection. */
int gyre_http_respond_stream(gyre_http_exchange *exchange, int status, const char *type,
                             int64_t length, gyre_stream **body);

/* A server-sent event. Any part may be NULL. */
typedef struct gyre_http_event {
    const char *data;      /* of any number of lines */
    const char *name, *id; /* of one line each */
    const char *comment;   /* which clients ignore: it keeps a quiet stream open */
    int64_t retry;         /* how long the client should wait before it reconnects */
} gyre_http_event;

/* Begins a stream of events, and sends one. The handler is cancelled when the server begins to
 * stop, and at once for HEAD. */
int gyre_http_respond_events(gyre_http_exchange *exchange);
int gyre_http_send_event(gyre_http_exchange *exchange, const gyre_http_event *event);

/* Answers 101 and gives the connection itself, with whatever followed the request still unread, and
 * no time limit. It closes when the handler returns. Returns -EPROTO, having sent nothing, unless
 * the request asks to upgrade to `protocol` and its body has been read. */
int gyre_http_upgrade(gyre_http_exchange *exchange, const char *protocol, gyre_stream **stream);

/* "Not Found" for 404; "" for a status without a name. */
const char *gyre_http_reason(int status);

GYRE_END_DECLS

#endif
