#include <gyre/memory.h>
#include <gyre/sync.h>
#include <gyre/udp.h>

#include "base/waiting.h"
#include "io/endpoint.h"

struct gyre_udp {
    gyre_socket *socket; /* NULL once closed */
    gyre_address address;
    gyre_mutex receiving, sending;
    size_t users; /* tasks inside a call, the last of which frees it if closed */
};

int gyre_udp_open(gyre_udp **udp, const char *endpoint) {
    gyre_address address;
    int err = gyre__find_local_address(&address, endpoint);
    if (err) return err;
    gyre_udp *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    err = gyre_socket_open(&self->socket, address.any.sa_family, SOCK_DGRAM)
              ?: gyre_socket_bind(self->socket, &address) ?: gyre_socket_local_address(self->socket, &self->address);
    if (err)
        gyre_udp_close(self);
    else
        *udp = self;
    return err;
}

const gyre_address *gyre_udp_address(const gyre_udp *udp) {
    return &udp->address;
}

gyre_socket *gyre_udp_socket(gyre_udp *udp) {
    return udp->socket;
}

void gyre_udp_close(gyre_udp *udp) {
    if (!udp) return;
    gyre_socket_close(udp->socket);
    udp->socket = NULL;
    if (!udp->users) gyre_free(udp);
}

enum action {
    CONNECT,
    SEND,
    RECEIVE
};

static int run_op(gyre_socket *socket, enum action action, void *subject) {
    gyre_op op;
    gyre_wait wait;
    gyre_wait_init(&wait);
    int err = action == RECEIVE ? gyre_socket_recvmsg(socket, &op, subject, wake_with_result, &wait)
              : action == SEND  ? gyre_socket_sendmsg(socket, &op, subject, wake_with_result, &wait)
                               : gyre_socket_connect(socket, &op, subject, wake_with_result, &wait);
    return err ? err : gyre_park(&wait, cancel_op, &op);
}

static int take_turn(gyre_udp *self, enum action action, void *subject) {
    gyre_mutex *turn = action == RECEIVE ? &self->receiving : &self->sending;
    self->users++;
    int result = gyre_mutex_lock(turn);
    if (!result) {
        result = refuse_if_cancelled()
                     ?: self->socket ? run_op(self->socket, action, subject)
                                     : -EBADF;
        gyre_mutex_unlock(turn);
    }
    if (--self->users == 0 && !self->socket) gyre_free(self);
    return result;
}

int gyre_udp_connect(gyre_udp *udp, const gyre_address *peer) {
    return take_turn(udp, CONNECT, (void *)peer);
}

int gyre_udp_send(gyre_udp *udp, const void *data, size_t size, const gyre_address *to) {
    struct msghdr message = {
        .msg_name = to ? (void *)&to->any : NULL,
        .msg_namelen = to ? to->size : 0,
        .msg_iov = &(struct iovec){(void *)data, size},
        .msg_iovlen = 1,
    };
    int result = take_turn(udp, SEND, &message);
    return result < 0 ? result : 0;
}

ssize_t gyre_udp_recv(gyre_udp *udp, void *data, size_t size, gyre_address *from) {
    if (from) *from = (gyre_address){0};
    struct msghdr message = {
        .msg_name = from ? &from->any : NULL,
        .msg_namelen = from ? sizeof from->local : 0,
        .msg_iov = &(struct iovec){data, size},
        .msg_iovlen = 1,
    };
    int result = take_turn(udp, RECEIVE, &message);
    if (result < 0) return result;
    if (from) from->size = message.msg_namelen;
    return message.msg_flags & MSG_TRUNC ? -EMSGSIZE : result;
}
