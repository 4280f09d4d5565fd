/* The selector on io_uring: requests gather during a turn and enter the kernel together. */
#include "selector/uring.h"

#include <limits.h>
#include <poll.h>
#include <string.h>

#include "base/util.h"

/* The kernel runs deferred completions twenty at a time. A turn asks for more until it has this
 * many, which its budget can see through. */
enum {
    COMPLETIONS_PER_WAIT = 128
};

/* Follows each entry to the kernel. Notes an error that retrying cannot cure. */
static void check(struct uring_selector *self, int result) {
    self->base.system_calls++;
    if (result < 0 && result != -EINTR && result != -ETIME && result != -EBUSY &&
        result != -EAGAIN && result != -ENOMEM)
        self->failure = result;
}

struct io_uring_sqe *gyre__uring_sqe(struct uring_selector *self) {
    struct io_uring_sqe *sqe = likely(!self->backlog) ? io_uring_get_sqe(&self->ring) : NULL;
    if (likely(sqe)) return sqe;
    self->discard = (struct io_uring_sqe){0};
    if (gyre_buffer_append(&self->backlog, &self->discard, sizeof self->discard) == 0)
        return (struct io_uring_sqe *)(self->backlog->data + self->backlog->end) - 1;
    self->failure = -ENOMEM;
    return &self->discard;
}

/* Stops early if the kernel takes no more, as old ones do until completions have been reaped. */
static void submit_backlog(struct uring_selector *self) {
    while (self->backlog) {
        struct io_uring_sqe *sqe = io_uring_get_sqe(&self->ring);
        if (sqe) {
            memcpy(sqe, gyre_buffer_bytes(self->backlog).data, sizeof *sqe);
            gyre_buffer_consume(&self->backlog, sizeof *sqe);
            continue;
        }
        int submitted = io_uring_submit(&self->ring);
        check(self, submitted);
        if (submitted <= 0) return;
    }
}

static void flush(struct selector *base) {
    struct uring_selector *self = (struct uring_selector *)base;
    submit_backlog(self);
    if (io_uring_sq_ready(&self->ring)) check(self, io_uring_submit(&self->ring));
}

void gyre__uring_cancel(struct uring_selector *self, uint64_t user_data) {
    struct io_uring_sqe *sqe = gyre__uring_sqe(self);
    io_uring_prep_cancel64(sqe, user_data, 0);
    sqe->user_data = TAG_IGNORE;
}

static void poll_for(struct uring_selector *self, gyre_op *op) {
    unsigned events = op_side(op) == SIDE_OUT ? POLLOUT : POLLIN;
    struct io_uring_sqe *sqe = gyre__uring_sqe(self);
    io_uring_prep_poll_add(sqe, op->socket->fd,
                           op->kind == OP_POLL ? (unsigned)op->events : events);
    sqe->user_data = uring_tagged(op, TAG_POLL);
    op->state = OP_POLLING;
}

static void finish_or_poll(struct uring_selector *self, gyre_op *op, ssize_t result) {
    if (likely(!gyre__would_block(op, result) && result != -EINTR))
        selector_finish(&self->base, op, result);
    else if (op->cancelled)
        selector_finish(&self->base, op, -ECANCELED);
    else
        poll_for(self, op);
}

void gyre__uring_submit_once(struct uring_selector *self, gyre_op *op) {
    /* The ring has no sendfile, and its write raises SIGPIPE at a time that we cannot guard. Its
     * accept would take one client a turn. */
    if (op->kind == OP_SENDFILE || op->kind == OP_ACCEPT || op->socket->plain) {
        self->base.system_calls++;
        finish_or_poll(self, op, gyre__attempt(op, &(bool){false}));
        return;
    }
    if (op->kind == OP_RECV_BUFFER && !gyre__receive_begin(op)) {
        selector_finish(&self->base, op, -ENOMEM);
        return;
    }
    int fd = op->socket->fd;
    struct io_uring_sqe *sqe = gyre__uring_sqe(self);
    switch (op->kind) {
    case OP_RECV:
        io_uring_prep_recv(sqe, fd, op->target, min_size(op->size, INT_MAX), 0);
        break;
    case OP_RECV_BUFFER: { /* it must not sleep holding the buffer */
        gyre_buffer *buffer = op->spare;
        io_uring_prep_recv(sqe, fd, buffer->data, buffer->capacity, MSG_DONTWAIT);
        break;
    }
    case OP_RECVMSG:
        io_uring_prep_recvmsg(sqe, fd, op->target, MSG_CMSG_CLOEXEC);
        break;
    case OP_CONNECT: {
        const gyre_address *address = op->target;
        io_uring_prep_connect(sqe, fd, &address->any, address->size);
        break;
    }
    case OP_SEND:
        io_uring_prep_send(sqe, fd, op->target, min_size(op->size, INT_MAX), MSG_NOSIGNAL);
        break;
    default:
        io_uring_prep_sendmsg(sqe, fd, op->target, MSG_NOSIGNAL);
    }
    sqe->user_data = uring_tagged(op, TAG_OP);
    op->state = OP_IN_KERNEL;
}

