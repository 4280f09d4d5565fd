/* Which names need a lookup at all. */
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/sim.h>
#include <gyre/system.h>
#include <gyre/task.h>

#include "base/slice.h"
#include "base/util.h"
#include "io/dns_cache.h"
#include "io/dns_override.h"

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
    const gyre_system *system = gyre_system_current();
    if (system->resolve) return system->resolve(name, port, addresses, capacity);
    return (gyre_simulated() ? gyre_sim_resolve : gyre__dns_look_up)(name, port, addresses,
                                                                     capacity);
}
