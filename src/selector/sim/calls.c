/* Socket calls as libc has them. One on a blocking socket lets the world go on without the loop,
 * and gives EDEADLK if nothing is left that could end it. */
#include <fcntl.h>

#include "selector/sim/network.h"

static int with_errno(ssize_t result) {
    if (result < 0) errno = (int)-result;
    return result < 0 ? -1 : (int)result;
}

static int refusal_of(int fd) {
    return is_simulated_fd(fd) || fd < 0 ? -EBADF : -ENOTSUP;
}

static bool waits(const struct endpoint *self, int flags, ssize_t *result) {
    if ((*result != -EAGAIN && *result != -EINPROGRESS) || !self->blocking || flags & MSG_DONTWAIT)
        return false;
    if (gyre__sim_advance(GYRE_NEVER)) return true;
    *result = -EDEADLK;
    return false;
}

static int open_socket(int family, int type, int protocol) {
    int kind = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (family != AF_INET && family != AF_INET6 && family != AF_UNIX)
        return with_errno(-EAFNOSUPPORT);
    if (!gyre__sim || (kind != SOCK_STREAM && (kind != SOCK_DGRAM || family == AF_UNIX)))
        return with_errno(-ENOTSUP);
    struct endpoint *self = gyre__endpoint_new(family, kind, gyre__running_host());
    self->blocking = !(type & SOCK_NONBLOCK);
    int fd = gyre__endpoint_give_fd(self);
    if (fd < 0) gyre__endpoint_close(self);
    gyre__sim_note("socket", fd, fd < 0 ? fd : 0);
    return with_errno(fd);
}

static int bind_socket(int fd, const struct sockaddr *address, socklen_t size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return with_errno(refusal_of(fd));
    struct name name;
    return with_errno(gyre__name_read(&name, self->family, address, size)
                          ?: gyre__endpoint_bind(self, name));
}

static int start_listening(int fd, int backlog) {
    struct endpoint *self = gyre__endpoint_of(fd);
    return with_errno(self ? gyre__connection_listen(self, backlog) : refusal_of(fd));
}

static int accept_socket(int fd, struct sockaddr *address, socklen_t *size, int flags) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return with_errno(refusal_of(fd));
    ssize_t result;
    do
        result = gyre__connection_accept(self);
    while (waits(self, 0, &result));
    struct endpoint *accepted = gyre__endpoint_of((int)result);
    if (accepted) {
        accepted->blocking = !(flags & SOCK_NONBLOCK);
        gyre__name_write(&accepted->remote, accepted->family, address, size);
    }
    return with_errno(result);
}

static int connect_socket(int fd, const struct sockaddr *address, socklen_t size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return with_errno(refusal_of(fd));
    ssize_t result;
    do
        result = gyre__endpoint_connect(self, address, size);
    while (waits(self, 0, &result));
    return with_errno(result);
}

static ssize_t send_part(struct endpoint *self, struct iovec part, int flags) {
    for (size_t sent = 0;;) {
        struct iovec rest = {(char *)part.iov_base + sent, part.iov_len - sent};
        ssize_t result = gyre__connection_send(self, &rest, 1);
        if (result < 0 && !waits(self, flags, &result)) return sent ? (ssize_t)sent : result;
        if (result > 0) sent += (size_t)result;
        if (sent == part.iov_len) return (ssize_t)sent;
    }
}

/* A blocking stream takes everything. */
static ssize_t send_message(int fd, const struct msghdr *message, int flags) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return with_errno(refusal_of(fd));
    if (flags & MSG_OOB) return with_errno(-ENOTSUP);
    if (!self->blocking || flags & MSG_DONTWAIT || !self->peer || message->msg_controllen)
        return with_errno(gyre__endpoint_send(self, message));
    ssize_t total = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++) {
        ssize_t count = send_part(self, message->msg_iov[i], flags);
        if (count < 0) return total ?: with_errno(count);
        total += count;
        if ((size_t)count < message->msg_iov[i].iov_len) break;
    }
    return total;
}

static ssize_t receive_message(int fd, struct msghdr *message, int flags) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (!self) return with_errno(refusal_of(fd));
    if (flags & (MSG_OOB | MSG_PEEK | MSG_WAITALL)) return with_errno(-ENOTSUP);
    ssize_t result;
    do
        result = gyre__endpoint_receive(self, message);
    while (waits(self, flags, &result));
    return with_errno(result);
}

static int set_option(int fd, int level, int name, const void *value, socklen_t size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    return with_errno(self ? gyre__endpoint_set_option(self, level, name, value, size)
                           : refusal_of(fd));
}

static int get_option(int fd, int level, int name, void *value, socklen_t *size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    return with_errno(self ? gyre__endpoint_get_option(self, level, name, value, size)
                           : refusal_of(fd));
}

static int local_name(int fd, struct sockaddr *address, socklen_t *size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (self) gyre__name_write(&self->local, self->family, address, size);
    return with_errno(self ? 0 : refusal_of(fd));
}

static int peer_name(int fd, struct sockaddr *address, socklen_t *size) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (self && self->phase != PHASE_CONNECTED) return with_errno(-ENOTCONN);
    return get_option(fd, SOL_SOCKET, SO_PEERNAME, address, size);
}

static int shut_down(int fd, int how) {
    struct endpoint *self = gyre__endpoint_of(fd);
    if (self) gyre__sim_note("shutdown", fd, how);
    return with_errno(self ? gyre__connection_shutdown(self, how) : refusal_of(fd));
}

static int open_pipe(int ends[2], int flags) {
    return with_errno(gyre__sim ? gyre__pipe_open(ends, !(flags & O_NONBLOCK)) : -ENOTSUP);
}

const gyre_system gyre__sim_socket_calls = {
    .socket = open_socket,
    .bind = bind_socket,
    .listen = start_listening,
    .accept4 = accept_socket,
    .connect = connect_socket,
    .sendmsg = send_message,
    .recvmsg = receive_message,
    .setsockopt = set_option,
    .getsockopt = get_option,
    .getsockname = local_name,
    .getpeername = peer_name,
    .shutdown = shut_down,
    .pipe2 = open_pipe,
};
