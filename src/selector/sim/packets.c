/* What travels along a connection. Each direction keeps its order. A packet that cannot pass is
 * sent again, with Linux's pauses and for about as long, and holds up those behind it. */
#include <stdlib.h>

#include "selector/sim/network.h"

enum {
    CONNECT_TRIES = 7, /* 127 s */
    DATA_TRIES = 16,   /* a quarter of an hour */
};
#define LONGEST_PAUSE GYRE_SEC(120)

struct packet {
    gyre_link link;
    enum packet_kind kind;
    int64_t due;
    uint64_t sent;
};

static struct packet *first_packet(const struct endpoint *to) {
    return to->in.packets.first ? container_of(to->in.packets.first, struct packet, link) : NULL;
}

void gyre__packets_drop(struct endpoint *to) {
    list_for_each (link, &to->in.packets) {
        free(container_of(link, struct packet, link));
    }
    to->in.packets = (gyre_list){0};
    to->in.tries = 0;
}

/* Ends the connection at this end, where `error` is told. */
static void fail_connection(struct endpoint *self, int error) {
    if (self->phase == PHASE_ENDED) return;
    self->phase = PHASE_ENDED;
    self->error = error;
    gyre__endpoint_stir(self);
}

// NOLINTBEGIN(misc-no-recursion): a reply is brought at once, but not a reply to that

/* Bytes that have not arrived may not have left this host either. */
void gyre__connection_abort(struct endpoint *self, int error) {
    if (self->phase == PHASE_ENDED) return;
    fail_connection(self, error);
    if (self->peer->phase == PHASE_CONNECTED && gyre__sim_below(2)) gyre__packets_drop(self->peer);
    gyre__packet_send(self, PACKET_RESET);
}

static void turn_away(struct endpoint *self) {
    self->closed = true;
    gyre__connection_abort(self, 0);
}

/* Returns false if the listener has no room, in which case Linux says nothing. */
static bool take_connect(struct endpoint *self) {
    struct endpoint *listener = gyre__endpoint_find(self->host, SOCK_STREAM, &self->local);
    if (listener && listener->queued > listener->backlog) return self->closed = self->peer->closed;
    if (listener && self->family != AF_UNIX && gyre__sim_chance(gyre__sim->conditions.refusals)) {
        gyre__sim->report.refusals++;
        listener = NULL;
    }
    if (!listener || self->peer->closed) {
        turn_away(self);
        return true;
    }
    self->family = listener->family;
    self->phase = PHASE_CONNECTED;
    list_append(&listener->queue, &self->queue_link);
    listener->queued++;
    gyre__endpoint_stir(listener);
    gyre__packet_send(self, PACKET_ACCEPTED);
    return true;
}

static void take_reset(struct endpoint *self) {
    fail_connection(self, self->phase == PHASE_CONNECTING ? -ECONNREFUSED
                          : self->in.finished             ? -EPIPE
                                                          : -ECONNRESET);
}

/* Returns whether the packet was taken. */
static bool take(struct endpoint *self, const struct packet *packet) {
    if (self->family != AF_UNIX && !gyre__hosts_pass(self->peer->host, self->host)) return false;
    if (packet->kind == PACKET_CONNECT) return take_connect(self);
    if (packet->kind == PACKET_RESET) {
        take_reset(self);
    } else if (self->phase == PHASE_ENDED || (self->closed && packet->kind == PACKET_DATA)) {
        fail_connection(self, 0);
        gyre__packet_send(self, PACKET_RESET);
    } else if (packet->kind == PACKET_ACCEPTED) {
        self->phase = PHASE_CONNECTED;
    } else {
        self->in.arrived = packet->sent;
        self->in.finished |= packet->kind == PACKET_END;
    }
    gyre__endpoint_stir(self);
    return true;
}

/* Returns the pause before the next try, or 0 once the sender has given up. */
static int64_t back_off(struct endpoint *self, enum packet_kind kind) {
    bool connects = kind == PACKET_CONNECT;
    if (self->in.tries == (connects ? CONNECT_TRIES : DATA_TRIES)) return 0;
    int64_t pause = (connects ? GYRE_SEC(1) : GYRE_MSEC(200)) << self->in.tries++;
    return pause < LONGEST_PAUSE ? pause : LONGEST_PAUSE;
}

/* While it runs, `scheduled` keeps a reply to a reply from entering it again. */
static void bring_packets(void *arg) {
    struct endpoint *self = arg;
    self->in.scheduled = true;
    for (struct packet *packet; (packet = first_packet(self));) {
        int64_t wait = packet->due - gyre__sim->now;
        if (wait <= 0) {
            list_shift(&self->in.packets);
            if (take(self, packet)) {
                self->in.tries = 0;
                free(packet);
                continue;
            }
            list_prepend(&self->in.packets, &packet->link);
            wait = back_off(self, packet->kind);
        }
        if (wait) {
            gyre__sim_after(wait, bring_packets, self);
            return;
        }
        self->closed |= packet->kind == PACKET_CONNECT;
        gyre__packets_drop(self);
        fail_connection(self->peer, -ETIMEDOUT);
    }
    self->in.scheduled = false;
    gyre__endpoint_release(self);
}

void gyre__packet_send(struct endpoint *from, enum packet_kind kind) {
    struct endpoint *to = from->peer;
    if (from->closed && to->closed) return;
    struct packet *packet = gyre__sim_alloc(sizeof *packet);
    packet->kind = kind;
    packet->due = gyre__sim_time_after(from->family == AF_UNIX ? 0 : gyre__sim_latency());
    packet->sent = to->in.sent;
    list_append(&to->in.packets, &packet->link);
    if (!to->in.scheduled) bring_packets(to);
}

// NOLINTEND(misc-no-recursion)
