/* The pipe work, with a task at each end. */
#include "../common/pipe_work.h"
#include "check.h"

static struct pipe_work work;

static int write_chunks(void *writer) {
    for (size_t i = 0; i < work.chunks; i++)
        check(gyre_write(writer, work.chunk, work.chunk_size), "gyre_write");
    return gyre_close(writer);
}

static int read_chunks(void *unused) {
    gyre_stream *reader, *writer;
    check(gyre_stream_from_fd(&reader, work.reader), "gyre_stream_from_fd");
    check(gyre_stream_from_fd(&writer, work.writer), "gyre_stream_from_fd");
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_chunks, writer);
    ssize_t size;
    while ((size = gyre_read(reader, work.space, sizeof work.space)) > 0)
        pipe_work_received(&work, (size_t)size);
    check(size, "gyre_read");
    check(gyre_scope_end(&scope), "gyre_scope_end");
    pipe_work_end(&work);
    return gyre_close(reader);
}

int main(int argc, char **argv) {
    pipe_work_begin(&work, argc, argv);
    check(gyre_run(read_chunks, NULL), "gyre_run");
    return 0;
}
