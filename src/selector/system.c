/* The real system: libc, with glue where its signatures differ from the table's. */
#include <fcntl.h>
#include <gyre/clock.h>
#include <gyre/system.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return GYRE_SEC(time.tv_sec) + time.tv_nsec;
}

static int64_t monotonic_time(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static int64_t wall_time(void) {
    return read_clock(CLOCK_REALTIME);
}

static int bind_socket(int fd, const struct sockaddr *address, socklen_t size) {
    return bind(fd, address, size);
}

static int accept_socket(int fd, struct sockaddr *address, socklen_t *size, int flags) {
    return accept4(fd, address, size, flags);
}

static int connect_socket(int fd, const struct sockaddr *address, socklen_t size) {
    return connect(fd, address, size);
}

static int local_name(int fd, struct sockaddr *address, socklen_t *size) {
    return getsockname(fd, address, size);
}

static int peer_name(int fd, struct sockaddr *address, socklen_t *size) {
    return getpeername(fd, address, size);
}

static int open_at(int folder, const char *path, int flags, mode_t mode) {
    return openat(folder, path, flags, mode);
}

const gyre_system *gyre_system_real(void) {
    static const gyre_system real = {
        .monotonic_time = monotonic_time,
        .wall_time = wall_time,
        .random = arc4random_buf,
        .socket = socket,
        .bind = bind_socket,
        .listen = listen,
        .accept4 = accept_socket,
        .connect = connect_socket,
        .sendmsg = sendmsg,
        .recvmsg = recvmsg,
        .setsockopt = setsockopt,
        .getsockopt = getsockopt,
        .getsockname = local_name,
        .getpeername = peer_name,
        .shutdown = shutdown,
        .pipe2 = pipe2,
        .close = close,
        .openat = open_at,
        .read = read,
        .write = write,
        .pread = pread,
        .pwrite = pwrite,
        .fsync = fsync,
        .fstatat = fstatat,
        .mkdirat = mkdirat,
        .linkat = linkat,
        .renameat2 = renameat2,
        .unlinkat = unlinkat,
    };
    return &real;
}
