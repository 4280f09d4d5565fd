/* Blocking work on the loop's thread pool. Threads start when needed and block every signal. */
#ifndef GYRE_OFFLOAD_H
#define GYRE_OFFLOAD_H

#include <gyre/loop.h>

GYRE_BEGIN_DECLS

/* Runs on a pool thread, where the only loop call allowed is gyre_post. */
typedef int (*gyre_work_fn)(void *arg);

/* Runs on the loop, with what the work returned, or -ECANCELED if it never started. */
typedef void (*gyre_done_fn)(void *arg, int result);

/* The loop's until `done` starts. The fields are private. */
typedef struct gyre_job {
    gyre_call call;
    gyre_link link;
    gyre_loop *loop;
    gyre_work_fn work;
    gyre_done_fn done;
    void *arg;
    int result;
    bool waiting;
} gyre_job;

/* Queues `work`; jobs start in order. Returns 0, or an error if no thread could be started. */
int gyre_offload(gyre_job *job, gyre_work_fn work, gyre_done_fn done, void *arg);

/* Withdraws a job that has not started. One that has runs to its end. */
void gyre_job_cancel(gyre_job *job);

GYRE_END_DECLS

#endif
