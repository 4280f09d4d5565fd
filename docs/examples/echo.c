/* An echo server with a task per connection. Usage: echo [ADDRESS:PORT] */
#include <gyre.h>
#include <stdio.h>

static int echo(gyre_stream *client, void *unused) {
    char data[1024];
    ssize_t size;
    while ((size = gyre_read(client, data, sizeof data)) > 0) {
        int err = gyre_write(client, data, (size_t)size);
        if (err) return err;
    }
    return (int)size;
}

static int serve(void *endpoint) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    return err ? err : gyre_serve(listener, echo, NULL, NULL);
}

int main(int argc, char **argv) {
    int err = gyre_run(serve, argc > 1 ? argv[1] : "127.0.0.1:7000");
    if (err) fprintf(stderr, "echo: %s\n", gyre_strerror(err));
    return err != 0;
}
