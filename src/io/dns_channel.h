/* Single questions to the hosts file and the name servers. */
#ifndef GYRE_IO_DNS_CHANNEL_H
#define GYRE_IO_DNS_CHANNEL_H

#include <ares.h>
#include <gyre/address.h>
#include <gyre/timer.h>

enum {
    DNS_MAX_PER_FAMILY = 8
};

struct dns_channel {
    ares_channel ares;
    gyre_timer timer;
    gyre_list sockets;
};

union dns_address {
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
};

struct dns_answer {
    int result;    /* how many addresses, or an error */
    int ttl;       /* in seconds */
    bool doubtful; /* it has no IPv4 address, but every query for one may have been lost */
    union dns_address addresses[2 * DNS_MAX_PER_FAMILY];
};

struct dns_question {
    void (*answered)(struct dns_question *question, const struct dns_answer *answer);
};

/* Takes a zeroed channel. Returns 0 or an error. */
int gyre__dns_channel_open(struct dns_channel *self);

/* Questions that are still open get no answer. */
void gyre__dns_channel_close(struct dns_channel *self);

int gyre__dns_channel_set_servers(struct dns_channel *self, const char *servers);

/* A question cannot be withdrawn. It is answered once, perhaps inside this call. */
void gyre__dns_channel_ask(struct dns_channel *self, const char *name,
                           struct dns_question *question);

#endif
