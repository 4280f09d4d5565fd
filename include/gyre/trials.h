/* Runs one task many times, each in a loop of its own: under many seeds, or with a fault at each
 * place in turn. These are for tests. Call them from a thread that has no loop, while no other
 * thread uses Gyre.
 *
 * A trial fails if it crashes, deadlocks, passes its time limit, or leaves memory from gyre_alloc,
 * a socket or a descriptor behind. The first failure ends the series, and a line on standard error
 * gives the GYRE_SEED and GYRE_FAULT under which the program runs that trial alone. */
#ifndef GYRE_TRIALS_H
#define GYRE_TRIALS_H

#include <gyre/task.h>

GYRE_BEGIN_DECLS

/* Zero means the default. */
typedef struct gyre_trial_options {
    gyre_loop_options loop; /* its back end is sim unless it names one; its seed is the first: 1 */
    uint64_t seeds;         /* how many: 1,000 to explore, and 1 for a sweep */
    int64_t time_limit;     /* for a trial, by its loop's clock: a day on sim, else 30 s */
    int64_t real_limit;     /* for a trial, by the real clock; the process then aborts: 60 s */
} gyre_trial_options;

typedef struct gyre_trial_report {
    uint64_t trials; /* that ran, with the one that failed */
    uint64_t seed;   /* this and `fault` are the last one's */
    gyre_fault fault;
} gyre_trial_report;

/* Runs `fn` under each seed. A trial also fails if `fn` returns an error. `options` and `report`
 * may be NULL. Returns 0, that error, -EDEADLK, -GYRE_EHUNG, -GYRE_ELEAK, or an error of
 * gyre_loop_new. */
int gyre_explore(const gyre_trial_options *options, gyre_task_fn fn, void *arg,
                 gyre_trial_report *report);

/* For each seed, runs `fn` with the fault at place 1, 2 and so on, until a trial ends before its
 * fault; in that one `fn` must succeed. In the others it may return any error but -GYRE_ECHECK,
 * which is how it says that it saw something wrong. Returns as gyre_explore does. */
int gyre_sweep(gyre_fault_kind kind, const gyre_trial_options *options, gyre_task_fn fn, void *arg,
               gyre_trial_report *report);

/* Whether the fault of this thread's loop has happened yet. */
bool gyre_fault_struck(void);

GYRE_END_DECLS

#endif
