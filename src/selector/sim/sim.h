/* The simulated world: a clock, a queue of events, hosts and their sockets. It stands in for the
 * kernel, so its memory is not the allocator's, and no sweep can fail it. */
#ifndef GYRE_SELECTOR_SIM_SIM_H
#define GYRE_SELECTOR_SIM_SIM_H

#include <gyre/sim.h>
#include <gyre/system.h>

#include "base/util.h"
#include "selector/selector.h"

enum {
    /* Above any real descriptor, so that libc refuses one of ours instead of misusing it. */
    SIM_FIRST_FD = 1 << 30,
    HOST_ADDRESSES = 8,
};

struct host {
    struct host *next;
    struct in6_addr addresses[HOST_ADDRESSES]; /* IPv4 ones are mapped */
    size_t address_count;
    uint16_t last_port;
    char name[];
};

struct event {
    int64_t time;
    uint64_t order;
    gyre_callback fn;
    void *arg;
};

/* A growing array of pointers. */
struct pointers {
    void **items;
    size_t count, capacity;
};

struct sim {
    struct selector base;
    gyre_sim_conditions conditions;
    gyre_sim_report report;
    bool tracing;
    uint64_t random_state;
    int64_t now;
    unsigned clock_reads; /* since it last moved */

    struct event *events; /* a heap */
    size_t event_count, event_capacity;
    uint64_t next_order;

    struct host *hosts; /* the main one is first */
    struct cut *cuts;
    struct host *(*running_host)(void); /* NULL while all code runs on the main one */

    struct pointers descriptors;
    size_t first_free; /* no descriptor below this one is */
    gyre_list endpoints, bound, datagrams;
    struct pointers stirred; /* endpoints whose operations are worth another try */
    gyre_list unused;        /* endpoints to free, once no call is inside them */
};

/* That of this thread's loop, or NULL. */
extern THREAD_LOCAL struct sim *gyre__sim;

static inline bool is_simulated_fd(int fd) {
    return fd >= SIM_FIRST_FD;
}

/* world.c */
void *gyre__sim_realloc(void *memory, size_t size) __attribute__((returns_nonnull));
void *gyre__sim_alloc(size_t size) __attribute__((returns_nonnull)); /* zeroed */
void gyre__pointers_add(struct pointers *pointers, void *item);
uint64_t gyre__sim_below(uint64_t limit);
bool gyre__sim_chance(double chance);

/* From 1 to `most`, with each order of magnitude as likely. */
uint64_t gyre__sim_any_scale(uint64_t most);

/* How long a packet, a lookup or a job takes this time. */
int64_t gyre__sim_latency(void);

/* `fn` may change the world and queue calls, but runs no code of the program's. */
void gyre__sim_after(int64_t delay, gyre_callback fn, void *arg);

/* Puts `call` in the run queue after a latency. */
void gyre__sim_call_later(gyre_call *call);

/* Runs the next event, and moves the clock to it, unless there is none by `deadline`. */
bool gyre__sim_advance(int64_t deadline);

/* The clock stops short of GYRE_NEVER. */
int64_t gyre__sim_time_after(int64_t duration);

/* Moves the clock, as running code does. */
void gyre__sim_spend(int64_t duration);

/* Adds an event to the digest, and to the trace. `fd` may be -1. */
void gyre__sim_note(const char *what, int fd, int64_t value);

/* conditions.c: the defaults, and what GYRE_SIM says. Returns 0 or -GYRE_ESETTING. */
int gyre__sim_read_conditions(struct sim *sim);

/* hosts.c */
void gyre__hosts_open(void);
void gyre__hosts_close(void);
struct host *gyre__host_named(const char *name);

/* Returns how many addresses, or a DNS error. */
int gyre__sim_look_up(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

/* system.c: `given`, with the simulator's calls in place of those that are the real system's. */
const gyre_system *gyre__sim_system(const gyre_system *given);

bool gyre__sim_has(int fd);

/* Makes a socket non-blocking. Returns 0, or -ENOTSUP for any other descriptor. */
int gyre__sim_adopt(int fd);

#endif