static void submit(struct selector *base, gyre_op *op) {
    struct uring_selector *self = (struct uring_selector *)base;
    if (op->kind <= OP_RECVMSG && gyre__uring_receive_ahead(self, op)) return;
    if (op->kind == OP_POLL || (op->kind == OP_RECV_BUFFER && op->socket->uring.drained) ||
        (op->kind == OP_ACCEPT && gyre__queue_is_empty(base, op->socket)))
        poll_for(self, op);
    else
        gyre__uring_submit_once(self, op);
}

/* The cancel's own result frees nothing: the operation ends with its own completion. */
static void cancel(struct selector *base, gyre_op *op) {
    if (op->state == OP_WAITING)
        selector_finish(base, op, -ECANCELED);
    else
        gyre__uring_cancel((struct uring_selector *)base,
                           uring_tagged(op, op->state == OP_POLLING ? TAG_POLL : TAG_OP));
}

static void poll_ended(struct uring_selector *self, gyre_op *op, int result) {
    if (op->cancelled)
        selector_finish(&self->base, op, -ECANCELED);
    else if (result < 0 || op->kind == OP_POLL)
        selector_finish(&self->base, op, result);
    else
        gyre__uring_submit_once(self, op);
}

static void op_ended(struct uring_selector *self, gyre_op *op, int result) {
    if (op->kind <= OP_RECV_BUFFER) op->socket->uring.drained = gyre__receive_end(op, result);
    finish_or_poll(self, op, result);
}

static void *subject_of(const struct io_uring_cqe *cqe) {
    return (void *)(uintptr_t)(cqe->user_data & ~(uint64_t)TAG_MASK);
}

static unsigned reap(struct uring_selector *self) {
    unsigned head, count = 0;
    struct io_uring_cqe *cqe;
    /* Among thousands of sockets each is cold. A pass of its own lets the misses overlap. */
    io_uring_for_each_cqe(&self->ring, head, cqe) {
        if ((cqe->user_data & TAG_MASK) == TAG_MULTISHOT) socket_prefetch(subject_of(cqe));
    }
    io_uring_for_each_cqe(&self->ring, head, cqe) {
        void *subject = subject_of(cqe);
        switch (cqe->user_data & TAG_MASK) {
        case TAG_OP:
            op_ended(self, subject, cqe->res);
            break;
        case TAG_POLL:
            poll_ended(self, subject, cqe->res);
            break;
        case TAG_MULTISHOT:
            gyre__uring_multishot_event(self, subject, cqe->res, cqe->flags);
            break;
        }
        count++;
    }
    io_uring_cq_advance(&self->ring, count);
    return count;
}

static bool kernel_holds_completions(const struct uring_selector *self) {
    return IO_URING_READ_ONCE(*self->ring.sq.kflags) & (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW);
}

static int wait_for_completions(struct selector *base, int64_t timeout) {
    struct uring_selector *self = (struct uring_selector *)base;
    struct io_uring *ring = &self->ring;
    submit_backlog(self);
    if (self->backlog || self->failure) timeout = 0;
    if (timeout < 0) {
        check(self, io_uring_submit_and_wait(ring, 1));
    } else if (timeout > 0) {
        struct __kernel_timespec span = {timeout / 1000000000, timeout % 1000000000};
        struct io_uring_cqe *first;
        check(self, io_uring_submit_and_wait_timeout(ring, &first, 1, &span, NULL));
    } else if (io_uring_sq_ready(ring) || kernel_holds_completions(self)) {
        check(self, io_uring_submit_and_get_events(ring));
    }
    unsigned total = reap(self);
    for (unsigned more = 1; more && total < COMPLETIONS_PER_WAIT && kernel_holds_completions(self);
         total += more) {
        check(self, io_uring_get_events(ring));
        more = reap(self);
    }
    return self->failure;
}

const struct selector_ops gyre__uring_ops = {
    submit,
    cancel,
    gyre__uring_forget,
    wait_for_completions,
    flush,
    gyre__uring_destroy,
    gyre__queue_is_empty,
};
