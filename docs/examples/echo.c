/* An echo server with a task per connection. Usage: echo [ADDRESS:PORT] */
#include <gyre.h>
#include <stdio.h>

static int echo(void *conn) {
    char data[1024];
    ssize_t size;
    while ((size = gyre_read(conn, data, sizeof data)) > 0)
        if (gyre_write(conn, data, (size_t)size) != 0) break;
    return gyre_close(conn);
}

static int serve(void *endpoint) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    if (err) return err;

    gyre_stream *conn;
    while ((err = gyre_accept(listener, &conn)) == 0 || err == -EMFILE)
        if (!err && gyre_spawn(gyre_loop_scope(), echo, conn) != 0) gyre_close(conn);
    gyre_listener_close(listener);
    return err;
}

int main(int argc, char **argv) {
    int err = gyre_run(serve, argc > 1 ? argv[1] : "127.0.0.1:7000");
    if (err) fprintf(stderr, "echo: %s\n", gyre_strerror(err));
    return err != 0;
}
