/* Patterns of waiting, on the public calls alone. */
#ifndef GYRE_BASE_WAITING_H
#define GYRE_BASE_WAITING_H

#include <errno.h>
#include <gyre/park.h>
#include <gyre/task.h>

#include "base/util.h"

/* A cancel point for an object that others may free: unlike gyre_checkpoint, it never yields and
 * then lets the caller go on. A call that then succeeds at once ends with gyre_yield_if_due. */
static inline int refuse_if_cancelled(void) {
    if (likely(!gyre_cancelled())) return 0;
    gyre_checkpoint();
    return -ECANCELED;
}

/* The end of such a call: its first try gave `result`. */
#define done_or_park(...) done_or_park_named(__VA_ARGS__, __func__)
static inline int done_or_park_named(int result, gyre_waitlist *waiters, void *item,
                                     const char *name) {
    if (result == -EAGAIN) return gyre_waitlist_park_named(waiters, item, name);
    gyre_yield_if_due();
    return result;
}

/* Callbacks whose argument is a gyre_wait. */
static inline void wake_up(void *wait) {
    gyre_wake(wait, 0);
}

static inline void wake_timed_out(void *wait) {
    gyre_wake(wait, -ETIMEDOUT);
}

/* An abort hook for a wait that has to run its course. */
static inline gyre_abort keep_waiting(void *unused) {
    return GYRE_WAKE_LATER;
}

/* gyre_waitlist_park, deaf to cancellation. */
#define park_regardless(...) park_regardless_named(__VA_ARGS__, __func__)
static inline int park_regardless_named(gyre_waitlist *waiters, void *item, const char *name) {
    gyre_wait wait;
    gyre_waiter waiter;
    gyre_wait_init(&wait);
    gyre_waitlist_add(waiters, &waiter, &wait, item);
    return gyre_park_named(&wait, keep_waiting, NULL, name);
}

#endif
