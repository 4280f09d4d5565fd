/* The selector on the simulator. The seed chooses among all that the real back ends may do: an
 * operation is tried at once, as on epoll, or at the next poll, as on io_uring; a cancel wins or
 * loses its race; completions come in any order; and the loop wakes a little late. */
#include <stdlib.h>

#include "selector/sim/network.h"

#define FIRST_MOMENT GYRE_SEC(1000)
#define LATEST_WAKE GYRE_USEC(200)

static void finish(struct endpoint *self, gyre_op *op, ssize_t result) {
    static const char *const names[] = {"recv",    "recv", "recvmsg", "accept",  "poll",
                                        "connect", "send", "writev",  "sendmsg", "sendfile"};
    if (self) self->waiting[op_side(op)] = NULL;
    bool is_fd = op->kind == OP_ACCEPT && result >= 0;
    gyre__sim_note(names[op->kind], op->socket->fd, is_fd ? result - SIM_FIRST_FD : result);
    selector_finish(&gyre__sim->base, op, result);
}

static void try_side(struct endpoint *self, enum side side) {
    gyre_op *op = self->waiting[side];
    if (!op) return;
    ssize_t result = gyre__sim_attempt(self, op);
    if (result != -EAGAIN || op->cancelled)
        finish(self, op, result == -EAGAIN ? -ECANCELED : result);
}

static void submit(struct selector *base, gyre_op *op) {
    struct endpoint *self = gyre__endpoint_of(op->socket->fd);
    op->state = OP_WAITING;
    if (!self || self->waiting[op_side(op)]) {
        finish(NULL, op, self ? -EBUSY : -EBADF);
        return;
    }
    self->waiting[op_side(op)] = op;
    if (op->kind != OP_POLL && gyre__sim_below(2))
        try_side(self, op_side(op));
    else
        gyre__endpoint_stir(self);
}

/* One whose descriptor was closed under it is about to hear so. */
static void cancel(struct selector *base, gyre_op *op) {
    struct endpoint *self = gyre__endpoint_of(op->socket->fd);
    if (!self || self->waiting[op_side(op)] != op) return;
    if (op->kind == OP_POLL || gyre__sim_below(2))
        finish(self, op, -ECANCELED);
    else
        gyre__endpoint_stir(self);
}

static void try_stirred(struct pointers *stirred) {
    while (stirred->count) {
        void **chosen = &stirred->items[gyre__sim_below(stirred->count)];
        struct endpoint *self = *chosen;
        *chosen = stirred->items[--stirred->count];
        self->stirred = false;
        bool in_first = gyre__sim_below(2);
        try_side(self, in_first ? SIDE_IN : SIDE_OUT);
        try_side(self, in_first ? SIDE_OUT : SIDE_IN);
    }
}

static void catch_up(struct sim *sim) {
    do
        while (gyre__sim_advance(sim->now))
            continue;
    while (sim->stirred.count && (try_stirred(&sim->stirred), true));
    gyre__endpoints_free(&sim->unused);
}

static int wait_for_events(struct selector *base, int64_t timeout) {
    struct sim *sim = (struct sim *)base;
    int64_t deadline = timeout < 0 ? GYRE_NEVER : gyre__sim_time_after(timeout);
    gyre__sim_spend(GYRE_USEC(1));
    for (catch_up(sim); !base->ready->first && sim->now < deadline; catch_up(sim)) {
        if (!gyre__sim_advance(deadline)) {
            if (timeout < 0) return -EDEADLK;
            sim->now = deadline;
        }
        if (sim->conditions.latency) gyre__sim_spend((int64_t)gyre__sim_any_scale(LATEST_WAKE));
    }
    return 0;
}

static void forget(struct selector *base, gyre_socket *socket) {
    /* nothing is held but operations */
}

static void flush(struct selector *base) {
    try_stirred(&((struct sim *)base)->stirred);
}

static void destroy(struct selector *base) {
    struct sim *sim = (struct sim *)base;
    gyre__endpoints_free(&sim->endpoints);
    gyre__endpoints_free(&sim->unused);
    gyre__datagrams_free(&sim->datagrams);
    gyre__hosts_close();
    free(sim->descriptors.items);
    free(sim->stirred.items);
    free(sim->events);
    free(sim);
    gyre__sim = NULL;
}

int gyre__sim_open(struct selector **selector, uint64_t seed) {
    static const struct selector_ops ops = {.submit = submit,
                                            .cancel = cancel,
                                            .forget = forget,
                                            .wait = wait_for_events,
                                            .flush = flush,
                                            .destroy = destroy};
    struct sim *sim = gyre__sim = gyre__sim_alloc(sizeof *sim);
    sim->base = (struct selector){.ops = &ops, .fd = -1, .info.backend = GYRE_BACKEND_SIM};
    sim->report.seed = sim->random_state = seed;
    sim->now = FIRST_MOMENT;
    gyre__hosts_open();
    int err = gyre__sim_read_conditions(sim);
    if (err)
        destroy(&sim->base);
    else
        *selector = &sim->base;
    return err;
}
