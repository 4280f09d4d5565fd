/* Tasks: functions on stacks of their own, which read like blocking code.
 *
 * A call marked "cancel point" may park the task. It needs a task, and in a cancelled scope it
 * returns -ECANCELED having done nothing. */
#ifndef GYRE_TASK_H
#define GYRE_TASK_H

#include <gyre/loop.h>
#include <gyre/offload.h>
#include <gyre/scope.h>
#include <gyre/watcher.h>

GYRE_BEGIN_DECLS

/* Returns an error, or anything else for success. */
typedef int (*gyre_task_fn)(void *arg);

/* Creates a loop, runs `fn` as a task until nothing referenced remains, and frees the loop.
 * Returns what `fn` did, an error of gyre_loop_new, or -EDEADLK if nothing could have woken it;
 * gyre_deadlock_dump then shows what each task was waiting for. A success is -EDEADLK too if `fn`
 * leaves a task to sleep for ever. */
int gyre_run(gyre_task_fn fn, void *arg);
int gyre_run_with(const gyre_loop_options *options, gyre_task_fn fn, void *arg);

/* Starts `fn(arg)` as a child of `scope`, after the tasks that are ready now. A task that was
 * accepted always runs, even if cancelled first, so it can own `arg`. Returns 0, or -ENOMEM or
 * -GYRE_ESTACKS, which also fail the scope. `name` must outlive the task. */
int gyre_spawn_named(gyre_scope *scope, const char *name, gyre_task_fn fn, void *arg);

/* gyre_spawn(scope, fn, arg): the same, named after its function. */
#define gyre_spawn(scope, fn, ...) gyre_spawn_named(scope, #fn, fn, __VA_ARGS__)

/* Calls `fn`, if given, at once but as a callback: it cannot park, and a gyre_close in it returns
 * at once. Gyre runs every hook this way: on_cancel, abort and error hooks, and destructors of
 * values. */
void gyre_invoke(gyre_callback fn, void *arg);

/* The running task's name, or NULL in a callback. */
const char *gyre_task_name(void);

/* A number that no other task of the loop has or had. 0 in a callback. */
uintptr_t gyre_task_id(void);

/* Whether the running task's scope is cancelled; false in a callback. A task that gives up work
 * because of it should return what gyre_checkpoint does, so that its scope knows. */
bool gyre_cancelled(void);

/* Lets every other ready task run. Cancel point. */
int gyre_yield(void);

/* Yields only if the task has had a long turn. Cancel point. */
int gyre_checkpoint(void);

/* The same, but no cancel point: for the end of a call that has succeeded without parking. */
void gyre_yield_if_due(void);

/* Cancel points. They return 0 or -ECANCELED. A sleep until GYRE_NEVER keeps the loop running while
 * any timer, operation, signal watcher or other thread is left, and after that is a deadlock. */
int gyre_sleep(int64_t duration);
int gyre_sleep_until(int64_t deadline);

/* Parks until `fd` is ready, as a watcher would see it. Cancel point.
 * Returns the events that are ready, or an error of gyre_watcher_start. */
int gyre_wait_ready(int fd, unsigned events);

/* Runs `work` on the offload pool and returns its result. Cancel point, until the work starts. */
int gyre_blocking(gyre_work_fn work, void *arg);

GYRE_END_DECLS

#endif
