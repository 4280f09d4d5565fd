/* Futures: a value or an error that comes later.
 *
 * A call that returns a future returns a reference, to be dropped with gyre_future_unref. Only
 * `then` and `always` take one over, so that they chain. Out of memory gives NULL, which every
 * call accepts as a future that failed with -ENOMEM. Hooks and destructors run as callbacks. */
#ifndef GYRE_FUTURE_H
#define GYRE_FUTURE_H

#include <gyre/park.h>
#include <gyre/task.h>

GYRE_BEGIN_DECLS

typedef struct gyre_future gyre_future;

/* A pending future, which its maker must settle. `on_cancel` runs at most once, to hurry that
 * along; without one, a cancel rejects the future with -ECANCELED. */
gyre_future *gyre_future_new(gyre_callback on_cancel, void *arg);

/* Settle a future; only the first counts, and returns true. `destroy`, if given, gets a value that
 * nobody takes. `error` is negative. */
bool gyre_future_resolve(gyre_future *future, void *value, gyre_callback destroy);
bool gyre_future_reject(gyre_future *future, int error);

/* Futures that are settled already. */
gyre_future *gyre_future_resolved(void *value, gyre_callback destroy);
gyre_future *gyre_future_rejected(int error);

/* Resolves with NULL at `deadline`. */
gyre_future *gyre_future_at(int64_t deadline);

/* Adds a reference, and returns `future`; drops one. The last frees the future, and destroys a
 * value that nobody took. */
gyre_future *gyre_future_ref(gyre_future *future);
void gyre_future_unref(gyre_future *future);

/* Asks whatever the future waits for to stop. It may still succeed. */
void gyre_future_cancel(gyre_future *future);

/* Whether it is settled, by success or by failure. */
bool gyre_future_done(const gyre_future *future);

/* 0 after success, the error after failure, -EINPROGRESS before either. */
int gyre_future_error(gyre_future *future);

/* The value, which stays the future's; NULL unless it succeeded. */
void *gyre_future_value(const gyre_future *future);

/* The value, which is now the caller's to destroy. Later calls get NULL. */
void *gyre_future_take(gyre_future *future);

/* Runs `fn` from the loop once the future is settled. Returns 0 or -ENOMEM. */
typedef void (*gyre_future_fn)(void *arg, gyre_future *done);
int gyre_future_on_done(gyre_future *future, gyre_future_fn fn, void *arg);

/* The list that is woken when the future is settled, for waits of your own; NULL once it is. Hold a
 * reference while you stand in it. */
gyre_waitlist *gyre_future_waitlist(gyre_future *future);

/* After `future` succeeds, calls `fn` with its borrowed value, and ends as the future that `fn`
 * returns does. An error skips `fn` and passes through. Chains may be of any length. */
typedef gyre_future *(*gyre_then_fn)(void *arg, void *value);
gyre_future *gyre_future_then(gyre_future *future, gyre_then_fn fn, void *arg);

/* The same after success or failure: to recover, or to clean up and return gyre_future_ref(done).
 * Out of memory, both cancel `future` and return NULL, and `fn` never runs. */
typedef gyre_future *(*gyre_always_fn)(void *arg, gyre_future *done);
gyre_future *gyre_future_always(gyre_future *future, gyre_always_fn fn, void *arg);

/* Resolves with NULL once all have succeeded; their values stay with them. The first error cancels
 * the rest, waits for them, and becomes the result. */
gyre_future *gyre_future_all(gyre_future *const *futures, size_t count);

/* Has the value of the first to succeed, once it has cancelled the others and waited for them.
 * If all fail it has the first error; if there are none, -EINVAL. */
gyre_future *gyre_future_any(gyre_future *const *futures, size_t count);

/* Parks until the future is settled and returns its error or 0. With `value`, takes the value.
 * Cancel point: a cancelled wait leaves the future as it was. */
int gyre_await(gyre_future *future, void **value);

/* Spawns a task and returns the future of its end. Cancelling the future cancels the task. Its
 * error goes to whoever asks the future for it; if nobody has by the time that the future is freed
 * or the scope ends, it goes to the scope. */
gyre_future *gyre_async_named(gyre_scope *scope, const char *name, gyre_task_fn fn, void *arg);

/* gyre_async(scope, fn, arg): the same, named after its function. */
#define gyre_async(scope, fn, ...) gyre_async_named(scope, #fn, fn, __VA_ARGS__)

/* The second half of gyre_async, for work that starts later than its future is made: calls `fn` in
 * the running task, and settles with it a pending future from gyre_future_new. */
void gyre_future_run(gyre_future *future, const char *name, gyre_task_fn fn, void *arg);

/* Sets the value that the running task's future gets if the task succeeds. Otherwise, or if the
 * task has no future, the value is destroyed. Returns 0, so: return gyre_result(page, free); */
int gyre_result(void *value, gyre_callback destroy);

GYRE_END_DECLS

#endif
