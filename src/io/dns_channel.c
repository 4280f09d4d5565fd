/* c-ares on the loop: its sockets on watchers and its timeouts on a timer. */
#include "io/dns_channel.h"

#include <gyre/clock.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/watcher.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/list.h"
#include "base/util.h"

/* Each round doubles the wait, so a question to a silent server takes 4.5 s. */
enum {
    FIRST_TIMEOUT_MS = 300,
    ROUNDS = 4
};

struct channel_socket {
    gyre_link link;
    gyre_watcher *watcher;
    int fd;
};

static void timer_fired(void *arg);

static void rearm_timer(struct dns_channel *self) {
    struct timeval storage, *wait = ares_timeout(self->ares, NULL, &storage);
    int64_t deadline =
        wait ? gyre_after(GYRE_SEC(wait->tv_sec) + GYRE_USEC(wait->tv_usec)) : GYRE_NEVER;
    gyre_timer_start(&self->timer, deadline, timer_fired, self);
}

static void socket_ready(void *arg, int fd, unsigned events) {
    struct dns_channel *self = arg;
    ares_process_fd(self->ares, events & GYRE_READABLE ? fd : ARES_SOCKET_BAD,
                    events & GYRE_WRITABLE ? fd : ARES_SOCKET_BAD);
    rearm_timer(self);
}

static void timer_fired(void *arg) {
    socket_ready(arg, ARES_SOCKET_BAD, 0);
}

/* A socket that cannot be watched leaves its queries to time out. */
static void socket_changed(void *arg, ares_socket_t fd, int readable, int writable) {
    struct dns_channel *self = arg;
    unsigned events = (readable ? GYRE_READABLE : 0) | (writable ? GYRE_WRITABLE : 0);
    list_for_each (link, &self->sockets) {
        struct channel_socket *known = container_of(link, struct channel_socket, link);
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
    struct channel_socket *added = events ? gyre_alloc(sizeof *added) : NULL;
    if (!added || gyre_watcher_start(&added->watcher, fd, events, socket_ready, self) != 0) {
        gyre_free(added);
        return;
    }
    gyre_watcher_unref(added->watcher);
    added->fd = fd;
    list_append(&self->sockets, &added->link);
}

/* c-ares does not say when it is out of descriptors. It skips resolv.conf and the hosts file as if
 * they were missing, and reports a socket that it could not open as a server's refusal. */
static int check_descriptors(void) {
    int fd = eventfd(0, EFD_CLOEXEC);
    if (fd < 0) return errno == EMFILE || errno == ENFILE ? -errno : 0;
    close(fd);
    return 0;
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
        return check_descriptors() ?: -GYRE_EDNS_FAILED;
    }
}

static void init_library(void) {
    ares_library_init(ARES_LIB_INIT_ALL);
}

int gyre__dns_channel_open(struct dns_channel *self) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, init_library);
    int err = check_descriptors();
    if (err) return err;
    gyre_timer_unref(&self->timer); /* a waiting task holds the loop; an abandoned query does not */
    struct ares_options options = {
        .timeout = FIRST_TIMEOUT_MS,
        .tries = ROUNDS,
        .sock_state_cb = socket_changed,
        .sock_state_cb_data = self,
    };
    int given = ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES | ARES_OPT_SOCK_STATE_CB;
#ifdef ARES_OPT_QUERY_CACHE
    given |= ARES_OPT_QUERY_CACHE; /* left at 0, for none: ours is bounded */
#endif
    int status = ares_init_options(&self->ares, &options, given);
    return status == ARES_SUCCESS ? 0 : error_of(status);
}

void gyre__dns_channel_close(struct dns_channel *self) {
    ares_destroy(self->ares);
    gyre_timer_stop(&self->timer);
}

int gyre__dns_channel_set_servers(struct dns_channel *self, const char *servers) {
    int status = ares_set_servers_ports_csv(self->ares, servers);
    return status == ARES_SUCCESS ? 0 : status == ARES_ENOMEM ? -ENOMEM : -GYRE_EADDRESS;
}

static void lower_ttl(struct dns_answer *answer, int ttl) {
    if (ttl < answer->ttl) answer->ttl = ttl;
}

/* Returns how many of the addresses are IPv4. */
static int read_answer(struct dns_answer *answer, const struct ares_addrinfo *info) {
    int ipv4 = 0, ipv6 = 0;
    for (const struct ares_addrinfo_node *node = info->nodes; node; node = node->ai_next) {
        int *count = node->ai_family == AF_INET ? &ipv4 : &ipv6;
        if (*count == DNS_MAX_PER_FAMILY) continue;
        memcpy(&answer->addresses[ipv4 + ipv6], node->ai_addr,
               min_size(node->ai_addrlen, sizeof(union dns_address)));
        ++*count;
        lower_ttl(answer, node->ai_ttl);
    }
    for (const struct ares_addrinfo_cname *alias = info->cnames; alias; alias = alias->next)
        lower_ttl(answer, alias->ttl);
    answer->result = ipv4 + ipv6 ?: -GYRE_EDNS_NOT_FOUND;
    return ipv4;
}

static void answered(void *arg, int status, int timeouts, struct ares_addrinfo *info) {
    struct dns_answer answer = {.ttl = INT32_MAX};
    if (status == ARES_SUCCESS)
        answer.doubtful = read_answer(&answer, info) == 0 && timeouts >= ROUNDS;
    else
        answer.result = error_of(status);
    if (info) ares_freeaddrinfo(info);
    struct dns_question *question = arg;
    if (status != ARES_EDESTRUCTION) question->answered(question, &answer);
}

void gyre__dns_channel_ask(struct dns_channel *self, const char *name,
                           struct dns_question *question) {
    int err = check_descriptors();
    if (err) {
        question->answered(question, &(struct dns_answer){.result = err});
        return;
    }
    const struct ares_addrinfo_hints hints = {.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    ares_getaddrinfo(self->ares, name, NULL, &hints, answered, question);
    rearm_timer(self);
}
