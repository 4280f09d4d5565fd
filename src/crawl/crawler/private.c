/* Keeps a public site from leading the crawler to this machine or its network. */
#include <gyre/dns.h>
#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/crawler/crawler.h"

enum {
    ADDRESSES_JUDGED = 16
};

struct network {
    uint8_t start[16];
    unsigned bits;
    unsigned ipv4_at; /* where an IPv4 address lies within it, which decides; or 0 */
};

static const struct network private_ipv4[] = {
    {{0}, 8, 0},         {{10}, 8, 0},       {{100, 64}, 10, 0},   {{127}, 8, 0},
    {{169, 254}, 16, 0}, {{172, 16}, 12, 0}, {{192, 0, 0}, 24, 0}, {{192, 168}, 16, 0},
    {{198, 18}, 15, 0},  {{224}, 3, 0}, /* multicast, reserved and broadcast */
};

static const struct network private_ipv6[] = {
    {{[10] = 0xff, 0xff}, 96, 12},   /* mapped */
    {{0, 0x64, 0xff, 0x9b}, 96, 12}, /* NAT64 */
    {{0x20, 0x02}, 16, 2},           /* 6to4 */
    {{0}, 8, 0},                     /* loopback, local NAT64, and other forms of IPv4 */
    {{0xfc}, 6, 0},                  /* unique local, link-local, site-local and multicast */
};

static const struct network *network_of(const uint8_t *address, const struct network *networks,
                                        size_t count) {
    for (const struct network *each = networks; each < networks + count; each++) {
        unsigned bytes = each->bits / 8, bits = each->bits % 8;
        if (memcmp(address, each->start, bytes) == 0 &&
            (!bits || (address[bytes] ^ each->start[bytes]) >> (8 - bits) == 0))
            return each;
    }
    return NULL;
}

bool gyre_address_is_private(const gyre_address *address) {
    const uint8_t *bytes = (const uint8_t *)&address->ipv4.sin_addr;
    if (address->any.sa_family == AF_INET6) {
        bytes = address->ipv6.sin6_addr.s6_addr;
        const struct network *network = network_of(bytes, private_ipv6, COUNT_OF(private_ipv6));
        if (!network || !network->ipv4_at) return network;
        bytes += network->ipv4_at;
    } else if (address->any.sa_family != AF_INET) {
        return true;
    }
    return network_of(bytes, private_ipv4, COUNT_OF(private_ipv4));
}

/* A host, together with its www name. Once decided it stays so, whatever DNS says later. */
struct trusted_host {
    bool decided, may_be_private;
    uint16_t port;
    char seed_name[];
};

int gyre__trust_host(gyre_crawl *crawl, gyre_slice host, const gyre_url *seed) {
    uint64_t *value =
        gyre__table_add(&crawl->trusted_hosts, key_of(without_www(host), crawl->salt));
    if (!value || *value) return value ? 0 : -ENOMEM;
    struct trusted_host *trusted = gyre_alloc_zeroed(sizeof *trusted + host.size + 1);
    if (!trusted) return -ENOMEM;
    trusted->decided = trusted->may_be_private = !seed;
    trusted->port = seed ? seed->port : 0;
    slice_copy(trusted->seed_name, host);
    *value = (uintptr_t)trusted;
    return 0;
}

static int decide(struct trusted_host *self, const char *host, bool at_private_address) {
    bool all_private = at_private_address || strcmp(host, self->seed_name) != 0;
    gyre_address addresses[ADDRESSES_JUDGED];
    int count =
        all_private ? gyre_resolve(self->seed_name, self->port, addresses, ADDRESSES_JUDGED) : 0;
    for (int i = 0; i < count; i++)
        all_private &= gyre_address_is_private(&addresses[i]);
    if (count < 0 || self->decided) return count;
    self->decided = true;
    self->may_be_private = all_private;
    return 0;
}

int gyre__address_policy(void *arg, const char *host, const gyre_address *address) {
    gyre_crawl *crawl = arg;
    bool is_private = gyre_address_is_private(address);
    const uint64_t *value =
        gyre__table_find(&crawl->trusted_hosts, key_of(without_www(slice_of(host)), crawl->salt));
    struct trusted_host *trusted = value ? pointer_in(*value) : NULL;
    int err = trusted && !trusted->decided ? decide(trusted, host, is_private) : 0;
    if (!is_private || (trusted && trusted->may_be_private)) return 0;
    return err < 0 ? err : -GYRE_EPRIVATE_ADDRESS;
}

void gyre__trust_free(gyre_crawl *crawl) {
    gyre__table_free_with(&crawl->trusted_hosts, gyre_free);
}
