/* The simulator: a back end with a virtual clock and a network in memory, whose every choice comes
 * from a seed. Any program runs on it under GYRE_BACKEND=sim; these calls are for tests that want
 * several hosts, or faults of their own. On another back end they return -ENOTSUP.
 * <gyre/trials.h> runs a task under many seeds. */
#ifndef GYRE_SIM_H
#define GYRE_SIM_H

#include <gyre/address.h>
#include <gyre/task.h>

GYRE_BEGIN_DECLS

/* How the world behaves. Chances are from 0 to 1, and zero means none. A loop starts with a latency
 * of 1 ms and a `short_io` of 0.1, and then with what GYRE_SIM says. */
typedef struct gyre_sim_conditions {
    int64_t latency;   /* a packet, a lookup and an offloaded job each take up to this long */
    double short_io;   /* that a read or a write of a stream moves only some of what it could */
    double resets;     /* that a write finds its connection reset */
    double refusals;   /* that a connect is refused, or a lookup fails */
    double losses;     /* that a datagram is lost; as often, one comes twice */
    double partitions; /* that a packet finds its two hosts cut off, for up to `outage` */
    int64_t outage;    /* 0 means 60 s */
    /* That a ready task lets the others go first, or that its next cancel point yields. The real
     * back ends keep to the order of the queue, so this finds code that depends on that order. */
    double shuffle;
    size_t window; /* bytes that a connection holds in each direction: 0 means 256 KiB */
} gyre_sim_conditions;

/* Whether the calling thread's loop is simulated. */
bool gyre_simulated(void);

/* Replaces all of the conditions. Returns 0, or -EINVAL for a value out of range. */
int gyre_sim_set_conditions(const gyre_sim_conditions *conditions);

/* The host on which code runs unless it says otherwise. It is 192.0.2.1 and 2001:db8::1. */
#define GYRE_SIM_MAIN_HOST "main"

/* Makes a host whose name resolves to `ip`, or gives one a further address. Each host has its own
 * ports, loopback and Unix sockets. Returns 0, -GYRE_EADDRESS, -EADDRINUSE, or -ENOSPC for a ninth
 * address. */
int gyre_sim_add_host(const char *name, const char *ip);

/* gyre_spawn on a host: the sockets that the task opens are that host's, and so are those of the
 * tasks in its scopes. Returns as gyre_spawn does, or -ENOENT, which also fails the scope. */
int gyre_sim_spawn(gyre_scope *scope, const char *host, gyre_task_fn fn, void *arg);

/* Lets nothing pass between two hosts until `deadline`; one that is past heals the cut. Datagrams
 * are lost, and connections send again with TCP's backoff. Returns 0 or -ENOENT. */
int gyre_sim_partition(const char *host, const char *other, int64_t deadline);

/* What gyre_resolve asks in place of DNS: the names of the hosts. Cancel point. */
int gyre_sim_resolve(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

typedef struct gyre_sim_report {
    uint64_t seed;
    uint64_t digest; /* of every event so far, with its time: equal runs have equal digests */
    uint64_t events;
    size_t sockets;                                           /* open now */
    uint64_t short_ios, resets, refusals, losses, partitions; /* that chance has brought */
} gyre_sim_report;

/* Describes the run so far. Returns 0 or -ENOTSUP. */
int gyre_sim_describe(gyre_sim_report *report);

GYRE_END_DECLS

#endif
