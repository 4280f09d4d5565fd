/* One server at a time, in the test's own loop, and clients that follow a script. */
#ifndef GYRE_TESTS_SUPPORT_SERVING_H
#define GYRE_TESTS_SUPPORT_SERVING_H

#include "support/sockets.h"

enum transport {
    OVER_TCP,
    OVER_UNIX,
    OVER_TLS,
    TRANSPORTS
};

/* What the next server listens on. It is OVER_TCP outside a TRANSPORT_TEST. */
extern enum transport transport;

void on_each_transport(void (*body)(void));

#define TRANSPORT_TEST(name)                                                                       \
    static void name##_once(void);                                                                 \
    TASK_TEST(name) {                                                                              \
        on_each_transport(name##_once);                                                            \
    }                                                                                              \
    static void name##_once(void)

/* A limit that a test waits for. Nothing may depend on staying within it. */
#define SHORT_LIMIT GYRE_MSEC(30)

extern struct serving {
    gyre_address address;
    gyre_scope *scope; /* of the server alone, once it runs */
    gyre_event stop;
    int errors, last_error; /* that `on_error` has heard of */
    int ended, result;
} serving;

/* Fills in the transport, `stop` and `on_error`, and spawns `serve`. Until serving_end, the test is
 * in a scope whose deadline turns a hang into a failure. */
void serving_begin(int (*serve)(gyre_listener *listener), gyre_serve_options *options);

/* Stops the server gracefully, and returns its result. */
int serving_end(void);

/* A client, after any handshake. */
gyre_stream *dial(void);

/* A TCP client whose first words are with the kernel before the server can run. */
gyre_stream *dial_saying(const char *text);

void say(gyre_stream *client, const char *text);
void hear(gyre_stream *client, const char *text);

/* Expects an orderly end with nothing before it, and closes. */
void hear_end(gyre_stream *client);

/* Reads until the stream ends or fails, and closes. Returns 0 or the error. */
int hear_out(gyre_stream *client);

/* Closes, with a reset where the transport has one. */
void hang_up(gyre_stream *client);

/* Lets the loop poll several times, which is enough for all that is ready on loopback. */
void let_others_run(void);

void await_count(const int *counter, int count);

#endif
