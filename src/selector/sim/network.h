/* Simulated sockets. Their calls never block, and return a count, 0 or an error. */
#ifndef GYRE_SELECTOR_SIM_NETWORK_H
#define GYRE_SELECTOR_SIM_NETWORK_H

#include <string.h>

#include "base/list.h"
#include "selector/sim/sim.h"

/* An address of any family. */
struct name {
    struct in6_addr ip; /* an IPv4 one is mapped */
    uint16_t port;
    uint8_t path_size;
    char path[sizeof((struct sockaddr_un){0}).sun_path];
};

enum phase {
    PHASE_NEW,
    PHASE_LISTENING,
    PHASE_CONNECTING,
    PHASE_CONNECTED,
    PHASE_ENDED, /* by a reset, or by a connect that failed */
};

/* A stream's bytes on their way to a reader. The counts are from the start of the connection. */
struct inflow {
    char *data; /* holds the bytes from `base` to `sent` */
    size_t capacity;
    uint64_t base, read, arrived, sent;
    gyre_list packets; /* under way, in order */
    bool scheduled;    /* an event will bring the first */
    unsigned tries;    /* of the first */
    bool finished;     /* the peer's end of the stream has arrived */
};

struct endpoint {
    gyre_link link, bound_link;
    int fd; /* -1 before it is accepted, and once it is closed */
    int family, type;
    enum phase phase;
    int error; /* to be told once */
    bool blocking, bound, closed, unused;
    bool shut[2]; /* by side */
    bool is_pipe, shares_port, resets_on_close, ipv6_only;
    struct host *host;
    struct name local, remote;

    struct endpoint *peer;
    struct inflow in;

    gyre_list queue; /* connections to accept, or datagrams to receive */
    size_t queued;   /* how many of the one, or the bytes of the other */
    size_t backlog;
    gyre_link queue_link;

    gyre_op *waiting[2]; /* by side */
    bool stirred;
};

/* name.c */
bool gyre__ip_parse(struct in6_addr *ip, const char *text);
bool gyre__ip_is_wildcard(const struct in6_addr *ip);
bool gyre__ip_is_loopback(const struct in6_addr *ip);
int gyre__name_read(struct name *name, int family, const struct sockaddr *address, socklen_t size);

/* As getsockname does. `address` may be NULL. */
void gyre__name_write(const struct name *name, int family, struct sockaddr *address,
                      socklen_t *size);

/* hosts.c */
struct host *gyre__running_host(void);

/* The host that `from` means by `ip`, or NULL. */
struct host *gyre__host_at(struct host *from, const struct in6_addr *ip);

/* The address from which `host` sends to `to`. Returns 0 or -ENETUNREACH. */
int gyre__host_source(const struct host *host, const struct in6_addr *to, struct in6_addr *source);

/* Whether a packet gets from one to the other now. It may be the one that meets a new partition. */
bool gyre__hosts_pass(struct host *from, struct host *to);

/* endpoint.c */
struct endpoint *gyre__endpoint_new(int family, int type, struct host *host);
int gyre__endpoint_give_fd(struct endpoint *self);
struct endpoint *gyre__endpoint_of(int fd);
int gyre__endpoint_bind(struct endpoint *self, struct name name);

/* Settles the two ends of what `self` sends to `to`, and the host there. */
int gyre__endpoint_route(struct endpoint *self, struct name *to, struct name *from,
                         struct host **host);

/* The listener or datagram socket that gets what is sent to `name`, or NULL. */
struct endpoint *gyre__endpoint_find(const struct host *host, int type, const struct name *name);
bool gyre__path_is_bound(const char *path);
void gyre__endpoint_stir(struct endpoint *self);
int gyre__endpoint_take_error(struct endpoint *self);
void gyre__endpoint_close(struct endpoint *self);

/* Marks it and its peer for freeing, if nothing more can happen to either. */
void gyre__endpoint_release(struct endpoint *self);
void gyre__endpoints_free(gyre_list *endpoints);

/* options.c */
int gyre__endpoint_set_option(struct endpoint *self, int level, int name, const void *value,
                              socklen_t size);
int gyre__endpoint_get_option(struct endpoint *self, int level, int name, void *value,
                              socklen_t *size);

/* packets.c */
enum packet_kind {
    PACKET_CONNECT,
    PACKET_ACCEPTED,
    PACKET_DATA, /* all that was sent before it */
    PACKET_END,
    PACKET_RESET,
};

void gyre__packet_send(struct endpoint *from, enum packet_kind kind);
void gyre__packets_drop(struct endpoint *to);

/* Ends the connection at this end, where `error` is told, and resets the peer. */
void gyre__connection_abort(struct endpoint *self, int error);

/* connection.c */
int gyre__connection_listen(struct endpoint *self, int backlog);
int gyre__connection_accept(struct endpoint *self);

/* Asking again tells how it went: -EINPROGRESS, an error, or 0. */
int gyre__connection_start(struct endpoint *self, struct name to);
ssize_t gyre__connection_send(struct endpoint *self, const struct iovec *parts, size_t count);
ssize_t gyre__connection_receive(struct endpoint *self, const struct iovec *parts, size_t count);
int gyre__connection_shutdown(struct endpoint *self, int how);
void gyre__connection_close(struct endpoint *self);
int gyre__pipe_open(int ends[2], bool blocking);
size_t gyre__connection_room(const struct endpoint *self);

/* datagram.c */
int gyre__datagram_connect(struct endpoint *self, struct name to);
ssize_t gyre__datagram_send(struct endpoint *self, const struct msghdr *message);
ssize_t gyre__datagram_receive(struct endpoint *self, struct msghdr *message);
void gyre__datagrams_free(gyre_list *datagrams);

/* calls.c: the part of a gyre_system that is only for sockets. */
extern const gyre_system gyre__sim_socket_calls;

/* operations.c: for a socket of either type. */
int gyre__endpoint_connect(struct endpoint *self, const struct sockaddr *address, socklen_t size);
ssize_t gyre__endpoint_send(struct endpoint *self, const struct msghdr *message);
ssize_t gyre__endpoint_receive(struct endpoint *self, struct msghdr *message);

/* Tries it once, and returns -EAGAIN if it has to wait. */
ssize_t gyre__sim_attempt(struct endpoint *self, gyre_op *op);

static inline size_t parts_size(const struct iovec *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    return size;
}

/* The parts must hold at least `size` bytes. */
static inline void parts_gather(char *out, const struct iovec *part, size_t size) {
    for (size_t step; size; part++, out += step, size -= step)
        if ((step = min_size(size, part->iov_len))) memcpy(out, part->iov_base, step);
}

static inline void parts_scatter(const struct iovec *part, const char *data, size_t size) {
    for (size_t step; size; part++, data += step, size -= step)
        if ((step = min_size(size, part->iov_len))) memcpy(part->iov_base, data, step);
}

#endif
