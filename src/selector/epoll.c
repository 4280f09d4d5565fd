/* The selector on epoll. A socket registers once, edge-triggered, and remembers which of its sides
 * are blocked. A watcher's descriptor is level-triggered, as others read and write it. */
#include <gyre/memory.h>
#include <limits.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/checkers.h"
#include "base/util.h"
#include "selector/attempt.h"

/* What one turn's budget can see through, so that a socket is answered while still in cache. */
enum {
    EVENTS_PER_WAIT = 96
};

struct epoll_selector {
    struct selector base;
    struct epoll_event events[EVENTS_PER_WAIT];
};

static int control(struct selector *base, int action, gyre_socket *socket, uint32_t events) {
    struct epoll_event event = {.events = events, .data.ptr = socket};
    base->system_calls++;
    return or_error(epoll_ctl(base->fd, action,
                              socket->epoll.stand_in ? socket->epoll.stand_in - 1 : socket->fd,
                              &event));
}

/* Closing would not do: a duplicate of the descriptor keeps the registration alive. */
static void forget(struct selector *base, gyre_socket *socket) {
    if (socket->epoll.registered) control(base, EPOLL_CTL_DEL, socket, 0);
    if (socket->epoll.stand_in) close(socket->epoll.stand_in - 1);
    socket->epoll.registered = false;
    socket->epoll.stand_in = 0;
}

static int enrol(struct selector *base, gyre_socket *socket, uint32_t events) {
    int err =
        control(base, socket->epoll.registered ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, socket, events);
    /* epoll refuses a regular file. That is always ready, and so is an eventfd that holds 1. */
    if (err == -EPERM && socket->foreign &&
        (socket->epoll.stand_in = eventfd(1, EFD_CLOEXEC) + 1)) {
        if ((err = control(base, EPOLL_CTL_ADD, socket, events))) forget(base, socket);
    }
    if (!err) socket->epoll.registered = true;
    return err;
}

static int watch(struct selector *base, gyre_socket *socket, uint32_t events) {
    if (socket->epoll.registered && socket->epoll.watched == events) return 0;
    socket->epoll.watched = events;
    return enrol(base, socket, events);
}

/* The kernel's buffer is full, then. No buffer is as large as the most that one call moves. */
static bool is_short_send(const gyre_op *op, ssize_t result) {
    return op->kind == OP_SEND && result > 0 && (size_t)result < min_size(op->size, INT_MAX / 2);
}

/* Returns whether the operation finished. */
static bool try_now(struct selector *base, gyre_op *op) {
    gyre_socket *socket = op->socket;
    bool short_read = false;
    base->system_calls++;
    ssize_t result = gyre__attempt(op, &short_read);
    if (gyre__would_block(op, result)) {
        socket->epoll.blocked[op_side(op)] = true;
        if (op->kind == OP_CONNECT) socket->epoll.blocked[SIDE_IN] = true;
        return false;
    }
    if (short_read && socket->tcp && !socket->epoll.read_to_block)
        socket->epoll.blocked[SIDE_IN] = true;
    if (socket->tcp && is_short_send(op, result)) socket->epoll.blocked[SIDE_OUT] = true;
    selector_finish(base, op, result);
    return true;
}

static bool is_worth_trying(struct selector *base, const gyre_op *op) {
    return op->kind == OP_ACCEPT ? !gyre__queue_is_empty(base, op->socket)
                                 : !op->socket->epoll.blocked[op_side(op)];
}

static void submit(struct selector *base, gyre_op *op) {
    gyre_socket *socket = op->socket;
    int err = 0;
    op->state = OP_WAITING;
    if (op->kind == OP_POLL)
        err = watch(base, socket, (uint32_t)op->events);
    else if (is_worth_trying(base, op) && try_now(base, op))
        return;
    else if (!socket->epoll.registered)
        err = enrol(base, socket, EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLPRI | EPOLLET);
    if (err) selector_finish(base, op, err);
}

static void cancel(struct selector *base, gyre_op *op) {
    selector_finish(base, op, -ECANCELED);
}

static gyre_op *waiting_op(gyre_socket *socket, enum side side) {
    gyre_op *op = socket->ops[side];
    return op && op->state == OP_WAITING ? op : NULL;
}

static void unblock(struct selector *base, gyre_socket *socket, enum side side) {
    socket->epoll.blocked[side] = false;
    gyre_op *op = waiting_op(socket, side);
    if (op) try_now(base, op);
}

static void dispatch(struct selector *base, gyre_socket *socket, uint32_t events) {
    if (socket->foreign) {
        gyre_op *op = waiting_op(socket, SIDE_IN);
        if (op)
            selector_finish(base, op, events);
        else if (!socket->ops[SIDE_IN])
            forget(base, socket); /* paused, and even an empty mask would report hang-ups */
        return;
    }
    /* An end of stream behind data brings no edge of its own, and urgent data cuts a read short. */
    const uint32_t unusual = EPOLLRDHUP | EPOLLHUP | EPOLLERR | EPOLLPRI;
    if (events & unusual) socket->epoll.read_to_block = true;
    if (events & (EPOLLOUT | EPOLLHUP | EPOLLERR)) unblock(base, socket, SIDE_OUT);
    if (events & (EPOLLIN | unusual)) unblock(base, socket, SIDE_IN);
}

static int collect_events(struct epoll_selector *self, int64_t timeout) {
    if (timeout > 0 && (self->base.info.features & GYRE_FEATURE_PWAIT2)) {
        const int64_t span[2] = {timeout / 1000000000, timeout % 1000000000};
        return (int)syscall(SYS_epoll_pwait2, self->base.fd, self->events, EVENTS_PER_WAIT, span,
                            NULL, 0);
    }
    int64_t ms = timeout < 0 ? -1 : timeout / 1000000 + (timeout % 1000000 != 0);
    return epoll_wait(self->base.fd, self->events, EVENTS_PER_WAIT,
                      ms < INT_MAX ? (int)ms : INT_MAX);
}

static int wait_for_events(struct selector *base, int64_t timeout) {
    struct epoll_selector *self = (struct epoll_selector *)base;
    base->system_calls++;
    int count = or_error(collect_events(self, timeout));
    for (int i = 0; i < count; i++)
        socket_prefetch(self->events[i].data.ptr);
    for (int i = 0; i < count; i++)
        dispatch(base, self->events[i].data.ptr, self->events[i].events);
    return count < 0 && count != -EINTR ? count : 0;
}

static void flush(struct selector *base) {
    /* submit has made its system call already */
}

static void destroy(struct selector *base) {
    close(base->fd);
    gyre_free(base);
}

static const struct selector_ops epoll_ops = {
    submit, cancel, forget, wait_for_events, flush, destroy, gyre__queue_is_empty};

int gyre__epoll_open(struct selector **selector, unsigned allowed) {
    struct epoll_selector *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int fd = or_error(epoll_create1(EPOLL_CLOEXEC));
    if (fd < 0) {
        gyre_free(self);
        return fd;
    }
    self->base = (struct selector){.ops = &epoll_ops, .fd = fd, .info.backend = GYRE_BACKEND_EPOLL};
    const int64_t no_time[2] = {0, 0};
    if ((allowed & GYRE_FEATURE_PWAIT2) && !RUNNING_ON_VALGRIND && /* which would warn of it */
        syscall(SYS_epoll_pwait2, fd, self->events, 1, no_time, NULL, 0) == 0)
        self->base.info.features = GYRE_FEATURE_PWAIT2;
    *selector = &self->base;
    return 0;
}
