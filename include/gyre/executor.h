/* An executor runs jobs as tasks, in order, at most so many at once. A queued job holds no stack.
 * One task may run several in turn, so gyre_task_id does not tell jobs apart.
 * A completion service hands back the futures of an executor's jobs in the order that they end. */
#ifndef GYRE_EXECUTOR_H
#define GYRE_EXECUTOR_H

#include <gyre/future.h>

GYRE_BEGIN_DECLS

typedef struct gyre_executor gyre_executor;

/* Zero means the default. */
typedef struct gyre_executor_options {
    size_t workers; /* jobs at once: 1 */
    size_t queue;   /* jobs waiting, beyond which submitting parks: 65,536 */
    /* Gets the `arg` of each job that will never run, because it was refused, or was cancelled
     * before it started. It must not park. */
    gyre_callback discard;
} gyre_executor_options;

/* The jobs are children of `scope`: it waits for them all, and cancelling it cancels them. Submit
 * nothing after it has ended. Returns 0 or -ENOMEM. */
int gyre_executor_new(gyre_executor **executor, gyre_scope *scope,
                      const gyre_executor_options *options);

/* Queues `fn(arg)`, whose error goes to the scope. Cancel point; from a callback, a full queue
 * gives -EAGAIN. Returns 0, -ESHUTDOWN once it or its scope is cancelled or closed, or -ENOMEM. */
int gyre_execute_named(gyre_executor *executor, const char *name, gyre_task_fn fn, void *arg);

/* The same, returning a future as gyre_async does. A refusal is the future's error. */
gyre_future *gyre_submit_named(gyre_executor *executor, const char *name, gyre_task_fn fn,
                               void *arg);

/* gyre_execute(executor, fn, arg) and gyre_submit(executor, fn, arg) name the job after `fn`. */
#define gyre_execute(executor, fn, ...) gyre_execute_named(executor, #fn, fn, __VA_ARGS__)
#define gyre_submit(executor, fn, ...) gyre_submit_named(executor, #fn, fn, __VA_ARGS__)

/* Parks until no job is queued or running. Jobs may submit more meanwhile. Cancel point. */
int gyre_executor_join(gyre_executor *executor);

/* Refuses new jobs, discards the queued ones and cancels the running ones. */
void gyre_executor_cancel(gyre_executor *executor);

/* Refuses new jobs, parks until the rest have ended, and frees the executor. If the task is
 * cancelled it cancels them, still waits, and returns -ECANCELED. From a callback it returns at
 * once, and the jobs go on. Takes NULL. */
int gyre_executor_end(gyre_executor *executor);

/* Several services may share one executor, and so one limit. */
typedef struct gyre_completions gyre_completions;

/* `limit` is how many jobs may be submitted and not yet taken, beyond which submitting parks; 0
 * means 65,536. Returns 0 or -ENOMEM. */
int gyre_completions_new(gyre_completions **service, gyre_executor *executor, size_t limit);

/* As gyre_execute, but the job's future, and with it any error, comes out of take or poll.
 * Returns -EPIPE after gyre_completions_close. */
int gyre_completions_submit_named(gyre_completions *service, const char *name, gyre_task_fn fn,
                                  void *arg);
#define gyre_completions_submit(service, fn, ...)                                                  \
    gyre_completions_submit_named(service, #fn, fn, __VA_ARGS__)

/* Gives the future that ended first, for the caller to unref, parking until there is one. `arg`,
 * if given, gets that job's argument. Cancel
 * point. Returns 0, or -EPIPE once the service is closed and all have been taken.
 * Poll returns -EAGAIN instead of parking, and needs no task. */
int gyre_completions_take(gyre_completions *service, gyre_future **done, void **arg);
int gyre_completions_poll(gyre_completions *service, gyre_future **done, void **arg);

/* No more will be submitted. */
void gyre_completions_close(gyre_completions *service);

/* Cancels the jobs that have not ended and drops the results that nobody took. Tasks parked in take
 * wake with -EBADF. It may come before or after closing the executor. Takes NULL. */
void gyre_completions_free(gyre_completions *service);

GYRE_END_DECLS

#endif
