/* Keeps a public site from leading the crawler to this machine or its network. */
#include <gyre/dns.h>
#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/crawler/crawler.h"

enum {
    ADDRESSES_JUDGED = 16
};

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
