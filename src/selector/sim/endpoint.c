/* A simulated socket's life: its descriptor, its address and its end. */
#include <stdlib.h>

#include "selector/sim/network.h"

enum {
    MAX_DESCRIPTORS = 1 << 20,
    FIRST_FREE_PORT = 32768,
    FREE_PORTS = 28232,
};

struct endpoint *gyre__endpoint_new(int family, int type, struct host *host) {
    struct endpoint *self = gyre__sim_alloc(sizeof *self);
    self->fd = -1;
    self->family = family;
    self->type = type;
    self->host = host;
    if (family == AF_INET) gyre__ip_parse(&self->local.ip, "0.0.0.0");
    list_append(&gyre__sim->endpoints, &self->link);
    return self;
}

/* The lowest that is free, as in the kernel, so that a stale descriptor does its usual harm. */
int gyre__endpoint_give_fd(struct endpoint *self) {
    struct sim *sim = gyre__sim;
    while (sim->first_free < sim->descriptors.count && sim->descriptors.items[sim->first_free])
        sim->first_free++;
    if (sim->first_free == MAX_DESCRIPTORS) return -EMFILE;
    if (sim->first_free == sim->descriptors.count) gyre__pointers_add(&sim->descriptors, NULL);
    sim->descriptors.items[sim->first_free] = self;
    sim->report.sockets++;
    return self->fd = SIM_FIRST_FD + (int)sim->first_free;
}

struct endpoint *gyre__endpoint_of(int fd) {
    if (!gyre__sim || !is_simulated_fd(fd)) return NULL;
    size_t index = (size_t)(fd - SIM_FIRST_FD);
    return index < gyre__sim->descriptors.count ? gyre__sim->descriptors.items[index] : NULL;
}

/* Whether what is sent to `name` is for `self`. */
static bool covers(const struct endpoint *self, const struct name *name) {
    const struct name *own = &self->local;
    if (own->path_size || name->path_size)
        return own->path_size == name->path_size && !memcmp(own->path, name->path, own->path_size);
    if (own->port != name->port) return false;
    if (!gyre__ip_is_wildcard(&own->ip)) return IN6_ARE_ADDR_EQUAL(&own->ip, &name->ip);
    if (IN6_IS_ADDR_V4MAPPED(&own->ip)) return IN6_IS_ADDR_V4MAPPED(&name->ip);
    return !self->ipv6_only || !IN6_IS_ADDR_V4MAPPED(&name->ip);
}

static bool is_taken(const struct endpoint *self) {
    list_for_each (link, &gyre__sim->bound) {
        const struct endpoint *other = container_of(link, struct endpoint, bound_link);
        if (other->host == self->host && other->type == self->type &&
            !(other->shares_port && self->shares_port) &&
            (covers(other, &self->local) || covers(self, &other->local)))
            return true;
    }
    return false;
}

static int choose_port(struct endpoint *self) {
    for (int tries = 0; tries < FREE_PORTS; tries++) {
        self->host->last_port = (uint16_t)((self->host->last_port + 1) % FREE_PORTS);
        self->local.port = (uint16_t)(FIRST_FREE_PORT + self->host->last_port);
        if (!is_taken(self)) return 0;
    }
    return -EADDRINUSE;
}

/* Binding to another host's address moves the socket there, which is how a callback picks one. */
int gyre__endpoint_bind(struct endpoint *self, struct name name) {
    if (self->bound || self->phase != PHASE_NEW) return -EINVAL;
    struct endpoint wish = *self;
    wish.local = name;
    if (!(wish.host = gyre__host_at(self->host, &name.ip))) return -EADDRNOTAVAIL;
    int err = !name.port && !name.path_size ? choose_port(&wish)
              : is_taken(&wish)             ? -EADDRINUSE
                                            : 0;
    if (err) return err;
    self->host = wish.host;
    self->local = wish.local;
    self->bound = true;
    list_append(&gyre__sim->bound, &self->bound_link);
    return 0;
}

/* A stream's port is not entered as bound: nothing looks for it, and there may be a great many. */
int gyre__endpoint_route(struct endpoint *self, struct name *to, struct name *from,
                         struct host **host) {
    if (self->family == AF_UNIX) {
        *from = self->local;
        *host = self->host;
        return 0;
    }
    struct in6_addr source;
    int err = gyre__host_source(self->host, &to->ip, &source);
    if (!err && !self->bound)
        err = self->type == SOCK_DGRAM ? gyre__endpoint_bind(self, self->local) : choose_port(self);
    if (err) return err;
    *from = self->local;
    if (gyre__ip_is_wildcard(&from->ip)) from->ip = source;
    if (gyre__ip_is_wildcard(&to->ip)) to->ip = source;
    *host = gyre__host_at(self->host, &to->ip);
    return *host ? 0 : -EHOSTUNREACH;
}

/* Among those that share a port, each is as likely. */
struct endpoint *gyre__endpoint_find(const struct host *host, int type, const struct name *name) {
    struct endpoint *found = NULL;
    uint64_t seen = 0;
    list_for_each (link, &gyre__sim->bound) {
        struct endpoint *each = container_of(link, struct endpoint, bound_link);
        if (each->host == host && each->type == type && covers(each, name) &&
            (type == SOCK_DGRAM || each->phase == PHASE_LISTENING) && !gyre__sim_below(++seen))
            found = each;
    }
    return found;
}

bool gyre__path_is_bound(const char *path) {
    list_for_each (link, &gyre__sim->bound) {
        const struct name *name = &container_of(link, struct endpoint, bound_link)->local;
        if (*path && strlen(path) == name->path_size && !memcmp(path, name->path, name->path_size))
            return true;
    }
    return false;
}

void gyre__endpoint_stir(struct endpoint *self) {
    if (self->stirred || (!self->waiting[SIDE_IN] && !self->waiting[SIDE_OUT])) return;
    self->stirred = true;
    gyre__pointers_add(&gyre__sim->stirred, self);
}

int gyre__endpoint_take_error(struct endpoint *self) {
    int error = self->error;
    self->error = 0;
    return error;
}

void gyre__endpoint_close(struct endpoint *self) {
    struct sim *sim = gyre__sim;
    if (self->fd >= 0) {
        size_t index = (size_t)(self->fd - SIM_FIRST_FD);
        gyre__sim_note("close", self->fd, 0);
        sim->descriptors.items[index] = NULL;
        sim->first_free = min_size(sim->first_free, index);
        sim->report.sockets--;
    }
    if (self->bound) list_remove(&sim->bound, &self->bound_link);
    self->fd = -1;
    self->closed = true;
    if (self->type == SOCK_STREAM) gyre__connection_close(self);
    gyre__endpoint_stir(self);
    gyre__endpoint_release(self);
}

static bool is_done(const struct endpoint *self) {
    return !self || (self->closed && !self->in.scheduled);
}

static void set_aside(struct endpoint *self) {
    if (!self || self->unused) return;
    self->unused = true;
    list_remove(&gyre__sim->endpoints, &self->link);
    list_append(&gyre__sim->unused, &self->link);
}

void gyre__endpoint_release(struct endpoint *self) {
    if (!is_done(self) || !is_done(self->peer)) return;
    set_aside(self);
    set_aside(self->peer);
}

void gyre__endpoints_free(gyre_list *endpoints) {
    list_for_each (link, endpoints) {
        struct endpoint *self = container_of(link, struct endpoint, link);
        if (self->type == SOCK_DGRAM) gyre__datagrams_free(&self->queue);
        gyre__packets_drop(self);
        free(self->in.data);
        free(self);
    }
    *endpoints = (gyre_list){0};
}
