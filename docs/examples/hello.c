/* An HTTP server that greets: GET /hello/NAME. Usage: hello [ADDRESS:PORT] */
#include <gyre.h>
#include <gyre/http_server.h>
#include <stdio.h>

static int greet(gyre_http_exchange *exchange, void *unused) {
    return gyre_http_respondf(exchange, 200, GYRE_HTTP_TEXT, "Hello, %s!\n",
                              gyre_http_param(exchange, "name"));
}

static int serve(void *endpoint) {
    static const gyre_http_route routes[] = {{"GET", "/hello/{name}", greet, NULL}, {0}};
    gyre_http_server_options options = {.serve.stop_on_signals = true};
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    return err ? err : gyre_http_serve(listener, routes, &options);
}

int main(int argc, char **argv) {
    int err = gyre_run(serve, argc > 1 ? argv[1] : "127.0.0.1:8000");
    if (err) fprintf(stderr, "hello: %s\n", gyre_strerror(err));
    return err != 0;
}
