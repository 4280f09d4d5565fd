#include "task/future.h"

#include <gyre/memory.h>

#include "base/util.h"

struct done_callback {
    struct future_watch watch;
    gyre_future *future;
    gyre_future_fn fn;
    void *arg;
};

void *gyre__future_new(size_t size, const struct future_kind *kind) {
    gyre_future *future = gyre_alloc_zeroed(size);
    if (!future) return NULL;
    future->kind = kind;
    future->references = 1;
    return future;
}

static bool settle(gyre_future *future, int error) {
    if (gyre_future_done(future)) return false;
    future->done = true;
    future->error = error;
    gyre_waitlist_wake_all(&future->waiters, 0);
    return true;
}

bool gyre_future_resolve(gyre_future *future, void *value, gyre_callback destroy) {
    if (!settle(future, 0)) {
        gyre_invoke(destroy, value);
        return false;
    }
    future->value = value;
    future->destroy = destroy;
    return true;
}

bool gyre_future_reject(gyre_future *future, int error) {
    return settle(future, error < 0 ? error : -EINVAL);
}

/* It points at the value's first owner, not at `source`, so no chain of references builds up. */
void gyre__future_settle_as(gyre_future *future, gyre_future *source) {
    int error = gyre_future_error(source);
    if (settle(future, error) && !error) future->owner = gyre_future_ref(source->owner ?: source);
}

gyre_future *gyre_future_resolved(void *value, gyre_callback destroy) {
    gyre_future *future = gyre_future_new(NULL, NULL);
    gyre_future_resolve(future, value, destroy);
    return future;
}

gyre_future *gyre_future_rejected(int error) {
    gyre_future *future = gyre_future_new(NULL, NULL);
    gyre_future_reject(future, error);
    return future;
}

gyre_future *gyre_future_ref(gyre_future *future) {
    if (future) future->references++;
    return future;
}

void gyre_future_unref(gyre_future *future) {
    while (future && --future->references == 0) {
        gyre_future *owner = future->owner;
        if (future->kind->release) future->kind->release(future);
        gyre_invoke(future->destroy, future->value);
        gyre_free(future);
        future = owner;
    }
}

/* Cancelling one future cancels those that it waits for, to any depth. So a nested call only joins
 * the queue that the outermost one works through. */
void gyre_future_cancel(gyre_future *future) {
    static THREAD_LOCAL gyre_future *last;
    if (gyre_future_done(future) || future->cancel_requested) return;
    future->cancel_requested = true;
    gyre_future_ref(future);
    if (last) {
        last = last->next_to_cancel = future;
        return;
    }
    for (last = future; future;) {
        if (!future->done) future->kind->cancel(future);
        gyre_future *next = future->next_to_cancel;
        if (!next) last = NULL;
        gyre_future_unref(future);
        future = next;
    }
}

bool gyre_future_done(const gyre_future *future) {
    return !future || future->done;
}

int gyre_future_error(gyre_future *future) {
    if (!future) return -ENOMEM;
    if (!future->done) return -EINPROGRESS;
    future->error_claimed = true;
    return future->error;
}

void *gyre_future_value(const gyre_future *future) {
    return future ? (future->owner ?: future)->value : NULL;
}

void *gyre_future_take(gyre_future *future) {
    if (!future) return NULL;
    gyre_future *owner = future->owner ?: future;
    void *value = owner->value;
    owner->value = NULL;
    owner->destroy = NULL;
    return value;
}

gyre_waitlist *gyre_future_waitlist(gyre_future *future) {
    return gyre_future_done(future) ? NULL : &future->waiters;
}

void gyre__future_watch(gyre_future *future, struct future_watch *watch, gyre_callback fn,
                        void *arg) {
    gyre_wait_init_callback(&watch->wait, fn, arg);
    if (future) future->error_claimed = true;
    if (gyre_future_done(future))
        gyre_wake(&watch->wait, 0);
    else
        gyre_waitlist_add(&future->waiters, &watch->waiter, &watch->wait, NULL);
}

static void run_done_callback(void *arg) {
    struct done_callback *callback = arg;
    callback->fn(callback->arg, callback->future);
    gyre_future_unref(callback->future);
    gyre_free(callback);
}

int gyre_future_on_done(gyre_future *future, gyre_future_fn fn, void *arg) {
    struct done_callback *callback = gyre_alloc(sizeof *callback);
    if (!callback) return -ENOMEM;
    callback->future = gyre_future_ref(future);
    callback->fn = fn;
    callback->arg = arg;
    gyre__future_watch(future, &callback->watch, run_done_callback, callback);
    return 0;
}

int gyre_await(gyre_future *future, void **value) {
    gyre_future_ref(future);
    int err = gyre_checkpoint();
    if (!err && !gyre_future_done(future)) err = gyre_waitlist_park(&future->waiters, NULL);
    if (!err) err = gyre_future_error(future);
    if (value) *value = err ? NULL : gyre_future_take(future);
    gyre_future_unref(future);
    return err;
}
