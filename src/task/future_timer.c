/* The future of a point in time. */
#include "task/future.h"
#include "task/scheduler.h"

/* Holds a reference to itself until it is settled. */
struct timed_future {
    gyre_future future;
    gyre_timer timer;
    gyre_link link; /* in the scheduler's list, so that freeing the loop settles it */
};

static void finish(struct timed_future *timed) {
    gyre_timer_stop(&timed->timer);
    list_remove(&gyre__scheduler.timed_futures, &timed->link);
    gyre_future_unref(&timed->future);
}

static void time_came(void *arg) {
    gyre_future_resolve(arg, NULL, NULL);
    finish(arg);
}

static void cancel_timer(gyre_future *future) {
    gyre_future_reject(future, -ECANCELED);
    finish((struct timed_future *)future);
}

gyre_future *gyre_future_at(int64_t deadline) {
    static const struct future_kind kind = {.cancel = cancel_timer};
    struct timed_future *timed = gyre__future_new(sizeof *timed, &kind);
    if (!timed) return NULL;
    list_append(&this_scheduler()->timed_futures, &timed->link);
    gyre_timer_start(&timed->timer, deadline, time_came, timed);
    return gyre_future_ref(&timed->future);
}

void gyre__cancel_timed_futures(void) {
    gyre_list *pending = &gyre__scheduler.timed_futures;
    list_for_each (link, pending) {
        cancel_timer(&container_of(link, struct timed_future, link)->future);
    }
}
