/* Seeing inside a program. Each call acts on the calling thread's loop. In the names that they
 * show, '?' stands for each quote, backslash and byte that is not printable ASCII. */
#ifndef GYRE_INSPECT_H
#define GYRE_INSPECT_H

#include <gyre/base.h>
#include <stdio.h>

GYRE_BEGIN_DECLS

/* Writes the counters and the tree of scopes and tasks: what each task waits in and since when, its
 * stack use and its backtrace. Call it from a task, from a callback or between runs. It blocks the
 * loop, and changes nothing. Returns 0, -ENOMEM or the stream's error. */
int gyre_dump(FILE *out);

/* Dumps to standard error at each arrival of a signal, for the rest of the loop's life. A loop that
 * is held cannot; the next arrival then writes the name and backtrace of what holds it.
 * Returns as gyre_signal_start does, and -EBUSY if a loop of the process does this already. */
int gyre_dump_on_signal(int number);

/* The dump from the moment when this thread's gyre_run last found a deadlock, or "". It lasts until
 * the next deadlock or the thread's end, and needs no loop. */
const char *gyre_deadlock_dump(void);

typedef struct gyre_counters {
    uint64_t turns; /* polls for events */
    uint64_t
        system_calls; /* by which the back end polled, submitted, registered, sent or received */
    uint64_t tasks;   /* that have yet to end */
    uint64_t spawned;
    int64_t busy;         /* nanoseconds in all turns that are over, sleep aside */
    int64_t lag, max_lag; /* the length of the last turn and the longest: events waited that long */
} gyre_counters;

/* The counts since the loop was made. They are always kept. */
gyre_counters gyre_loop_counters(void);

typedef struct gyre_stall {
    const char *name;  /* of the task, or of the callback's function; lasts for the call */
    uintptr_t task_id; /* 0 for a callback */
    int64_t duration;
} gyre_stall;

/* Hears of a stall once it is over. It must not park. */
typedef void (*gyre_stall_fn)(void *arg, const gyre_stall *stall);

/* Calls `fn`, as a callback, after each task or callback that has run for over `limit` without a
 * break. NULL ends this. Like a trace, it starts once the caller has given up the loop.
 * Returns 0 or -ENOMEM. */
int gyre_on_stall(int64_t limit, gyre_stall_fn fn, void *arg);

/* Writes each run of a task or callback to `out`, in the JSON that Perfetto opens, until
 * gyre_trace_stop or the loop's end. `out` stays the caller's. Returns 0, -EBUSY or -ENOMEM. */
int gyre_trace_start(FILE *out);

/* Ends the trace, if there is one, and flushes it. Returns 0 or the stream's error. */
int gyre_trace_stop(void);

GYRE_END_DECLS

#endif
