/* The pipe work, with a task at each end. */
#include "../common/pipe_work.h"
#include "check.h"

static struct pipe_work work;

static int write_chunks(void *writer) {
    for (size_t i = 0; i < work.chunks; i++)
        check(gyre_write(writer, work.chunk, CHUNK_SIZE), "gyre_write");
    return gyre_close(writer);
}

static int read_chunks(void *chunks) {
    gyre_stream *reader, *writer;
    check(gyre_pipe(&reader, &writer), "gyre_pipe");
    pipe_work_begin(&work, *(size_t *)chunks);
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
    usage_unless(argc == 2, "gyre_pipe CHUNKS");
    size_t chunks = parse_count(argv[1]);
    check(gyre_run(read_chunks, &chunks), "gyre_run");
    return 0;
}
