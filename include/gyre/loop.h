/* The callback loop. A thread has at most one, and calls that name no loop act on it.
 * A callback that was accepted runs exactly once, and never inside the call that started it. */
#ifndef GYRE_LOOP_H
#define GYRE_LOOP_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

typedef struct gyre_loop gyre_loop;

typedef enum gyre_backend {
    GYRE_BACKEND_AUTO, /* what GYRE_BACKEND says; else io_uring if it works well here; else epoll */
    GYRE_BACKEND_EPOLL,
    GYRE_BACKEND_URING,
    GYRE_BACKEND_SIM, /* see <gyre/sim.h> */
} gyre_backend;

/* Kernel features that a loop uses where it finds them. */
typedef enum gyre_feature {
    GYRE_FEATURE_DEFER_TASKRUN = 1 << 0, /* io_uring, Linux 6.1 */
    GYRE_FEATURE_COOP_TASKRUN = 1 << 1,  /* io_uring, Linux 5.19 */
    GYRE_FEATURE_MULTISHOT = 1 << 2,     /* io_uring, Linux 6.0 */
    GYRE_FEATURE_RECV_LIMIT = 1 << 3,    /* io_uring, Linux 6.17 */
    GYRE_FEATURE_PWAIT2 = 1 << 4,        /* epoll, Linux 5.11 */
    GYRE_FEATURE_GUARD_ADVICE = 1 << 5,  /* stack guards that cost no mapping, Linux 6.13 */
} gyre_feature;

/* What can be made to go wrong on purpose, on any back end. <gyre/trials.h> tries every place. */
typedef enum gyre_fault_kind {
    GYRE_FAULT_NONE,
    GYRE_FAULT_ALLOCATION, /* the Nth allocation fails */
    GYRE_FAULT_OPERATION,  /* the Nth socket operation, file call or start of a job fails */
    GYRE_FAULT_CANCEL,     /* the loop's scope is cancelled at the Nth suspension or callback */
} gyre_fault_kind;

typedef struct gyre_fault {
    gyre_fault_kind kind;
    uint64_t nth; /* from 1 */
} gyre_fault;

/* Zero means the default. */
typedef struct gyre_loop_options {
    gyre_backend backend;
    unsigned disable;                 /* features to do without, besides those in GYRE_DISABLE */
    size_t stack_size;                /* of each task: 256 KiB, and at least 16 KiB */
    unsigned offload_threads;         /* at most this many: 4 */
    bool embedded;                    /* another loop will drive it, through gyre_loop_fd */
    const struct gyre_system *system; /* see <gyre/system.h>; must outlive the loop */
    uint64_t seed;                    /* of the simulator: what GYRE_SEED says, or 1 */
    gyre_fault fault;                 /* what GYRE_FAULT says; one loop at a time can have one */
} gyre_loop_options;

typedef struct gyre_loop_info {
    gyre_backend backend; /* never AUTO */
    unsigned features;    /* those in use */
    const char *reason;   /* why this back end */
} gyre_loop_info;

/* Creates the calling thread's loop. `options` may be NULL. Returns 0, -EBUSY if the thread has a
 * loop, -GYRE_ESETTING, or the kernel's error when a back end that was asked for is unavailable. */
int gyre_loop_new(gyre_loop **loop, const gyre_loop_options *options);

/* If tasks are left, cancels them and runs the loop as usual until they end; a shield holds only
 * while something referenced is left. Then it cancels what is pending, runs the callbacks that are
 * owed, closes the sockets, watchers and signals that are left, stops the timers, and frees the
 * loop. Meanwhile new work may be refused with -ECANCELED. Call it outside of a run. Takes NULL. */
void gyre_loop_free(gyre_loop *loop);

/* The calling thread's loop, or NULL. */
gyre_loop *gyre_loop_current(void);

/* Which back end and features the loop uses, and why. */
gyre_loop_info gyre_loop_describe(const gyre_loop *loop);

/* "auto", "epoll", "uring" or "sim", and back. Parsing returns 0 or -EINVAL. */
const char *gyre_backend_name(gyre_backend backend);
int gyre_backend_parse(gyre_backend *backend, const char *name);

/* The word for one feature in GYRE_DISABLE, or NULL past the last. */
const char *gyre_feature_name(gyre_feature feature);

/* Runs until nothing referenced remains, or until gyre_loop_stop.
 * Returns 0, -EBUSY from inside a run, the error of a failed poll, or -EDEADLK if it is sure
 * that it would sleep for ever. */
int gyre_loop_run(gyre_loop *loop);

/* Runs one turn, sleeping for an event until `deadline` at the latest; 0 does not sleep.
 * Returns 1 while referenced work remains, 0 once none does, or an error as gyre_loop_run. */
int gyre_loop_run_once(gyre_loop *loop, int64_t deadline);

/* To run an `embedded` loop inside another: whenever this descriptor is readable, call
 * gyre_loop_step. It covers I/O, timers, posts, and work that the host starts between steps.
 * Returns -EINVAL for a loop that is not embedded. */
int gyre_loop_fd(const gyre_loop *loop);

/* Runs one turn without sleeping. Returns as gyre_loop_run_once does; after 0, tasks may still be
 * waiting for the host, so keep watching. */
int gyre_loop_step(gyre_loop *loop);

/* Ends the current run, or the next, after its turn. Pending work stays pending. */
void gyre_loop_stop(gyre_loop *loop);

/* A reference keeps gyre_loop_run going. Take one on behalf of a thread that will post, and drop
 * it in the last posted callback. Both calls belong to the loop's thread. */
void gyre_loop_ref(gyre_loop *loop);
void gyre_loop_unref(gyre_loop *loop);

/* The next of the loop's pseudo-random numbers, which its system seeds. Not for secrets. */
uint64_t gyre_random(void);

/* How many deferred calls may wait at once, and likewise posted ones. */
#define GYRE_QUEUED_MAX (1 << 20)

/* Runs `fn` after the callbacks that are ready now. Returns 0, -ENOMEM or -EAGAIN. */
int gyre_defer(gyre_callback fn, void *arg);

/* gyre_defer from any thread; the only call that other threads may make on a loop.
 * One thread's posts run in order. Returns 0, -ENOMEM or -EAGAIN. */
int gyre_post(gyre_loop *loop, gyre_callback fn, void *arg);

/* A place in the run queue, for scheduling that cannot fail. It is the loop's until `fn` starts. */
typedef struct gyre_call {
    struct gyre_call *next;
    gyre_callback fn;
    void *arg;
} gyre_call;

/* gyre_defer in the caller's memory. */
void gyre_schedule(gyre_call *call, gyre_callback fn, void *arg);

/* Runs `fn` at the end of this turn, before the loop polls: the place to flush gathered work. */
void gyre_schedule_before_poll(gyre_call *call, gyre_callback fn, void *arg);

/* Trades a little latency for fewer turns, where more events are sure to follow soon. Call it for
 * each event with the share that it is of a turn worth waking for. If a turn's shares come to less
 * than 1, the loop lets events gather for at most 0.2 ms before it polls. It does so less and less
 * while none come, and never in an embedded loop's step. */
void gyre_loop_linger(float share);

/* Gives the loop state of a library's own, found again by the address `key`. gyre_loop_free calls
 * each `destroy`, newest first, while the loop still works. Returns 0 or -ENOMEM. */
int gyre_loop_attach(const void *key, void *state, gyre_callback destroy);
void *gyre_loop_attached(const void *key);

GYRE_END_DECLS

#endif
