/* A web site that takes 100 ms over every request. It prints its address. `./run demo` and the
 * tutorial fetch from it. Usage: slow_site [ADDRESS:PORT] */
#include <gyre.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Reads a request and drops its body. Sets `*last` if the connection is to close after it. */
static int read_request(gyre_stream *conn, bool *last) {
    char line[1024];
    size_t body = 0;
    do {
        ssize_t size = gyre_read_line(conn, line, sizeof line);
        if (size <= 0) return size ? (int)size : -GYRE_EEOF;
        if (strncasecmp(line, "Content-Length:", 15) == 0) body = strtoul(line + 15, NULL, 10);
        if (strstr(line, " HTTP/1.0\r\n") || strcasecmp(line, "Connection: close\r\n") == 0)
            *last = true;
    } while (strcmp(line, "\r\n") != 0);

    while (body > 0) {
        ssize_t size = gyre_read(conn, line, body < sizeof line ? body : sizeof line);
        if (size <= 0) return size ? (int)size : -GYRE_EEOF;
        body -= (size_t)size;
    }
    return 0;
}

static int answer(void *conn) {
    static const char page[] = "<!doctype html><title>Slow</title><p>Worth the wait.\n";
    bool last = false;
    int err = 0;
    while (!err && !last && read_request(conn, &last) == 0) {
        err = gyre_sleep(GYRE_MSEC(100));
        if (!err)
            err = gyre_printf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                              strlen(page), page);
    }
    return gyre_close(conn);
}

static int serve(void *endpoint) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, endpoint);
    if (err) return err;
    char address[GYRE_ADDRESS_TEXT_SIZE];
    printf("http://%s\n", gyre_address_format(gyre_listener_address(listener), address));
    fflush(stdout);

    gyre_stream *conn;
    while ((err = gyre_accept(listener, &conn)) == 0 || err == -EMFILE)
        if (!err && gyre_spawn(gyre_loop_scope(), answer, conn) != 0) gyre_close(conn);
    gyre_listener_close(listener);
    return err;
}

int main(int argc, char **argv) {
    int err = gyre_run(serve, argc > 1 ? argv[1] : "127.0.0.1:0");
    if (err) fprintf(stderr, "slow_site: %s\n", gyre_strerror(err));
    return err != 0;
}
