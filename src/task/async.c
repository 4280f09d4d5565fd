/* A task with a future. It runs in a scope of its own, so that it can be cancelled alone. */
#include "base/fatal.h"
#include "task/future.h"
#include "task/scheduler.h"

struct async {
    gyre_future future;
    const char *name;
    gyre_task_fn fn;
    void *arg;
    gyre_scope *own_scope; /* while it runs */
    void *result;
    gyre_callback destroy_result;
    gyre_scope *liable; /* gets the error unless someone asks for it; lists this in `unclaimed` */
    gyre_link link;
};

static void cancel_async(gyre_future *future) {
    struct async *async = (struct async *)future;
    if (async->own_scope) gyre_scope_cancel(async->own_scope);
}

static void report_if_unclaimed(gyre_future *future) {
    struct async *async = (struct async *)future;
    gyre_scope *scope = async->liable;
    if (!scope) return;
    async->liable = NULL;
    list_remove(&scope->unclaimed, &async->link);
    if (!future->error_claimed) gyre__scope_take_error(scope, async->name, future->error);
}

void gyre__report_unclaimed(gyre_scope *scope) {
    while (!list_empty(&scope->unclaimed))
        report_if_unclaimed(&container_of(scope->unclaimed.first, struct async, link)->future);
}

static void replace_result(struct async *async, void *value, gyre_callback destroy) {
    if (async->destroy_result) async->destroy_result(async->result);
    async->result = value;
    async->destroy_result = destroy;
}

static int run_async(void *arg) {
    struct async *async = arg;
    struct gyre_task *task = this_task();
    gyre_scope own_scope;
    gyre_scope_begin(&own_scope, GYRE_NEVER);
    if (async->future.cancel_requested) gyre_scope_cancel(&own_scope);
    async->own_scope = &own_scope;
    task->async = async;
    int result = async->fn(async->arg);
    if (task->scope != &own_scope)
        gyre__fatal("task '", task->name, "' returned with a scope still open", NULL);
    task->async = NULL;
    async->own_scope = NULL;
    bool was_cancelled = result == -ECANCELED && own_scope.cancelled;
    gyre_scope_end(&own_scope);

    if (result >= 0) {
        gyre_future_resolve(&async->future, async->result, async->destroy_result);
    } else {
        replace_result(async, NULL, NULL);
        /* Whoever waits for the future will have the error, if only after the scope has ended. */
        if (!was_cancelled && list_empty(&async->future.waiters.waiters)) {
            async->liable = task->scope;
            list_append(&task->scope->unclaimed, &async->link);
        }
        gyre_future_reject(&async->future, result);
    }
    gyre_future_unref(&async->future);
    return 0;
}

gyre_future *gyre_async_named(gyre_scope *scope, const char *name, gyre_task_fn fn, void *arg) {
    static const struct future_kind kind = {.cancel = cancel_async, .release = report_if_unclaimed};
    struct async *async = gyre__future_new(sizeof *async, &kind);
    if (!async) {
        gyre__scope_take_error(scope, name, -ENOMEM);
        return NULL;
    }
    async->name = name;
    async->fn = fn;
    async->arg = arg;
    int err = gyre_spawn_named(scope, name, run_async, async);
    if (err)
        gyre_future_reject(&async->future, err);
    else
        gyre_future_ref(&async->future);
    return &async->future;
}

int gyre_result(void *value, gyre_callback destroy) {
    struct async *async = this_task()->async;
    if (async)
        replace_result(async, value, destroy);
    else if (destroy)
        destroy(value);
    return 0;
}
