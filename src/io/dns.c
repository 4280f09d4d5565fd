/* c-ares on the loop: one channel per loop, its sockets on watchers and its timeouts on a timer. */
#include <ares.h>
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/park.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/watcher.h>
#include <pthread.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "io/dns_override.h"

/* Each round doubles the wait, so a silent server costs 14 s. */
enum {
    FIRST_TIMEOUT_MS = 2000,
    ROUNDS = 3
};

struct resolver {
    ares_channel channel;
    gyre_timer timer;
    gyre_list sockets;
};

struct resolver_socket {
    gyre_link link;
    gyre_watcher *watcher;
    int fd;
};

struct lookup {
    gyre_wait wait;
    gyre_address *addresses;
    size_t capacity;
    uint16_t port;
    struct lookup *
        *ticket; /* what c-ares holds: it cannot cancel one query, so it may outlast us */
};

static const char resolver_key;

static void timer_fired(void *arg);

static void rearm_timer(struct resolver *self) {
    struct timeval storage, *wait = ares_timeout(self->channel, NULL, &storage);
    int64_t deadline =
        wait ? gyre_after(GYRE_SEC(wait->tv_sec) + GYRE_USEC(wait->tv_usec)) : GYRE_NEVER;
    gyre_timer_start(&self->timer, deadline, timer_fired, self);
}

static void socket_ready(void *arg, int fd, unsigned events) {
    struct resolver *self = arg;
    ares_process_fd(self->channel, events & GYRE_READABLE ? fd : ARES_SOCKET_BAD,
                    events & GYRE_WRITABLE ? fd : ARES_SOCKET_BAD);
    rearm_timer(self);
}

static void timer_fired(void *arg) {
    socket_ready(arg, ARES_SOCKET_BAD, 0);
}

/* A socket that cannot be watched leaves its queries to time out. */
static void socket_changed(void *arg, ares_socket_t fd, int readable, int writable) {
    struct resolver *self = arg;
    unsigned events = (readable ? GYRE_READABLE : 0) | (writable ? GYRE_WRITABLE : 0);
    list_for_each (link, &self->sockets) {
        struct resolver_socket *known = container_of(link, struct resolver_socket, link);
        if (known->fd != fd) continue;
        if (events) {
            gyre_watcher_modify(known->watcher, events);
        } else {
            gyre_watcher_stop(known->watcher);
            list_remove(&self->sockets, link);
            gyre_free(known);
        }
        return;
    }
    struct resolver_socket *added = events ? gyre_alloc(sizeof *added) : NULL;
    if (!added || gyre_watcher_start(&added->watcher, fd, events, socket_ready, self) != 0) {
        gyre_free(added);
        return;
    }
    gyre_watcher_unref(added->watcher);
    added->fd = fd;
    list_append(&self->sockets, &added->link);
}

static int error_of(int status) {
    switch (status) {
    case ARES_ENOTFOUND:
    case ARES_ENODATA:
    case ARES_ENONAME:
    case ARES_EBADNAME:
        return -GYRE_EDNS_NOT_FOUND;
    case ARES_ETIMEOUT:
        return -GYRE_EDNS_TIMEOUT;
    case ARES_ENOMEM:
        return -ENOMEM;
    default:
        return -GYRE_EDNS_FAILED;
    }
}

static void destroy_resolver(void *arg) {
    struct resolver *self = arg;
    ares_destroy(self->channel);
    gyre_timer_stop(&self->timer);
    gyre_free(self);
}

static void init_library(void) {
    ares_library_init(ARES_LIB_INIT_ALL);
}

static int find_resolver(struct resolver **resolver) {
    if ((*resolver = gyre_loop_attached(&resolver_key))) return 0;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_library);
    struct resolver *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    gyre_timer_unref(&self->timer); /* a waiting task holds the loop; an abandoned query does not */
    struct ares_options options = {
        .timeout = FIRST_TIMEOUT_MS,
        .tries = ROUNDS,
        .sock_state_cb = socket_changed,
        .sock_state_cb_data = self,
    };
    int status = ares_init_options(&self->channel, &options,
                                   ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB);
    if (status != ARES_SUCCESS) {
        gyre_free(self);
        return error_of(status);
    }
    int err = gyre_loop_attach(&resolver_key, self, destroy_resolver);
    if (err)
        destroy_resolver(self);
    else
        *resolver = self;
    return err;
}

