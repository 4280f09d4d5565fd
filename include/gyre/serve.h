/* Serving a listener, with a task for each connection.
 *
 *     static int echo(gyre_stream *client, void *unused) {
 *         char data[1024];
 *         ssize_t size;
 *         while ((size = gyre_read(client, data, sizeof data)) > 0) {
 *             int err = gyre_write(client, data, (size_t)size);
 *             if (err) return err;
 *         }
 *         return (int)size;
 *     }
 *
 *     gyre_listener *listener;
 *     int err = gyre_listen(&listener, endpoint);
 *     return err ? err : gyre_serve(listener, echo, NULL, NULL);
 */
#ifndef GYRE_SERVE_H
#define GYRE_SERVE_H

#include <gyre/net.h>
#include <gyre/sync.h>

GYRE_BEGIN_DECLS

/* Runs as a task. Once it returns 0 or an error, the server flushes the stream, shuts it down,
 * reads off what the client still sends, and closes it. An error goes to `on_error` and no further.
 */
typedef int (*gyre_connection_fn)(gyre_stream *stream, void *arg);

/* What a handler may return instead. */
enum {
    /* Keep the connection, with no stack and no buffer, and call again when there is input. */
    GYRE_SERVE_AGAIN = 0x7fffff00,
    /* Reset the connection, so that the client cannot take what it got for the whole. */
    GYRE_SERVE_RESET,
};

/* Makes the stream that the handler sees out of `wire`, which it owns, on failure too. It runs in
 * the connection's task. <gyre/tls.h> has one: `.wrap = gyre_tls_wrap, .wrap_arg = tls`. */
typedef int (*gyre_wrap_fn)(gyre_stream **stream, gyre_stream *wire, void *arg);

/* Zero means the default. A time may be GYRE_NEVER. */
typedef struct gyre_serve_options {
    /* Beyond this many, clients wait in the kernel's queue: 7/8 of the descriptor limit. Only for
     * that default, the process's soft limit is first raised to its hard one. */
    size_t max_connections;

    gyre_wrap_fn wrap;
    void *wrap_arg;
    int64_t handshake_limit; /* for `wrap`: 10 s */

    /* For protocols in which the client speaks first: no task starts until it has, and it has this
     * long to. By default a task starts at once. */
    int64_t first_byte_limit;
    int64_t idle_limit;       /* the longest wait for input after GYRE_SERVE_AGAIN: 60 s */
    int64_t inactivity_limit; /* of each stream, as in <gyre/stream.h>: none */
    /* A shorter `idle_limit` for while the server is at `max_connections`, to make room: none. */
    int64_t crowded_idle_limit;

    /* Setting this event begins a graceful stop. Handlers can watch it, to finish early. */
    gyre_event *stop;
    bool stop_on_signals; /* SIGTERM and SIGINT set `stop`; a second SIGINT ends the grace */
    int64_t grace;        /* from then until the handlers that are left are cancelled: 30 s */

    /* Hears of failed handlers, handshakes and accepts. It must not park. */
    void (*on_error)(void *arg, int error);
    void *on_error_arg;
} gyre_serve_options;

/* Calls `handler(stream, arg)` for each connection until it is stopped, and closes the listener,
 * on failure too. Out of descriptors or memory it pauses, and clients stay queued.
 *
 * A graceful stop takes the connections that the kernel has queued, closes the listener, closes
 * idle connections, and waits for the handlers. Cancelling the caller's scope stops at once.
 *
 * `options` may be NULL. Returns 0 after a graceful stop, -ETIMEDOUT if the grace ran out,
 * -ECANCELED, or the error that kept it from starting or from accepting. */
int gyre_serve(gyre_listener *listener, gyre_connection_fn handler, void *arg,
               const gyre_serve_options *options);

GYRE_END_DECLS

#endif
