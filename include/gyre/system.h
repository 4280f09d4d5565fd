/* Everything outside the process that a loop touches, besides the selector's operations.
 * To replace a part, copy gyre_system_real(), change it, and name it in gyre_loop_options. */
#ifndef GYRE_SYSTEM_H
#define GYRE_SYSTEM_H

#include <gyre/address.h>
#include <gyre/offload.h>
#include <sys/stat.h>

GYRE_BEGIN_DECLS

typedef struct gyre_system {
    int64_t (*monotonic_time)(void);
    int64_t (*wall_time)(void);
    void (*random)(void *bytes, size_t size);

    /* These act as libc's do, errno included. Gyre connects, sends and receives through the
     * selector; code that makes its own calls, and makes them here, runs on the simulator too. */
    int (*socket)(int family, int type, int protocol);
    int (*bind)(int fd, const struct sockaddr *address, socklen_t size);
    int (*listen)(int fd, int backlog);
    int (*accept4)(int fd, struct sockaddr *address, socklen_t *size, int flags);
    int (*connect)(int fd, const struct sockaddr *address, socklen_t size);
    ssize_t (*sendmsg)(int fd, const struct msghdr *message, int flags);
    ssize_t (*recvmsg)(int fd, struct msghdr *message, int flags);
    int (*setsockopt)(int fd, int level, int name, const void *value, socklen_t size);
    int (*getsockopt)(int fd, int level, int name, void *value, socklen_t *size);
    int (*getsockname)(int fd, struct sockaddr *address, socklen_t *size);
    int (*getpeername)(int fd, struct sockaddr *address, socklen_t *size);
    int (*shutdown)(int fd, int how);
    int (*pipe2)(int ends[2], int flags);
    int (*close)(int fd);

    /* So do these, which may block and so are called from pool threads. */
    int (*openat)(int folder, const char *path, int flags, mode_t mode);
    ssize_t (*read)(int fd, void *data, size_t size);
    ssize_t (*write)(int fd, const void *data, size_t size);
    ssize_t (*pread)(int fd, void *data, size_t size, off_t offset);
    ssize_t (*pwrite)(int fd, const void *data, size_t size, off_t offset);
    int (*fsync)(int fd);
    int (*fstatat)(int folder, const char *path, struct stat *status, int flags);
    int (*mkdirat)(int folder, const char *path, mode_t mode);
    int (*linkat)(int from_folder, const char *from, int to_folder, const char *to, int flags);
    int (*renameat2)(int from_folder, const char *from, int to_folder, const char *to,
                     unsigned flags);
    int (*unlinkat)(int folder, const char *path, int flags);

    /* Stands in for DNS, under gyre_resolve's contract. NULL asks c-ares. */
    int (*resolve)(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

    /* Stands in for the pool: calls `run(job)` once, on any thread, and returns 0 or an error.
     * NULL uses the pool. */
    int (*offload)(gyre_callback run, void *job);
} gyre_system;

/* The system that a loop has by default: the kernel's and libc's. */
const gyre_system *gyre_system_real(void);

/* The system of this thread's loop, or the real one. Pass it along to offloaded work. */
const gyre_system *gyre_system_current(void);

GYRE_END_DECLS

#endif
