/* The side of <gyre/workers.h> that has a loop. */
#ifndef GYRE_IO_WORKER_H
#define GYRE_IO_WORKER_H

#include <gyre/clock.h>
#include <gyre/workers.h>
#include <signal.h>

#include "io/workers_sockets.h"

/* After the grace, cancelled work has this long to end before it is killed. */
#define KILL_DELAY GYRE_SEC(1)

struct server_plan {
    gyre_worker_fn fn;
    void *arg;
    gyre_workers_options options;
    struct server_sockets sockets;
    sigset_t callers_mask;
};

/* From the start of a stop. */
static inline int64_t time_until_killed(const struct server_plan *plan) {
    int64_t grace = plan->options.grace;
    return grace < GYRE_NEVER - KILL_DELAY ? grace + KILL_DELAY : GYRE_NEVER;
}

/* Runs the plan's function on its sockets, in a new loop. SIGTERM and SIGINT are blocked until that
 * is ready for them. */
int gyre__work(struct server_plan *plan);

/* The same in a process that `supervisor` has just forked. */
int gyre__work_for(struct server_plan *plan, pid_t supervisor, size_t index);

#endif
