/* The simulator's gyre_system. Files are the real disk's. */
#include <unistd.h>

#include "selector/sim/network.h"

#define WALL_TIME_AT_ZERO GYRE_SEC(2000000000)

enum {
    FREE_CLOCK_READS = 1000
};

/* A look at the clock must not change the run, yet code that spins on it has to end. */
static int64_t monotonic_time(void) {
    struct sim *sim = gyre__sim;
    if (!sim) return gyre_system_real()->monotonic_time();
    if (sim->clock_reads < FREE_CLOCK_READS)
        sim->clock_reads++;
    else
        sim->now = gyre__sim_time_after(GYRE_USEC(1));
    return sim->now;
}

static int64_t wall_time(void) {
    int64_t time;
    return __builtin_add_overflow(monotonic_time(), WALL_TIME_AT_ZERO, &time) ? GYRE_NEVER : time;
}

static void fill_randomly(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)gyre__sim_below(256);
}

bool gyre__sim_has(int fd) {
    return gyre__endpoint_of(fd);
}

int gyre__sim_adopt(int fd) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return -ENOTSUP;
    self->blocking = false;
    return 0;
}

static int close_any(int fd) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return close(fd);
    gyre__endpoint_close(self);
    return 0;
}

static ssize_t read_any(int fd, void *data, size_t size) {
    struct msghdr message = {.msg_iov = &(struct iovec){data, size}, .msg_iovlen = 1};
    return is_simulated_fd(fd) ? gyre__sim_socket_calls.recvmsg(fd, &message, 0)
                               : read(fd, data, size);
}

static ssize_t write_any(int fd, const void *data, size_t size) {
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    return is_simulated_fd(fd) ? gyre__sim_socket_calls.sendmsg(fd, &message, 0)
                               : write(fd, data, size);
}

static int stat_any(int folder, const char *path, struct stat *status, int flags) {
    if (*path || !gyre__endpoint_of(folder)) return fstatat(folder, path, status, flags);
    *status = (struct stat){.st_mode = S_IFSOCK | 0777};
    return 0;
}

/* A simulated Unix socket made no file, so a real one of that name is somebody else's. */
static int unlink_any(int folder, const char *path, int flags) {
    return gyre__sim && gyre__path_is_bound(path) ? 0 : unlinkat(folder, path, flags);
}

#define SUBSTITUTE(field, call) (table.field = given->field == real->field ? (call) : given->field)
#define SUBSTITUTE_SOCKET_CALL(field) SUBSTITUTE(field, gyre__sim_socket_calls.field)

/* The table outlasts the loop, as the real one does, for those who kept it to close a file. */
const gyre_system *gyre__sim_system(const gyre_system *given) {
    static __thread gyre_system table;
    const gyre_system *real = gyre_system_real();
    table = *given;
    SUBSTITUTE(monotonic_time, monotonic_time);
    SUBSTITUTE(wall_time, wall_time);
    SUBSTITUTE(random, fill_randomly);
    SUBSTITUTE_SOCKET_CALL(socket);
    SUBSTITUTE_SOCKET_CALL(bind);
    SUBSTITUTE_SOCKET_CALL(listen);
    SUBSTITUTE_SOCKET_CALL(accept4);
    SUBSTITUTE_SOCKET_CALL(connect);
    SUBSTITUTE_SOCKET_CALL(sendmsg);
    SUBSTITUTE_SOCKET_CALL(recvmsg);
    SUBSTITUTE_SOCKET_CALL(setsockopt);
    SUBSTITUTE_SOCKET_CALL(getsockopt);
    SUBSTITUTE_SOCKET_CALL(getsockname);
    SUBSTITUTE_SOCKET_CALL(getpeername);
    SUBSTITUTE_SOCKET_CALL(shutdown);
    SUBSTITUTE_SOCKET_CALL(pipe2);
    SUBSTITUTE(close, close_any);
    SUBSTITUTE(read, read_any);
    SUBSTITUTE(write, write_any);
    SUBSTITUTE(fstatat, stat_any);
    SUBSTITUTE(unlinkat, unlink_any);
    return &table;
}
