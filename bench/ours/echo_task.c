/* An echo server with a task for each connection. */
#include "../common/loopback.h"
#include "check.h"

static size_t read_size;

static int echo(void *stream) {
    char data[read_size];
    ssize_t size;
    while ((size = gyre_read(stream, data, sizeof data)) > 0)
        if (gyre_write(stream, data, (size_t)size) != 0) break;
    return gyre_close(stream);
}

static int serve(void *unused) {
    gyre_listener *listener;
    check(gyre_listen(&listener, "127.0.0.1:0"), "gyre_listen");
    announce_port(gyre_address_port(gyre_listener_address(listener)));

    gyre_scope clients;
    gyre_scope_begin(&clients, GYRE_NEVER);
    gyre_scope_collect(&clients, NULL, NULL);
    for (;;) {
        gyre_stream *stream;
        check(gyre_accept(listener, &stream), "gyre_accept");
        check(gyre_spawn(&clients, echo, stream), "gyre_spawn");
    }
    return gyre_scope_end(&clients);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_echo_task READ_SIZE");
    read_size = parse_count(argv[1]);
    check(gyre_run(serve, NULL), "gyre_run");
    return 0;
}
