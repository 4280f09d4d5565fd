/* The selector's operations, as calls on simulated sockets. */
#include <poll.h>
#include <unistd.h>

#include "base/slice.h"
#include "selector/attempt.h"
#include "selector/sim/network.h"

/* As in Linux, connecting a stream to AF_UNSPEC resets it. */
int gyre__endpoint_connect(struct endpoint *self, const struct sockaddr *address, socklen_t size) {
    if (size >= sizeof address->sa_family && address->sa_family == AF_UNSPEC && self->peer) {
        gyre__connection_abort(self, -ECONNRESET);
        return 0;
    }
    struct name to;
    return gyre__name_read(&to, self->family, address, size)
               ?: (self->type == SOCK_STREAM ? gyre__connection_start
                                             : gyre__datagram_connect)(self, to);
}

ssize_t gyre__endpoint_send(struct endpoint *self, const struct msghdr *message) {
    if (message->msg_controllen) return -ENOTSUP;
    if (self->type == SOCK_DGRAM) return gyre__datagram_send(self, message);
    return gyre__connection_send(self, message->msg_iov, message->msg_iovlen);
}

ssize_t gyre__endpoint_receive(struct endpoint *self, struct msghdr *message) {
    message->msg_flags = 0;
    message->msg_controllen = 0;
    if (self->type == SOCK_DGRAM) return gyre__datagram_receive(self, message);
    message->msg_namelen = 0;
    return gyre__connection_receive(self, message->msg_iov, message->msg_iovlen);
}

static ssize_t send_bytes(struct endpoint *self, const void *data, size_t size) {
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)data, size}, .msg_iovlen = 1};
    return gyre__endpoint_send(self, &message);
}

static ssize_t receive_bytes(struct endpoint *self, gyre_op *op, void *data, size_t size) {
    struct msghdr message = {.msg_iov = &(struct iovec){data, size}, .msg_iovlen = 1};
    ssize_t result = gyre__endpoint_receive(self, &message);
    gyre__receive_end(op, result);
    return result;
}

static ssize_t send_file(struct endpoint *self, gyre_op *op) {
    struct file_position *position = op->target;
    for (gyre_slice *lead = &position->lead; lead->size;) {
        ssize_t count = send_bytes(self, lead->data, lead->size);
        if (count < 0) return count;
        *lead = slice_skip(*lead, (size_t)count);
    }
    char data[8192];
    ssize_t count = pread(position->file, data, min_size(op->size, sizeof data), position->offset);
    if (count <= 0) return count ? last_error() : 0;
    if ((count = send_bytes(self, data, (size_t)count)) > 0) position->offset += count;
    return count;
}

static int ready_events(const struct endpoint *self) {
    int events = self->error ? POLLERR : 0;
    if (self->queued || self->in.arrived > self->in.read || self->in.finished ||
        self->shut[SIDE_IN])
        events |= POLLIN;
    if (self->type == SOCK_DGRAM) return events | POLLOUT;
    if (self->phase == PHASE_NEW || self->phase == PHASE_ENDED) return events | POLLHUP;
    if (self->phase == PHASE_CONNECTED &&
        (self->shut[SIDE_OUT] || (self->family == AF_UNIX && self->peer->closed) ||
         gyre__connection_room(self)))
        events |= POLLOUT;
    return events;
}

ssize_t gyre__sim_attempt(struct endpoint *self, gyre_op *op) {
    if (self->closed) return -EBADF;
    switch (op->kind) {
    case OP_RECV:
        return receive_bytes(self, op, op->target, op->size);
    case OP_RECV_BUFFER: {
        if (!(ready_events(self) & ~POLLOUT)) return -EAGAIN;
        gyre_buffer *buffer = gyre__receive_begin(op);
        return buffer ? receive_bytes(self, op, buffer->data, buffer->capacity) : -ENOMEM;
    }
    case OP_RECVMSG:
        return gyre__endpoint_receive(self, op->target);
    case OP_ACCEPT:
        return gyre__connection_accept(self);
    case OP_POLL:
        return (ready_events(self) & (op->events | POLLERR | POLLHUP)) ?: -EAGAIN;
    case OP_CONNECT: {
        const gyre_address *address = op->target;
        int err = gyre__endpoint_connect(self, &address->any, address->size);
        return err == -EINPROGRESS ? -EAGAIN : err;
    }
    case OP_SEND:
        return send_bytes(self, op->target, op->size);
    case OP_SENDFILE:
        return send_file(self, op);
    default:
        return gyre__endpoint_send(self, op->target);
    }
}
