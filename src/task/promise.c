/* Futures that their maker settles, by hand or by running a function in a task. */
#include "base/fatal.h"
#include "task/future.h"
#include "task/scheduler.h"

struct promise {
    gyre_future future;
    union {
        struct { /* while it is pending */
            gyre_callback on_cancel;
            void *arg;
        };
        gyre_link link; /* once it has failed */
    };
    gyre_task_fn fn; /* of gyre_async, which shares `arg` */
    const char *name;
    gyre_scope *own_scope; /* while its function runs, so that it can be cancelled alone */
    gyre_scope *liable; /* gets the error unless someone asks for it; lists this in `unclaimed` */
};

struct task_result {
    void *value;
    gyre_callback destroy;
};

static void cancel_promise(gyre_future *future) {
    struct promise *promise = (struct promise *)future;
    if (promise->own_scope)
        gyre_scope_cancel(promise->own_scope);
    else if (promise->on_cancel)
        gyre_invoke(promise->on_cancel, promise->arg);
    else if (!promise->fn)
        gyre_future_reject(future, -ECANCELED);
}

static void report_if_unclaimed(gyre_future *future) {
    struct promise *promise = (struct promise *)future;
    gyre_scope *scope = promise->liable;
    if (!scope) return;
    promise->liable = NULL;
    list_remove(&scope->unclaimed, &promise->link);
    if (!future->error_claimed) gyre__scope_take_error(scope, promise->name, future->error);
}

void gyre__report_unclaimed(gyre_scope *scope) {
    while (!list_empty(&scope->unclaimed))
        report_if_unclaimed(&container_of(scope->unclaimed.first, struct promise, link)->future);
}

static const struct future_kind promise_kind = {cancel_promise, report_if_unclaimed};

gyre_future *gyre_future_new(gyre_callback on_cancel, void *arg) {
    struct promise *promise = gyre__future_new(sizeof *promise, &promise_kind);
    if (!promise) return NULL;
    promise->on_cancel = on_cancel;
    promise->arg = arg;
    return &promise->future;
}

static void replace_result(struct task_result *result, void *value, gyre_callback destroy) {
    struct task_result old = *result;
    *result = (struct task_result){value, destroy};
    gyre_invoke(old.destroy, old.value);
}

int gyre_result(void *value, gyre_callback destroy) {
    struct task_result *result = this_task()->result;
    if (result)
        replace_result(result, value, destroy);
    else
        gyre_invoke(destroy, value);
    return 0;
}

static void fail(struct promise *promise, int error, gyre_scope *liable) {
    if (liable && !promise->future.done) {
        promise->liable = liable;
        list_append(&liable->unclaimed, &promise->link);
    }
    gyre_future_reject(&promise->future, error);
}

/* Takes over a reference to the promise. Returns 0, so that a task can end in a call to it. */
static int fulfil(struct promise *promise, const char *name, gyre_task_fn fn, void *arg) {
    struct gyre_task *task = this_task();
    gyre_future *future = &promise->future;
    struct task_result result = {0}, *outer_result = task->result;
    const char *outer_name = task->name;
    gyre_scope own_scope;
    gyre_scope_begin(&own_scope, GYRE_NEVER);
    if (future->cancel_requested) gyre_scope_cancel(&own_scope);
    promise->own_scope = &own_scope;
    task->name = promise->name = name ?: outer_name;
    task->result = &result;

    int status = fn(arg);
    if (task->scope != &own_scope)
        gyre__fatal("task '", task->name, "' returned with a scope still open", NULL);
    task->result = outer_result;
    task->name = outer_name;
    promise->own_scope = NULL;
    bool was_cancelled = status == -ECANCELED && own_scope.cancelled;
    gyre_scope_end(&own_scope);

    if (status >= 0) {
        gyre_future_resolve(future, result.value, result.destroy);
    } else {
        fail(promise, status, was_cancelled ? NULL : task->scope);
        replace_result(&result, NULL, NULL);
    }
    gyre_future_unref(future);
    return 0;
}

void gyre_future_run(gyre_future *future, const char *name, gyre_task_fn fn, void *arg) {
    if (!future || future->kind != &promise_kind || ((struct promise *)future)->fn)
        gyre__fatal("gyre_future_run needs a future from gyre_future_new", NULL);
    fulfil((struct promise *)gyre_future_ref(future), name, fn, arg);
}

static int run_async(void *arg) {
    struct promise *promise = arg;
    return fulfil(promise, NULL, promise->fn, promise->arg);
}

gyre_future *gyre_async_named(gyre_scope *scope, const char *name, gyre_task_fn fn, void *arg) {
    gyre_future *future = gyre_future_new(NULL, arg);
    if (!future) {
        gyre__scope_take_error(scope, name, -ENOMEM);
        return NULL;
    }
    ((struct promise *)future)->fn = fn;
    int err = gyre_spawn_named(scope, name, run_async, future);
    if (err)
        gyre_future_reject(future, err);
    else
        gyre_future_ref(future);
    return future;
}
