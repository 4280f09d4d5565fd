/* Streams over descriptors that are not sockets of ours. */
#include <gyre/file.h>
#include <gyre/net.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/watcher.h>
#include <unistd.h>

#include "base/util.h"

int gyre_stream_from_fd(gyre_stream **stream, int fd) {
    gyre_socket *socket;
    int err = fd < 0 ? -EBADF : gyre_socket_adopt_any(&socket, fd);
    if (!err) return gyre_stream_from_socket(stream, socket);
    if (err != -EBADF) gyre_system_current()->close(fd);
    return err;
}

static bool is_fifo(const char *path) {
    struct stat status;
    return gyre_file_stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* The wait for a FIFO's other end is ours, as on the pool it could not be cancelled. */
int gyre_stream_open(gyre_stream **stream, const char *path, int flags) {
    int fd, err = 0;
    while ((fd = gyre_file_open(path, flags | O_NONBLOCK | O_NOCTTY, 0666)) == -ENXIO &&
           is_fifo(path))
        if ((err = gyre_sleep(GYRE_MSEC(10)))) return err;
    if (fd < 0) return fd == -ENXIO ? gyre_checkpoint() ?: fd : fd;
    if ((flags & O_ACCMODE) == O_RDONLY && fcntl(fd, F_GETPIPE_SZ) > 0)
        err = gyre_wait_ready(fd, GYRE_READABLE);
    if (err >= 0) return gyre_stream_from_fd(stream, fd);
    gyre_system_current()->close(fd);
    return err;
}

int gyre_stream_standard(gyre_stream **stream, int fd) {
    int copy = or_error(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    return copy < 0 ? copy : gyre_stream_from_fd(stream, copy);
}

int gyre_pipe(gyre_stream **reader, gyre_stream **writer) {
    int ends[2];
    const gyre_system *system = gyre_system_current();
    if (system->pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) return last_error();
    int err = gyre_stream_from_fd(reader, ends[0]);
    if (err)
        system->close(ends[1]);
    else if ((err = gyre_stream_from_fd(writer, ends[1])))
        gyre_close(*reader);
    return err;
}
