/* A socket's life, and the calls on it that act at once. */
#include <fcntl.h>
#include <gyre/memory.h>
#include <unistd.h>

#include "loop/loop.h"
#include "selector/sim/sim.h"

void gyre__socket_init(gyre_socket *socket, int fd) {
    socket->fd = fd;
    list_append(socket->foreign ? &gyre__loop->watchers : &gyre__loop->sockets, &socket->link);
}

int gyre_socket_open(gyre_socket **socket, int family, int type) {
    const gyre_system *system = this_loop()->system;
    gyre_socket *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int fd = or_error(system->socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (fd < 0) {
        gyre_free(self);
        return fd;
    }
    self->tcp = type == SOCK_STREAM && (family == AF_INET || family == AF_INET6);
    gyre__socket_init(self, fd);
    *socket = self;
    return 0;
}

int gyre_socket_adopt(gyre_socket **socket, int fd) {
    int protocol;
    socklen_t size = sizeof protocol;
    if (this_loop()->system->getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size) != 0)
        return last_error();
    gyre_socket *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    if (gyre__loop->simulated)
        gyre__sim_adopt(fd);
    else
        fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    self->tcp = protocol == IPPROTO_TCP;
    gyre__socket_init(self, fd);
    *socket = self;
    return 0;
}

int gyre_socket_adopt_any(gyre_socket **socket, int fd) {
    struct stat status;
    if (this_loop()->system->fstatat(fd, "", &status, AT_EMPTY_PATH) != 0) return last_error();
    if (S_ISDIR(status.st_mode)) return -EISDIR;
    bool plain = !S_ISSOCK(status.st_mode), blocking = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
    bool file = S_ISREG(status.st_mode) || S_ISBLK(status.st_mode);
    /* The simulator cannot wait for the outside, but what blocks can pass for a file. */
    if (gyre__loop->simulated) {
        file |= (plain && blocking) || (S_ISCHR(status.st_mode) && !isatty(fd));
        if (!file && gyre__sim_adopt(fd)) return -ENOTSUP;
    }
    bool terminal = blocking && S_ISCHR(status.st_mode) && isatty(fd);
    gyre_socket *self =
        file || terminal ? gyre__file_socket_new(fd) : gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->plain = plain;
    self->blocking = blocking;
    self->file = file;
    self->terminal = terminal;
    gyre__socket_init(self, fd);
    *socket = self;
    return 0;
}

/* sendfile has no MSG_DONTWAIT. */
bool gyre_socket_can_sendfile(const gyre_socket *socket) {
    return !socket->plain && !socket->blocking;
}

/* The descriptor closes last, so that no request still queued can reach its number's next user. */
void gyre__socket_settle(gyre_socket *socket) {
    if (!socket->closing || socket->held || socket->ops[SIDE_IN] || socket->ops[SIDE_OUT]) return;
    gyre_loop *loop = gyre__loop;
    if (!socket->foreign && socket->fd >= 0) loop->system->close(socket->fd);
    gyre_free(socket);
    loop->owed--;
    loop->references--;
}

void gyre_socket_close(gyre_socket *socket) {
    if (!socket) return;
    gyre_loop *loop = this_loop();
    list_remove(socket->foreign ? &loop->watchers : &loop->sockets, &socket->link);
    socket->closing = true;
    loop->owed++;
    loop->references++;
    if (socket->ops[SIDE_IN]) gyre_op_cancel(socket->ops[SIDE_IN]);
    if (socket->ops[SIDE_OUT]) gyre_op_cancel(socket->ops[SIDE_OUT]);
    loop->selector->ops->forget(loop->selector, socket);
    gyre__socket_settle(socket);
}

int gyre_socket_bind(gyre_socket *socket, const gyre_address *address) {
    return or_error(this_loop()->system->bind(socket->fd, &address->any, address->size));
}

int gyre_socket_listen(gyre_socket *socket, int backlog) {
    return or_error(this_loop()->system->listen(socket->fd, backlog));
}

int gyre_socket_try_accept(gyre_socket *socket, gyre_socket **accepted) {
    struct selector *selector = this_loop()->selector;
    if (selector->ops->queue_is_empty && selector->ops->queue_is_empty(selector, socket))
        return -EAGAIN;
    gyre_socket *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int fd = or_error(
        this_loop()->system->accept4(socket->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (fd < 0) {
        gyre_free(self);
        return fd;
    }
    self->tcp = socket->tcp;
    gyre__socket_init(self, fd);
    *accepted = self;
    return 0;
}

/* Only a close tells a pipe's reader that no more will come. A file has nobody to tell. */
static int shut_down_plain(gyre_socket *socket) {
    if (socket->file || socket->fd < 0) return 0;
    if ((fcntl(socket->fd, F_GETFL) & O_ACCMODE) != O_WRONLY || socket->ops[SIDE_IN])
        return -ENOTSUP;
    gyre_loop *loop = this_loop();
    loop->selector->ops->forget(loop->selector, socket);
    int fd = socket->fd;
    socket->fd = -1;
    socket->blocking = false;
    return or_error(loop->system->close(fd));
}

int gyre_socket_shutdown(gyre_socket *socket, int how) {
    if (how != SHUT_RD && socket->ops[SIDE_OUT]) return -EBUSY;
    if (socket->plain && how == SHUT_WR) return shut_down_plain(socket);
    return or_error(this_loop()->system->shutdown(socket->fd, how));
}

int gyre_socket_set_option(gyre_socket *socket, int level, int name, const void *value,
                           socklen_t size) {
    return or_error(this_loop()->system->setsockopt(socket->fd, level, name, value, size));
}

int gyre_socket_get_option(gyre_socket *socket, int level, int name, void *value, socklen_t *size) {
    return or_error(this_loop()->system->getsockopt(socket->fd, level, name, value, size));
}

int gyre_socket_local_address(gyre_socket *socket, gyre_address *address) {
    *address = (gyre_address){.size = sizeof address->local};
    return or_error(this_loop()->system->getsockname(socket->fd, &address->any, &address->size));
}

int gyre_socket_peer_address(gyre_socket *socket, gyre_address *address) {
    *address = (gyre_address){.size = sizeof address->local};
    return or_error(this_loop()->system->getpeername(socket->fd, &address->any, &address->size));
}