int gyre_dns_set_servers(const char *servers) {
    struct resolver *self;
    int err = *servers ? find_resolver(&self) : -GYRE_EADDRESS;
    if (err) return err;
    int status = ares_set_servers_ports_csv(self->channel, servers);
    return status == ARES_SUCCESS ? 0 : status == ARES_ENOMEM ? -ENOMEM : -GYRE_EADDRESS;
}

static int copy_addresses(struct lookup *lookup, const struct ares_addrinfo_node *node) {
    size_t count = 0;
    for (; node && count < lookup->capacity; node = node->ai_next) {
        gyre_address *address = &lookup->addresses[count++];
        *address = (gyre_address){.size = node->ai_addrlen};
        memcpy(&address->any, node->ai_addr, node->ai_addrlen);
        *(node->ai_family == AF_INET ? &address->ipv4.sin_port : &address->ipv6.sin6_port) =
            htons(lookup->port);
    }
    return count ? (int)count : -GYRE_EDNS_NOT_FOUND;
}

static void answered(void *arg, int status, int timeouts, struct ares_addrinfo *answer) {
    struct lookup *lookup = *(struct lookup **)arg;
    gyre_free(arg);
    if (lookup)
        gyre_wake(&lookup->wait, status == ARES_SUCCESS ? copy_addresses(lookup, answer->nodes)
                                                        : error_of(status));
    if (answer) ares_freeaddrinfo(answer);
}

static gyre_abort abandon(void *lookup) {
    *((struct lookup *)lookup)->ticket = NULL;
    return GYRE_ABORTED;
}

static int ask_servers(const char *name, uint16_t port, gyre_address *addresses, size_t capacity) {
    struct resolver *self;
    int err = find_resolver(&self);
    if (err) return err;
    struct lookup lookup = {.addresses = addresses, .capacity = capacity, .port = port};
    if (!(lookup.ticket = gyre_alloc(sizeof(struct lookup *)))) return -ENOMEM;
    *lookup.ticket = &lookup;
    gyre_wait_init(&lookup.wait);
    const struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(self->channel, name, NULL, &hints, answered, lookup.ticket);
    rearm_timer(self);
    gyre_loop_ref(gyre_loop_current());
    int result = gyre_park(&lookup.wait, abandon, &lookup);
    gyre_loop_unref(gyre_loop_current());
    return result;
}

/* RFC 6761: these names never leave the host. */
static bool is_localhost(gyre_slice name) {
    if (slice_ends_with(name, SLICE("."))) name.size--;
    const char *dot = memrchr(name.data, '.', name.size);
    return slice_equal_any_case(dot ? slice_between(dot + 1, slice_end(name)) : name,
                                SLICE("localhost"));
}

int gyre_resolve(const char *name, uint16_t port, gyre_address *addresses, size_t capacity) {
    int err = capacity ? gyre_checkpoint() : -EINVAL;
    if (err) return err;
    if (gyre_address_from_ip(addresses, name, port) == 0) return 1;
    if (!*name || strpbrk(name, "[]:")) return -GYRE_EADDRESS;
    int fixed = gyre__dns_overridden(name, port, addresses, capacity);
    if (fixed) return fixed;
    if (is_localhost(slice_of(name))) {
        static const char *const loopback[] = {"127.0.0.1", "::1"};
        size_t count = min_size(capacity, COUNT_OF(loopback));
        for (size_t i = 0; i < count; i++)
            gyre_address_from_ip(&addresses[i], loopback[i], port);
        return (int)count;
    }
    return (gyre_system_current()->resolve ?: ask_servers)(name, port, addresses, capacity);
}
