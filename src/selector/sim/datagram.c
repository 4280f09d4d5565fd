/* Datagram sockets. Each datagram takes its own time, so they overtake one another. */
#include <stdlib.h>

#include "selector/sim/network.h"

enum {
    LARGEST_DATAGRAM = 65507,
    QUEUE_BYTES = 256 * 1024,
    OVERHEAD = 256, /* of each in a queue, so that empty ones fill it too */
};

struct datagram {
    gyre_link link; /* among those under way, and then in a socket's queue */
    struct host *from_host, *to_host;
    struct name from, to;
    size_t size;
    char data[];
};

void gyre__datagrams_free(gyre_list *datagrams) {
    list_for_each (link, datagrams) {
        free(container_of(link, struct datagram, link));
    }
}

int gyre__datagram_connect(struct endpoint *self, struct name to) {
    struct host *host;
    struct name from;
    int err = gyre__endpoint_route(self, &to, &from, &host);
    if (err) return err;
    self->local = from;
    self->remote = to;
    self->phase = PHASE_CONNECTED;
    return 0;
}

static bool is_connected_to(const struct endpoint *self, const struct name *name) {
    return self->phase == PHASE_CONNECTED && self->remote.port == name->port &&
           IN6_ARE_ADDR_EQUAL(&self->remote.ip, &name->ip);
}

/* Only a connected socket hears that nobody was there. */
static void tell_sender(const struct datagram *datagram) {
    struct endpoint *sender = gyre__endpoint_find(datagram->from_host, SOCK_DGRAM, &datagram->from);
    if (!sender || !is_connected_to(sender, &datagram->to)) return;
    sender->error = -ECONNREFUSED;
    gyre__endpoint_stir(sender);
}

static void arrive(void *arg) {
    struct datagram *datagram = arg;
    list_remove(&gyre__sim->datagrams, &datagram->link);
    struct endpoint *self = gyre__endpoint_find(datagram->to_host, SOCK_DGRAM, &datagram->to);
    if (self && self->phase == PHASE_CONNECTED && !is_connected_to(self, &datagram->from))
        self = NULL;
    bool passes = gyre__hosts_pass(datagram->from_host, datagram->to_host);
    if (passes && !self) tell_sender(datagram);
    if (!passes || !self || self->queued >= QUEUE_BYTES) {
        free(datagram);
        return;
    }
    list_append(&self->queue, &datagram->link);
    self->queued += datagram->size + OVERHEAD;
    gyre__endpoint_stir(self);
}

static void launch(const struct datagram *head, const struct iovec *parts) {
    struct datagram *datagram = gyre__sim_realloc(NULL, sizeof *head + head->size);
    *datagram = *head;
    parts_gather(datagram->data, parts, head->size);
    list_append(&gyre__sim->datagrams, &datagram->link);
    int64_t latency = gyre__sim_latency();
    if (latency)
        gyre__sim_after(latency, arrive, datagram);
    else
        arrive(datagram);
}

ssize_t gyre__datagram_send(struct endpoint *self, const struct msghdr *message) {
    struct datagram head = {.from_host = self->host,
                            .to = self->remote,
                            .size = parts_size(message->msg_iov, message->msg_iovlen)};
    if (head.size > LARGEST_DATAGRAM) return -EMSGSIZE;
    int err = message->msg_name
                  ? gyre__name_read(&head.to, self->family, message->msg_name, message->msg_namelen)
              : self->phase == PHASE_CONNECTED ? 0
                                               : -EDESTADDRREQ;
    if (!err) err = gyre__endpoint_take_error(self);
    if (!err) err = gyre__endpoint_route(self, &head.to, &head.from, &head.to_host);
    if (err) return err == -EHOSTUNREACH ? (ssize_t)head.size : err;
    if (gyre__sim_chance(gyre__sim->conditions.losses)) {
        gyre__sim->report.losses++;
        return (ssize_t)head.size;
    }
    launch(&head, message->msg_iov);
    if (gyre__sim_chance(gyre__sim->conditions.losses)) launch(&head, message->msg_iov);
    return (ssize_t)head.size;
}

ssize_t gyre__datagram_receive(struct endpoint *self, struct msghdr *message) {
    if (self->error || !self->queued) return gyre__endpoint_take_error(self) ?: -EAGAIN;
    struct datagram *datagram = container_of(list_shift(&self->queue), struct datagram, link);
    self->queued -= datagram->size + OVERHEAD;
    size_t size = min_size(datagram->size, parts_size(message->msg_iov, message->msg_iovlen));
    parts_scatter(message->msg_iov, datagram->data, size);
    if (size < datagram->size) message->msg_flags |= MSG_TRUNC;
    gyre__name_write(&datagram->from, self->family, message->msg_name, &message->msg_namelen);
    free(datagram);
    return (ssize_t)size;
}
