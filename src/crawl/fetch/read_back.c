#include "crawl/fetch/read_back.h"

#include <fcntl.h>
#include <gyre/buffer.h>
#include <gyre/error.h>
#include <gyre/system.h>
#include <gyre/task.h>

#include "base/util.h"

enum {
    PIECE_SIZE = 64 * 1024 /* small, as every request in flight may hold one */
};

struct reading {
    const gyre_system *system;
    const char *path;
    int fd;
    uint64_t left;
    gyre_buffer *piece;
};

/* The open goes with the first read, so that a small file costs one change of thread. */
static int read_piece(void *arg) {
    struct reading *self = arg;
    if (self->fd < 0)
        self->fd = self->system->openat(AT_FDCWD, self->path,
                                        O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0);
    if (self->fd < 0) return last_error();
    size_t size = min_size(self->left, PIECE_SIZE);
    return or_error((int)self->system->read(self->fd, self->piece->data, size)) ?: -GYRE_EEOF;
}

int gyre__read_back(const gyre_sink_copy *copy, gyre_take_fn take, void *arg) {
    struct reading reading = {gyre_system_current(), copy->path, -1, copy->size,
                              gyre_buffer_new(min_size(copy->size, PIECE_SIZE))};
    int err = reading.piece ? 0 : -ENOMEM;
    while (!err && reading.left) {
        int count = gyre_blocking(read_piece, &reading);
        err = count < 0 ? count : take(arg, (gyre_slice){reading.piece->data, (size_t)count});
        if (!err) reading.left -= (size_t)count;
    }
    if (reading.fd >= 0) reading.system->close(reading.fd);
    gyre_buffer_free(reading.piece);
    return err;
}
