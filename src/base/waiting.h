/* Patterns of waiting, on the public calls alone. */
#ifndef GYRE_BASE_WAITING_H
#define GYRE_BASE_WAITING_H

#include <errno.h>
#include <gyre/park.h>
#include <gyre/task.h>

/* A cancel point for an object that others may free: unlike gyre_checkpoint, it never yields and
 * then lets the caller go on. A call that then succeeds at once ends with gyre_yield_if_due. */
static inline int refuse_if_cancelled(void) {
    return gyre_cancelled() ? gyre_checkpoint() : 0;
}

/* The end of such a call: its first try gave `result`. */
static inline int done_or_park(int result, gyre_waitlist *waiters, void *item) {
    if (result == -EAGAIN) return gyre_waitlist_park(waiters, item);
    gyre_yield_if_due();
    return result;
}

/* An abort hook for a wait that has to run its course. */
static inline gyre_abort keep_waiting(void *unused) {
    return GYRE_WAKE_LATER;
}

/* gyre_waitlist_park, deaf to cancellation. */
static inline int park_regardless(gyre_waitlist *waiters, void *item) {
    gyre_wait wait;
    gyre_waiter waiter;
    gyre_wait_init(&wait);
    gyre_waitlist_add(waiters, &waiter, &wait, item);
    return gyre_park(&wait, keep_waiting, NULL);
}

#endif
