/* Receiving ahead. A TCP socket keeps one multishot receive on the ring; what arrives is copied to
 * the socket's inbox, so the shared buffers go straight back and no slow reader can pin them.
 *
 * Multishot has no backpressure. A socket whose inbox passes the bound becomes `bulk` and receives
 * one-shot, on demand, until its messages are small again. */
#include <string.h>

#include "base/util.h"
#include "selector/uring.h"

enum {
    INBOX_BOUND = 16 * 1024,
    RECEIVE_LIMIT = 64 * 1024, /* where the kernel enforces one: cancelling comes a turn late */
};

void gyre__uring_prepare_multishot(struct io_uring_sqe *sqe, int fd, unsigned limit) {
    io_uring_prep_recv_multishot(sqe, fd, NULL, 0, 0);
    sqe->flags |= IOSQE_BUFFER_SELECT;
    sqe->buf_group = 0;
    sqe->file_index = limit; /* the slot that newer headers also call optlen */
}

static void start(struct uring_selector *self, gyre_socket *socket) {
    bool limited = self->base.info.features & GYRE_FEATURE_RECV_LIMIT;
    struct io_uring_sqe *sqe = gyre__uring_sqe(self);
    gyre__uring_prepare_multishot(sqe, socket->fd, limited ? RECEIVE_LIMIT : 0);
    sqe->user_data = uring_tagged(socket, TAG_MULTISHOT);
    socket->held = true;
    socket->uring.stopping = false;
}

static void stop(struct uring_selector *self, gyre_socket *socket) {
    if (!socket->held || socket->uring.stopping) return;
    socket->uring.stopping = true;
    gyre__uring_cancel(self, uring_tagged(socket, TAG_MULTISHOT));
}

static size_t take(gyre_buffer **inbox, void *data, size_t size) {
    gyre_slice held = gyre_buffer_bytes(*inbox);
    size = min_size(size, held.size);
    if (size) memcpy(data, held.data, size);
    gyre_buffer_consume(inbox, size);
    return size;
}

static size_t serve_bytes(gyre_op *op, gyre_buffer **inbox) {
    if (op->kind == OP_RECV) return take(inbox, op->target, op->size);
    size_t size = 0;
    if (op->kind == OP_RECV_BUFFER) {
        size = gyre_buffer_bytes(*inbox).size;
        *(gyre_buffer **)op->target = *inbox;
        *inbox = NULL;
        return size;
    }
    struct msghdr *message = op->target;
    for (size_t i = 0; i < message->msg_iovlen; i++)
        size += take(inbox, message->msg_iov[i].iov_base, message->msg_iov[i].iov_len);
    message->msg_namelen = 0;
    message->msg_controllen = 0;
    message->msg_flags = 0;
    return size;
}

/* Finishes the receive if something has arrived for it. */
static bool serve(struct uring_selector *self, gyre_op *op) {
    gyre_socket *socket = op->socket;
    if (socket->uring.inbox) {
        selector_finish(&self->base, op, (ssize_t)serve_bytes(op, &socket->uring.inbox));
    } else if (socket->uring.lost) {
        selector_finish(&self->base, op, -ENOMEM);
    } else if (socket->uring.ended) {
        socket->uring.ended = false;
        selector_finish(&self->base, op, socket->uring.error);
    } else {
        return false;
    }
    return true;
}

bool gyre__uring_receive_ahead(struct uring_selector *self, gyre_op *op) {
    gyre_socket *socket = op->socket;
    /* Multishot has been seen to miss the end of a Unix stream. */
    if (!socket->tcp || !self->buffer_ring) return false;
    if (serve(self, op)) return true;
    if (!socket->held) {
        if (socket->buffer_size == RECEIVE_SHIFT_MIN) socket->uring.bulk = false;
        if (socket->uring.bulk || op->kind == OP_RECVMSG) return false;
        start(self, socket);
    }
    op->state = OP_WAITING;
    return true;
}

static void keep(struct uring_selector *self, gyre_socket *socket, const char *data, size_t size) {
    if (socket->closing || socket->uring.lost) return;
    socket->uring.lost = gyre_buffer_append(&socket->uring.inbox, data, size) != 0;
    if (socket->uring.lost || socket->uring.inbox->end > INBOX_BOUND) {
        socket->uring.bulk = true;
        socket->buffer_size = RECEIVE_SHIFT_MAX;
        stop(self, socket);
    }
}

void gyre__uring_multishot_event(struct uring_selector *self, gyre_socket *socket, int result,
                                 unsigned flags) {
    if (!(flags & IORING_CQE_F_MORE)) socket->held = false;
    if (flags & IORING_CQE_F_BUFFER) {
        unsigned id = flags >> IORING_CQE_BUFFER_SHIFT;
        if (result > 0) keep(self, socket, uring_buffer(self, id), (size_t)result);
        uring_offer_buffer(self, id);
    }
    if (socket->closing) {
        if (!socket->held) self->base.released(socket);
        return;
    }
    bool starved = result == -ENOBUFS || result == -EAGAIN;
    if (result <= 0 && result != -ECANCELED && !starved) {
        socket->uring.ended = true;
        socket->uring.error = (int16_t)result;
    }
    gyre_op *op = socket->ops[SIDE_IN];
    if (op && op->state == OP_WAITING && (starved || !gyre__uring_receive_ahead(self, op)))
        gyre__uring_submit_once(self, op);
}

void gyre__uring_forget(struct selector *base, gyre_socket *socket) {
    gyre_buffer_free(socket->uring.inbox);
    socket->uring.inbox = NULL;
    stop((struct uring_selector *)base, socket);
}
