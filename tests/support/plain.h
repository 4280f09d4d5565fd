/* Sends a test's own socket calls to the simulator when the loop is simulated, so that the far end
 * of a connection is in the same world as the near one. Otherwise they are libc's. */
#ifndef GYRE_TESTS_SUPPORT_PLAIN_H
#define GYRE_TESTS_SUPPORT_PLAIN_H

#include <gyre.h>
#include <unistd.h>

static inline const gyre_system *plain(void) {
    return gyre_simulated() ? gyre_system_current() : gyre_system_real();
}

static inline ssize_t plain_sendto(int fd, const void *data, size_t size, int flags,
                                   const struct sockaddr *to, socklen_t to_size) {
    struct iovec part = {(void *)data, size};
    const struct msghdr message = {(void *)to, to_size, .msg_iov = &part, .msg_iovlen = 1};
    return plain()->sendmsg(fd, &message, flags);
}

static inline ssize_t plain_recv(int fd, void *data, size_t size, int flags) {
    struct iovec part = {data, size};
    return plain()->recvmsg(fd, &(struct msghdr){.msg_iov = &part, .msg_iovlen = 1}, flags);
}

#define socket(...) plain()->socket(__VA_ARGS__)
#define bind(...) plain()->bind(__VA_ARGS__)
#define listen(...) plain()->listen(__VA_ARGS__)
#define accept(...) plain()->accept4(__VA_ARGS__, 0)
#define connect(...) plain()->connect(__VA_ARGS__)
#define setsockopt(...) plain()->setsockopt(__VA_ARGS__)
#define getsockname(...) plain()->getsockname(__VA_ARGS__)
#define shutdown(...) plain()->shutdown(__VA_ARGS__)
#define close(...) plain()->close(__VA_ARGS__)
#define read(...) plain()->read(__VA_ARGS__)
#define write(...) plain()->write(__VA_ARGS__)
#define writev(fd, parts, count)                                                                   \
    plain()->sendmsg(fd, &(struct msghdr){.msg_iov = (parts), .msg_iovlen = (count)}, 0)
#define send(...) plain_sendto(__VA_ARGS__, NULL, 0)
#define sendto(...) plain_sendto(__VA_ARGS__)
#define recv(...) plain_recv(__VA_ARGS__)

#endif
