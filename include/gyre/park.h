/* Park and wake, from which every blocking call is made. Use them to make your own. Here
 * `on_reply` ends in gyre_wake, and `wait_on` is the abort hook:
 *
 *     gyre_wait wait;
 *     gyre_wait_init(&wait);
 *     if (redisAsyncCommand(context, on_reply, &wait, "INCR counter") != REDIS_OK) return -ENOMEM;
 *     return gyre_park(&wait, wait_on, NULL);
 */
#ifndef GYRE_PARK_H
#define GYRE_PARK_H

#include <gyre/loop.h>

GYRE_BEGIN_DECLS

/* One suspension of a task or a callback. It is woken once. */
typedef struct gyre_wait {
    int result; /* what the waker gave */
    bool woken;
    union {
        struct gyre_waiter *winner;  /* once woken: the waiter through which, if any */
        struct gyre_waiter *waiters; /* this and the rest are private */
    };
    gyre_call call;
} gyre_wait;

/* An abort hook's answer. */
typedef enum gyre_abort {
    GYRE_ABORTED,    /* nothing refers to the wait now: wake it with -ECANCELED */
    GYRE_WAKE_LATER, /* the kernel or a thread still has the task's memory: a gyre_wake follows */
} gyre_abort;

/* Called at most once, when a parked task is cancelled. It must not park. */
typedef gyre_abort (*gyre_abort_fn)(void *arg);

/* Prepares a wait for gyre_park. */
void gyre_wait_init(gyre_wait *wait);

/* Prepares a wait that needs no stack: waking it schedules `fn`. */
void gyre_wait_init_callback(gyre_wait *wait, gyre_callback fn, void *arg);

/* Parks the task until `wait` is woken, and returns the waker's result. If the task is or becomes
 * cancelled, `abort` decides; NULL means GYRE_ABORTED. Returns at once if woken already.
 * A dump says that the task waits in `name`, which is a string constant. */
int gyre_park_named(gyre_wait *wait, gyre_abort_fn abort, void *arg, const char *name);

/* The same, named after the calling function. */
#define gyre_park(wait, abort, arg) gyre_park_named(wait, abort, arg, __func__)

/* Makes the task or callback ready, and takes its waiters out of their lists. It runs later, never
 * inside this call. Returns false, and does nothing, if the wait was woken before. */
bool gyre_wake(gyre_wait *wait, int result);

/* Waits in order of arrival. Zeroed, it is empty. */
typedef struct gyre_waitlist {
    gyre_link ring;
} gyre_waitlist;

/* A wait's place in one list. A wait may stand in several; the first to wake it wins. */
typedef struct gyre_waiter {
    void *item; /* where the waker finds or puts what is handed over; the rest is private */
    gyre_link link;
    gyre_wait *wait;
    struct gyre_waiter *sibling;
} gyre_waiter;

/* Puts `wait` at the back of the list, if not yet woken. `waiter` is in use until it is. */
void gyre_waitlist_add(gyre_waitlist *list, gyre_waiter *waiter, gyre_wait *wait, void *item);

/* The oldest waiter, or NULL. */
gyre_waiter *gyre_waitlist_first(const gyre_waitlist *list);

/* Wakes the oldest waiter and returns it, or NULL if there is none. Hand its item over before
 * parking or returning to the loop. */
gyre_waiter *gyre_waitlist_wake(gyre_waitlist *list, int result);

/* Wakes every waiter, the oldest first. */
void gyre_waitlist_wake_all(gyre_waitlist *list, int result);

/* Parks the task in one list. Cancel point. Returns the waker's result. */
int gyre_waitlist_park_named(gyre_waitlist *list, void *item, const char *name);
#define gyre_waitlist_park(list, item) gyre_waitlist_park_named(list, item, __func__)

GYRE_END_DECLS

#endif
