/* An echo server on libuv, at its cheapest: one shared read buffer and uv_try_write. */
#include "../../common/loopback.h"

#include <signal.h>
#include <uv.h>

static void check(int result, const char *call) {
    if (result < 0) fail(call, uv_strerror(result));
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    static char data[64 * 1024];
    *buffer = uv_buf_init(data, sizeof data);
}

static void free_handle(uv_handle_t *handle) {
    free(handle);
}

/* A client has one message in flight, so a short write means that it has gone. */
static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    if (size == 0) return;
    uv_buf_t reply = {.base = buffer->base, .len = (size_t)size};
    if (size < 0 || uv_try_write(stream, &reply, 1) != size)
        uv_close((uv_handle_t *)stream, free_handle);
}

static void on_connection(uv_stream_t *listener, int status) {
    check(status, "accept");
    uv_tcp_t *client = allocate(1, sizeof *client);
    check(uv_tcp_init(listener->loop, client), "uv_tcp_init");
    check(uv_accept(listener, (uv_stream_t *)client), "uv_accept");
    check(uv_read_start((uv_stream_t *)client, lend_buffer, on_read), "uv_read_start");
}

int main(void) {
    signal(SIGPIPE, SIG_IGN);
    uv_tcp_t listener;
    check(uv_tcp_init(uv_default_loop(), &listener), "uv_tcp_init");
    check(uv_tcp_open(&listener, listen_on_loopback()), "uv_tcp_open");
    check(uv_listen((uv_stream_t *)&listener, BACKLOG, on_connection), "uv_listen");
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
