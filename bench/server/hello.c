/* An HTTP server that greets. */
#include "../common/loopback.h"
#include "../ours/check.h"

#include <gyre/http_server.h>

static int hello(gyre_http_exchange *exchange, void *unused) {
    static const char text[] = "Hello, World!";
    return gyre_http_respond(exchange, 200, "text/plain", text, sizeof text - 1);
}

static int serve(void *unused) {
    static const gyre_http_route routes[] = {{"GET", "/hello", hello, NULL}, {0}};
    gyre_listener *listener;
    check(gyre_listen(&listener, "127.0.0.1:0"), "gyre_listen");
    announce_port(gyre_address_port(gyre_listener_address(listener)));
    return gyre_http_serve(listener, routes, NULL);
}

int main(void) {
    check(gyre_run(serve, NULL), "gyre_run");
    return 0;
}
