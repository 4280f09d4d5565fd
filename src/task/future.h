/* The part that every kind of future shares. A kind puts it first in a struct of its own. */
#ifndef GYRE_TASK_FUTURE_H
#define GYRE_TASK_FUTURE_H

#include <gyre/future.h>
#include <gyre/park.h>

struct future_kind {
    void (*cancel)(gyre_future *future);  /* at most once, while it is pending */
    void (*release)(gyre_future *future); /* just before it is freed; may be NULL */
};

struct gyre_future {
    const struct future_kind *kind;
    size_t references;
    gyre_waitlist waiters;
    int error; /* -EINPROGRESS is a possible error too, so see `done` */
    bool done, cancel_requested;
    bool error_claimed;
    void *value;
    gyre_callback destroy;
    gyre_future *owner; /* holds the value, if this one only passes it on */
    gyre_future *next_to_cancel;
};

/* A wait on a future from the loop. */
struct future_watch {
    gyre_wait wait;
    gyre_waiter waiter;
};

/* Returns `size` zeroed bytes that start with a pending future, or NULL. */
void *gyre__future_new(size_t size, const struct future_kind *kind);

/* Schedules `fn` for when `future`, which may be NULL, is settled. */
void gyre__future_watch(gyre_future *future, struct future_watch *watch, gyre_callback fn,
                        void *arg);

/* Settles `future` as `source` was, sharing its value. */
void gyre__future_settle_as(gyre_future *future, gyre_future *source);

#endif
