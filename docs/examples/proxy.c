/* A TCP proxy. Each direction ends by itself, so a client may finish sending and still hear the
 * answer. Usage: proxy ADDRESS:PORT UPSTREAM:PORT */
#include <gyre.h>
#include <stdio.h>

static const char *upstream_endpoint;

struct direction {
    gyre_stream *from, *to;
};

static int pump(void *arg) {
    struct direction *direction = arg;
    ssize_t count = gyre_copy(direction->from, direction->to);
    return count < 0 ? (int)count : gyre_shutdown(direction->to);
}

static int relay(gyre_stream *client, void *unused) {
    gyre_stream *upstream;
    if (gyre_connect(&upstream, upstream_endpoint) != 0) return GYRE_SERVE_RESET;

    struct direction up = {client, upstream}, down = {upstream, client};
    gyre_scope both;
    gyre_scope_begin(&both, GYRE_NEVER);
    gyre_spawn(&both, pump, &up);
    gyre_spawn(&both, pump, &down);
    if (gyre_scope_end(&both) == 0) return gyre_close(upstream);

    /* One side failed. A reset keeps the other from taking a part for the whole. */
    struct linger reset = {.l_onoff = 1};
    gyre_socket_set_option(gyre_stream_socket(upstream), SOL_SOCKET, SO_LINGER, &reset,
                           sizeof reset);
    gyre_close_now(upstream);
    return GYRE_SERVE_RESET;
}

static int serve(void *endpoint) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    gyre_serve_options options = {.stop_on_signals = true};
    return err ? err : gyre_serve(listener, relay, NULL, &options);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: proxy ADDRESS:PORT UPSTREAM:PORT\n", stderr);
        return 2;
    }
    upstream_endpoint = argv[2];
    int err = gyre_run(serve, argv[1]);
    if (err) fprintf(stderr, "proxy: %s\n", gyre_strerror(err));
    return err != 0;
}
