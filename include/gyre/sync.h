/* Semaphores, mutexes, conditions, events and rate limits, for the tasks of one loop.
 *
 * They live in the caller's memory, which must outlast their waiters, and need no destroying. All
 * but the limiter are ready when zeroed. Their fields are private. Waiters are served in order, and
 * one that returns -ECANCELED has taken nothing. Calls that cannot park need no task. */
#ifndef GYRE_SYNC_H
#define GYRE_SYNC_H

#include <gyre/park.h>
#include <gyre/timer.h>

GYRE_BEGIN_DECLS

/* Counts permits. Zeroed, it has none. */
typedef struct gyre_semaphore {
    size_t permits;
    gyre_waitlist waiters;
} gyre_semaphore;

/* Gives it its first permits. No task may be waiting on it. */
void gyre_semaphore_init(gyre_semaphore *semaphore, size_t permits);

/* Takes a permit. Cancel point. The try form returns -EAGAIN instead of parking. */
int gyre_semaphore_acquire(gyre_semaphore *semaphore);
int gyre_semaphore_try_acquire(gyre_semaphore *semaphore);

/* Hands a permit to the oldest waiter, or else keeps it. */
void gyre_semaphore_release(gyre_semaphore *semaphore);

/* How many permits are free. */
size_t gyre_semaphore_permits(const gyre_semaphore *semaphore);

/* Needed only around code that parks: nothing else can interrupt a task. */
typedef struct gyre_mutex {
    uintptr_t owner;
    gyre_waitlist waiters;
} gyre_mutex;

/* Cancel point. Returns 0, or -EDEADLK if the task holds it already. The try form returns -EAGAIN
 * instead of parking. Both need a task. */
int gyre_mutex_lock(gyre_mutex *mutex);
int gyre_mutex_try_lock(gyre_mutex *mutex);

/* Returns 0, or -EPERM if the calling task does not hold it. */
int gyre_mutex_unlock(gyre_mutex *mutex);

/* A place to wait for a change. A signal that finds no waiter is lost. */
typedef struct gyre_condition {
    gyre_waitlist waiters;
} gyre_condition;

/* Unlocks `mutex`, which may be NULL, parks until signalled, and locks it again, even if cancelled.
 * Cancel point. Returns 0, -ECANCELED, or -EPERM if the task does not hold the mutex. */
int gyre_condition_wait(gyre_condition *condition, gyre_mutex *mutex);

/* Wake the oldest waiter; all of them. */
void gyre_condition_signal(gyre_condition *condition);
void gyre_condition_broadcast(gyre_condition *condition);

/* A flag that tasks can wait for. */
typedef struct gyre_event {
    bool set;
    gyre_waitlist waiters;
} gyre_event;

/* Parks until the event is set. Cancel point. */
int gyre_event_wait(gyre_event *event);

/* Setting it wakes every waiter, and it stays set until it is cleared. */
void gyre_event_set(gyre_event *event);
void gyre_event_clear(gyre_event *event);
bool gyre_event_is_set(const gyre_event *event);

/* A token bucket. */
typedef struct gyre_limiter {
    double per_second, burst, tokens;
    int64_t filled_at;
    gyre_waitlist waiters;
    gyre_timer timer;
} gyre_limiter;

/* It starts full, with `burst` tokens, and gains `per_second`.
 * Returns 0, or -EINVAL unless both are above 0. */
int gyre_limiter_init(gyre_limiter *limiter, double per_second, size_t burst);

/* Takes `tokens`, parking until there are so many. Cancel point. Returns 0, or -EINVAL for more
 * than the burst. The try form returns -EAGAIN instead of parking. */
int gyre_limiter_acquire(gyre_limiter *limiter, size_t tokens);
int gyre_limiter_try_acquire(gyre_limiter *limiter, size_t tokens);

GYRE_END_DECLS

#endif
