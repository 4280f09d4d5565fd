/* The pipe work on libuv. */
#include "../../common/pipe_work.h"
#include "libuv_check.h"

static struct pipe_work work;
static uv_pipe_t reader, writer;
static size_t written;

static void write_next(uv_write_t *request, int status) {
    check(status, "write");
    uv_buf_t chunk = uv_buf_init(work.chunk, (unsigned)work.chunk_size);
    if (written++ < work.chunks)
        check(uv_write(request, (uv_stream_t *)&writer, &chunk, 1, write_next), "uv_write");
    else
        uv_close((uv_handle_t *)&writer, NULL);
}

static void give_space(uv_handle_t *handle, size_t suggested, uv_buf_t *space) {
    *space = uv_buf_init(work.space, sizeof work.space);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *space) {
    if (size == UV_EOF) {
        uv_close((uv_handle_t *)stream, NULL);
        return;
    }
    check(size, "read");
    pipe_work_received(&work, (size_t)size);
}

static void open_end(uv_pipe_t *end, uv_file fd) {
    check(uv_pipe_init(uv_default_loop(), end, 0), "uv_pipe_init");
    check(uv_pipe_open(end, fd), "uv_pipe_open");
}

int main(int argc, char **argv) {
    pipe_work_begin(&work, argc, argv);
    open_end(&reader, work.reader);
    open_end(&writer, work.writer);
    check(uv_read_start((uv_stream_t *)&reader, give_space, on_read), "uv_read_start");
    uv_write_t request;
    write_next(&request, 0);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    pipe_work_end(&work);
    return 0;
}
