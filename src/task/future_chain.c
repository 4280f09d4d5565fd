/* then and always. Each link runs from the run queue, so a chain uses no stack. */
#include "task/future.h"

/* Holds a reference to itself until it is settled. */
struct chain_link {
    gyre_future future;
    gyre_future *awaited; /* the source, then what the continuation returned */
    struct future_watch watch;
    gyre_then_fn then;
    gyre_always_fn always;
    void *arg;
};

static void cancel_link(gyre_future *future) {
    gyre_future_cancel(((struct chain_link *)future)->awaited);
}

static void finish_link(void *arg) {
    struct chain_link *link = arg;
    gyre__future_settle_as(&link->future, link->awaited);
    gyre_future_unref(link->awaited);
    gyre_future_unref(&link->future);
}

static void source_settled(void *arg) {
    struct chain_link *link = arg;
    gyre_future *source = link->awaited;
    if (link->always || !gyre_future_error(source)) {
        link->awaited = link->always ? link->always(link->arg, source)
                                     : link->then(link->arg, gyre_future_value(source));
        gyre_future_unref(source);
        if (link->future.cancel_requested) gyre_future_cancel(link->awaited);
    }
    if (gyre_future_done(link->awaited))
        finish_link(link);
    else
        gyre__future_watch(link->awaited, &link->watch, finish_link, link);
}

static gyre_future *chain(gyre_future *source, gyre_then_fn then, gyre_always_fn always,
                          void *arg) {
    static const struct future_kind kind = {.cancel = cancel_link};
    struct chain_link *link = gyre__future_new(sizeof *link, &kind);
    if (!link) {
        gyre_future_cancel(source);
        gyre_future_unref(source);
        return NULL;
    }
    link->awaited = source;
    link->then = then;
    link->always = always;
    link->arg = arg;
    gyre__future_watch(source, &link->watch, source_settled, link);
    return gyre_future_ref(&link->future);
}

gyre_future *gyre_future_then(gyre_future *future, gyre_then_fn fn, void *arg) {
    return chain(future, fn, NULL, arg);
}

gyre_future *gyre_future_always(gyre_future *future, gyre_always_fn fn, void *arg) {
    return chain(future, NULL, fn, arg);
}
