/* One-shot timers in the caller's memory. Starting, moving and stopping take constant time. */
#ifndef GYRE_TIMER_H
#define GYRE_TIMER_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Zeroed, it is a stopped timer. The fields are private. */
typedef struct gyre_timer {
    int64_t deadline;
    uint32_t order;
    uint16_t slot;
    bool unreferenced;
    gyre_callback fn;
    void *arg;
    struct gyre_timer *next, **referrer;
} gyre_timer;

/* Runs `fn` once `deadline` has passed, never earlier. A running timer is moved; to repeat, start
 * it again from `fn`. Timers fire in order of deadline, then of starting. GYRE_NEVER stops it. */
void gyre_timer_start(gyre_timer *timer, int64_t deadline, gyre_callback fn, void *arg);

/* The timer will not fire, and its memory is the caller's again. */
void gyre_timer_stop(gyre_timer *timer);

/* Whether it has been started, and has neither fired nor been stopped. */
bool gyre_timer_running(const gyre_timer *timer);

/* From now on this timer does not keep the loop running. */
void gyre_timer_unref(gyre_timer *timer);

GYRE_END_DECLS

#endif
