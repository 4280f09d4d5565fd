/* A web site that takes 100 ms over every page. It prints its address. `./run demo` fetches it. */
#include <gyre.h>
#include <stdio.h>
#include <string.h>

static int answer(void *conn) {
    static const char page[] = "<!doctype html><title>Slow</title><p>Worth the wait.\n";
    char line[1024];
    int err = 0;
    while (!err && gyre_read_line(conn, line, sizeof line) > 0) {
        if (strcmp(line, "\r\n") != 0) continue; /* only the end of the request matters here */
        err = gyre_sleep(GYRE_MSEC(100));
        if (!err)
            err = gyre_printf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                              strlen(page), page);
    }
    return gyre_close(conn);
}

static int serve(void *unused) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, "127.0.0.1:0");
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

int main(void) {
    int err = gyre_run(serve, NULL);
    if (err) fprintf(stderr, "slow_site: %s\n", gyre_strerror(err));
    return err != 0;
}
