/* Writing part of a file to a stream. */
#include <gyre/buffer.h>
#include <gyre/error.h>
#include <gyre/file.h>

#include "io/stream_defaults.h"
#include "io/stream_users.h"

enum {
    READ_SIZE = 128 * 1024
};

int gyre__write_file_by_copy(gyre_stream *stream, int fd, off_t offset, uint64_t size) {
    gyre_buffer *buffer = gyre_buffer_new(min_size(size, READ_SIZE));
    int err = buffer ? 0 : -ENOMEM;
    while (size && !err) {
        struct iovec part = {buffer->data, min_size(size, READ_SIZE)};
        ssize_t count = gyre_file_read(fd, part.iov_base, part.iov_len, offset);
        if (count != (ssize_t)part.iov_len)
            err = count < 0 ? (int)count : -GYRE_EEOF;
        else
            err = stream->closed ? -EBADF : stream->ops->writev(stream, &part, 1);
        offset += (off_t)part.iov_len;
        size -= part.iov_len;
    }
    gyre_buffer_free(buffer);
    return err;
}

int gyre_write_file(gyre_stream *stream, int fd, off_t offset, uint64_t size) {
    if (offset < 0 || size > (uint64_t)(INT64_MAX - offset)) return -EINVAL;
    if (!stream->ops->writev) return -ENOTSUP;
    int err = enter(stream, WRITER);
    if (err) return err;
    if (size) err = (stream->ops->write_file ?: gyre__write_file_by_copy)(stream, fd, offset, size);
    leave(stream, WRITER);
    return err;
}
