/* An HTTP server that greets. */
#include "../ours/check.h"

#include <gyre/http_server.h>

static int hello(gyre_http_exchange *exchange, void *unused) {
    static const char text[] = "Hello, World!";
    return gyre_http_respond(exchange, 200, "text/plain", text, sizeof text - 1);
}

static int read_then_greet(gyre_http_exchange *exchange, void *unused) {
    const char *data;
    ssize_t size;
    while ((size = gyre_peek(exchange->body, 1, &data)) > 0)
        gyre_consume(exchange->body, (size_t)size);
    return size < 0 ? (int)size : hello(exchange, NULL);
}

static int serve(void *address) {
    static const gyre_http_route routes[] = {
        {"GET", "/hello", hello, NULL}, {"POST", "/hello", read_then_greet, NULL}, {0}};
    gyre_listener *listener;
    check(gyre_listen(&listener, address), "gyre_listen");
    return gyre_http_serve(listener, routes, NULL);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_hello ADDRESS");
    check(gyre_run(serve, argv[1]), "gyre_run");
    return 0;
}
