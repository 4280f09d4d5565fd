/* Hosts, their names, and the partitions between them. */
#include <gyre/error.h>
#include <stdlib.h>

#include "base/slice.h"
#include "selector/sim/network.h"

struct cut {
    struct cut *next;
    const struct host *sides[2];
    int64_t until;
};

struct host *gyre__host_named(const char *name) {
    gyre_slice wanted = slice_of(name);
    if (slice_ends_with(wanted, SLICE("."))) wanted.size--;
    struct host *host = gyre__sim->hosts;
    while (host && !slice_equal_any_case(slice_of(host->name), wanted))
        host = host->next;
    return host;
}

struct host *gyre__host_at(struct host *from, const struct in6_addr *ip) {
    if (gyre__ip_is_loopback(ip) || gyre__ip_is_wildcard(ip)) return from;
    for (struct host *host = gyre__sim->hosts; host; host = host->next)
        for (size_t i = 0; i < host->address_count; i++)
            if (IN6_ARE_ADDR_EQUAL(&host->addresses[i], ip)) return host;
    return NULL;
}

static struct host *new_host(const char *name) {
    struct host *host = gyre__sim_alloc(sizeof *host + strlen(name) + 1), **end = &gyre__sim->hosts;
    slice_copy(host->name, slice_of(name));
    while (*end)
        end = &(*end)->next;
    return *end = host;
}

int gyre_sim_add_host(const char *name, const char *ip) {
    if (!gyre__sim) return -ENOTSUP;
    struct in6_addr address;
    if (!*name || slice_ends_with(slice_of(name), SLICE(".")) || !gyre__ip_parse(&address, ip))
        return -GYRE_EADDRESS;
    if (gyre__host_at(gyre__sim->hosts, &address)) return -EADDRINUSE;
    struct host *host = gyre__host_named(name) ?: new_host(name);
    if (host->address_count == HOST_ADDRESSES) return -ENOSPC;
    host->addresses[host->address_count++] = address;
    return 0;
}

void gyre__hosts_open(void) {
    gyre_sim_add_host(GYRE_SIM_MAIN_HOST, "192.0.2.1");
    gyre_sim_add_host(GYRE_SIM_MAIN_HOST, "2001:db8::1");
}

void gyre__hosts_close(void) {
    for (struct host *host = gyre__sim->hosts, *next; host; host = next) {
        next = host->next;
        free(host);
    }
    for (struct cut *cut = gyre__sim->cuts, *next; cut; cut = next) {
        next = cut->next;
        free(cut);
    }
}

struct host *gyre__running_host(void) {
    return (gyre__sim->running_host ? gyre__sim->running_host() : NULL) ?: gyre__sim->hosts;
}

int gyre__host_source(const struct host *host, const struct in6_addr *to, struct in6_addr *source) {
    bool ipv4 = IN6_IS_ADDR_V4MAPPED(to);
    if (gyre__ip_is_loopback(to) || gyre__ip_is_wildcard(to))
        return gyre__ip_parse(source, ipv4 ? "127.0.0.1" : "::1") ? 0 : -ENETUNREACH;
    for (size_t i = 0; i < host->address_count; i++) {
        *source = host->addresses[i];
        if (IN6_IS_ADDR_V4MAPPED(source) == ipv4) return 0;
    }
    return -ENETUNREACH;
}

int gyre__sim_look_up(const char *name, uint16_t port, gyre_address *addresses, size_t capacity) {
    const struct host *host = gyre__host_named(name);
    int result = host ? (int)min_size(host->address_count, capacity) : -GYRE_EDNS_NOT_FOUND;
    if (gyre__sim_chance(gyre__sim->conditions.refusals)) {
        gyre__sim->report.refusals++;
        result = -GYRE_EDNS_FAILED;
    }
    for (int i = 0; i < result; i++) {
        const struct name found = {.ip = host->addresses[i], .port = port};
        addresses[i] = (gyre_address){.size = sizeof addresses->local};
        gyre__name_write(&found, IN6_IS_ADDR_V4MAPPED(&found.ip) ? AF_INET : AF_INET6,
                         &addresses[i].any, &addresses[i].size);
    }
    gyre__sim_note("lookup", -1, result);
    return result;
}

static struct cut *find_cut(const struct host *a, const struct host *b) {
    struct cut *cut = gyre__sim->cuts;
    while (cut && !(cut->sides[0] == a && cut->sides[1] == b) &&
           !(cut->sides[0] == b && cut->sides[1] == a))
        cut = cut->next;
    return cut;
}

static void cut_until(const struct host *a, const struct host *b, int64_t deadline) {
    struct cut *cut = find_cut(a, b);
    if (!cut) {
        cut = gyre__sim_alloc(sizeof *cut);
        *cut = (struct cut){gyre__sim->cuts, {a, b}, 0};
        gyre__sim->cuts = cut;
    }
    cut->until = deadline;
    int64_t now = gyre__sim->now;
    gyre__sim_note("partition, in ms", -1, deadline > now ? (deadline - now) / GYRE_MSEC(1) : 0);
}

int gyre_sim_partition(const char *host, const char *other, int64_t deadline) {
    if (!gyre__sim) return -ENOTSUP;
    const struct host *a = gyre__host_named(host), *b = gyre__host_named(other);
    if (!a || !b) return -ENOENT;
    cut_until(a, b, deadline);
    return 0;
}

/* One that chance brings lasts a millisecond or more. */
bool gyre__hosts_pass(struct host *from, struct host *to) {
    struct sim *sim = gyre__sim;
    const struct cut *cut = find_cut(from, to);
    if (cut && cut->until > sim->now) return false;
    if (!gyre__sim_chance(sim->conditions.partitions)) return true;
    sim->report.partitions++;
    uint64_t most = (uint64_t)(sim->conditions.outage / GYRE_MSEC(1));
    cut_until(from, to, gyre__sim_time_after(GYRE_MSEC((int64_t)gyre__sim_any_scale(most))));
    return false;
}
