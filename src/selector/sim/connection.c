/* Stream sockets, with the behaviour of Linux's TCP as a program sees it. */
#include <stdlib.h>

#include "selector/sim/network.h"

enum {
    LONGEST_BACKLOG = 4096
};

int gyre__connection_listen(struct endpoint *self, int backlog) {
    if (self->type != SOCK_STREAM) return -EOPNOTSUPP;
    if (self->phase > PHASE_LISTENING || (!self->bound && self->family == AF_UNIX)) return -EINVAL;
    int err = self->bound ? 0 : gyre__endpoint_bind(self, self->local);
    if (err) return err;
    self->phase = PHASE_LISTENING;
    self->backlog = min_size((unsigned)backlog, LONGEST_BACKLOG);
    return 0;
}

int gyre__connection_accept(struct endpoint *self) {
    if (self->phase != PHASE_LISTENING) return -EINVAL;
    if (!self->queued) return -EAGAIN;
    int fd = gyre__endpoint_give_fd(container_of(self->queue.first, struct endpoint, queue_link));
    if (fd < 0) return fd;
    list_shift(&self->queue);
    self->queued--;
    return fd;
}

/* The far end exists from the start, so that packets have somewhere to go. */
static int begin_connect(struct endpoint *self, struct name to) {
    struct host *host;
    struct name from;
    int err = gyre__endpoint_route(self, &to, &from, &host);
    if (err) return err;
    struct endpoint *far = self->peer = gyre__endpoint_new(self->family, SOCK_STREAM, host);
    far->peer = self;
    far->local = self->remote = to;
    far->remote = self->local = from;
    self->phase = PHASE_CONNECTING;
    gyre__packet_send(self, PACKET_CONNECT);
    return 0;
}

int gyre__connection_start(struct endpoint *self, struct name to) {
    if (self->phase == PHASE_LISTENING) return -EINVAL;
    int err = self->phase == PHASE_NEW ? begin_connect(self, to) : 0;
    if (err || self->phase == PHASE_CONNECTED) return err;
    if (self->phase == PHASE_CONNECTING) return -EINPROGRESS;
    return gyre__endpoint_take_error(self) ?: -ECONNABORTED;
}

/* A Unix connection that goes one way, and has no resets. */
int gyre__pipe_open(int ends[2], bool blocking) {
    struct endpoint *pair[2];
    for (int i = 0; i < 2; i++)
        pair[i] = gyre__endpoint_new(AF_UNIX, SOCK_STREAM, gyre__running_host());
    for (int i = 0; i < 2; i++) {
        pair[i]->peer = pair[!i];
        pair[i]->phase = PHASE_CONNECTED;
        pair[i]->is_pipe = true;
        pair[i]->blocking = blocking;
        ends[i] = gyre__endpoint_give_fd(pair[i]);
    }
    pair[0]->shut[SIDE_OUT] = pair[1]->shut[SIDE_IN] = true;
    if (ends[1] >= 0) return 0;
    gyre__endpoint_close(pair[0]);
    gyre__endpoint_close(pair[1]);
    return -EMFILE;
}

size_t gyre__connection_room(const struct endpoint *self) {
    const struct inflow *out = &self->peer->in;
    size_t window = gyre__sim->conditions.window;
    return window - min_size(window, (size_t)(out->sent - out->read));
}

static size_t perhaps_fewer(size_t size) {
    if (size < 2 || !gyre__sim_chance(gyre__sim->conditions.short_io)) return size;
    gyre__sim->report.short_ios++;
    return (size_t)gyre__sim_any_scale(size - 1);
}

/* Returns where `size` more bytes go. */
static char *make_room(struct inflow *flow, size_t size) {
    size_t unread = (size_t)(flow->sent - flow->read);
    if (flow->sent - flow->base + size > flow->capacity) {
        if (unread) memmove(flow->data, flow->data + (flow->read - flow->base), unread);
        flow->base = flow->read;
        if (flow->capacity < 2 * unread + size)
            flow->data = gyre__sim_realloc(flow->data, flow->capacity = 2 * (unread + size));
    }
    return flow->data + (flow->sent - flow->base);
}

ssize_t gyre__connection_send(struct endpoint *self, const struct iovec *parts, size_t count) {
    if (self->phase == PHASE_CONNECTING) return -EAGAIN;
    if (self->phase == PHASE_CONNECTED && self->family != AF_UNIX &&
        gyre__sim_chance(gyre__sim->conditions.resets)) {
        gyre__sim->report.resets++;
        gyre__connection_abort(self, -ECONNRESET);
    }
    if (self->phase != PHASE_CONNECTED || self->shut[SIDE_OUT] ||
        (self->family == AF_UNIX && self->peer->closed))
        return gyre__endpoint_take_error(self) ?: -EPIPE;
    size_t size = parts_size(parts, count), room = gyre__connection_room(self);
    if (!size || !room) return size ? -EAGAIN : 0;
    size = perhaps_fewer(min_size(size, room));
    parts_gather(make_room(&self->peer->in, size), parts, size);
    self->peer->in.sent += size;
    gyre__packet_send(self, PACKET_DATA);
    return (ssize_t)size;
}

/* Bytes that came before a reset can still be read. */
ssize_t gyre__connection_receive(struct endpoint *self, const struct iovec *parts, size_t count) {
    struct inflow *in = &self->in;
    if (self->phase < PHASE_CONNECTING) return -ENOTCONN;
    if (in->arrived == in->read) {
        if (in->finished) return 0;
        if (self->phase == PHASE_ENDED) return gyre__endpoint_take_error(self);
        return self->shut[SIDE_IN] ? 0 : -EAGAIN;
    }
    size_t size = min_size(parts_size(parts, count), (size_t)(in->arrived - in->read));
    size = perhaps_fewer(size);
    parts_scatter(parts, in->data + (in->read - in->base), size);
    in->read += size;
    gyre__endpoint_stir(self->peer);
    return (ssize_t)size;
}

static void stop_listening(struct endpoint *self) {
    self->phase = PHASE_NEW;
    self->queued = 0;
    for (gyre_link *link; (link = list_shift(&self->queue));) {
        struct endpoint *queued = container_of(link, struct endpoint, queue_link);
        queued->resets_on_close = true;
        gyre__endpoint_close(queued);
    }
}

static void end_sending(struct endpoint *self) {
    if (self->shut[SIDE_OUT]) return;
    self->shut[SIDE_OUT] = true;
    gyre__packet_send(self, PACKET_END);
}

int gyre__connection_shutdown(struct endpoint *self, int how) {
    if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR) return -EINVAL;
    if (self->phase == PHASE_LISTENING) {
        if (how != SHUT_WR) stop_listening(self);
    } else if (self->phase == PHASE_CONNECTED && self->peer) {
        self->shut[SIDE_IN] |= how != SHUT_WR;
        if (how != SHUT_RD) end_sending(self);
    } else {
        return -ENOTCONN;
    }
    gyre__endpoint_stir(self);
    return 0;
}

void gyre__connection_close(struct endpoint *self) {
    if (self->phase == PHASE_LISTENING) stop_listening(self);
    if (!self->peer || self->phase == PHASE_ENDED) return;
    if (self->family == AF_UNIX) gyre__endpoint_stir(self->peer); /* whose writes now fail */
    bool abortive = self->phase == PHASE_CONNECTING || self->resets_on_close ||
                    self->in.arrived > self->in.read;
    if (abortive && !self->is_pipe)
        gyre__connection_abort(self, 0);
    else
        end_sending(self);
}
