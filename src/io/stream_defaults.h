/* What a stream's optional ops come to without a short cut. One that has its own falls back on
 * these. The caller is the stream's reader or writer already. */
#ifndef GYRE_IO_STREAM_DEFAULTS_H
#define GYRE_IO_STREAM_DEFAULTS_H

#include <gyre/stream.h>
#include <string.h>

#include "base/util.h"

/* From this size on, a stream's own buffer would save no system call. */
enum {
    LARGE_READ = 64 * 1024
};

static inline ssize_t copy_out(gyre_stream *stream, void *to, const char *unread, size_t size) {
    if (size) {
        memcpy(to, unread, size);
        stream->ops->consume(stream, size);
    }
    return (ssize_t)size;
}

static inline ssize_t read_by_copy(gyre_stream *stream, void *data, size_t min, size_t max) {
    const char *unread;
    ssize_t count = stream->ops->fill(stream, min, &unread);
    if (unlikely(stream->closed)) return -EBADF;
    if (count < 0) return count;
    return (size_t)count < min ? 0 : copy_out(stream, data, unread, min_size(max, (size_t)count));
}

int gyre__write_file_by_copy(gyre_stream *stream, int fd, off_t offset, uint64_t size);

#endif
