#include "base/fatal.h"
#include "base/waiting.h"
#include "task/scheduler.h"

static gyre_scope *first_to_cancel(gyre_link *link) {
    for (; link; link = link->next) {
        gyre_scope *scope = container_of(link, gyre_scope, sibling);
        if (!scope->shielded && !scope->cancelled) return scope;
    }
    return NULL;
}

static void cancel_one(gyre_scope *scope) {
    scope->cancelled = true;
    gyre_timer_stop(&scope->timer);
    list_for_each (link, &scope->tasks) {
        struct gyre_task *task = container_of(link, struct gyre_task, link);
        if (task->wait) gyre__abort_wait(task);
    }
}

/* Walks the tree without recursion, as it may be as deep as there are tasks. */
void gyre_scope_cancel(gyre_scope *top) {
    if (top->cancelled || !top->open) return;
    for (gyre_scope *scope = top;;) {
        cancel_one(scope);
        gyre_scope *next = first_to_cancel(scope->scopes.first);
        for (; !next; scope = scope->parent) {
            if (scope == top) return;
            next = first_to_cancel(scope->sibling.next);
        }
        scope = next;
    }
}

/* Outer scopes learn of it as this one ends. */
int gyre__interrupted(gyre_scope *scope) {
    scope->interrupted |= scope->cancelled;
    return -ECANCELED;
}

bool gyre_scope_cancelled(const gyre_scope *scope) {
    return scope->cancelled;
}

void gyre_scope_fail(gyre_scope *scope, int error) {
    if (error >= 0) return;
    if (error == -ECANCELED && scope->cancelled)
        gyre__interrupted(scope);
    else if (!scope->error)
        scope->error = error;
    gyre_scope_cancel(scope);
}

void gyre__scope_take_error(gyre_scope *scope, const char *task_name, int error) {
    if (!scope->collecting || (error == -ECANCELED && scope->cancelled)) {
        gyre_scope_fail(scope, error);
    } else if (scope->on_error) {
        struct hidden_task hidden = hide_task();
        scope->on_error(scope->on_error_arg, task_name, error);
        reveal_task(hidden);
    }
}

void gyre_scope_collect(gyre_scope *scope, gyre_error_fn fn, void *arg) {
    scope->collecting = true;
    scope->on_error = fn;
    scope->on_error_arg = arg;
}

static void deadline_passed(void *arg) {
    gyre_scope *scope = arg;
    scope->timed_out = true;
    gyre_scope_cancel(scope);
}

void gyre_scope_set_deadline(gyre_scope *scope, int64_t deadline) {
    if (scope->cancelled || !scope->open) return;
    if (deadline != GYRE_NEVER && deadline <= gyre_now())
        deadline_passed(scope);
    else
        gyre_timer_start(&scope->timer, deadline, deadline_passed, scope);
}

static void move_task(struct gyre_task *task, gyre_scope *to) {
    list_remove(&task->scope->tasks, &task->link);
    list_append(&to->tasks, &task->link);
    task->scope = to;
}

static void begin(gyre_scope *scope, int64_t deadline, bool shielded) {
    struct gyre_task *task = this_task();
    gyre_scope *parent = task->scope;
    *scope = (gyre_scope){.open = true};
    scope->parent = parent;
    scope->shielded = shielded;
    scope->cancelled = parent->cancelled && !shielded;
    scope->owner = task;
    list_append(&parent->scopes, &scope->sibling);
    move_task(task, scope);
    if (deadline != GYRE_NEVER) gyre_scope_set_deadline(scope, deadline);
}

void gyre_scope_begin(gyre_scope *scope, int64_t deadline) {
    begin(scope, deadline, false);
}

void gyre_scope_begin_shielded(gyre_scope *scope, int64_t deadline) {
    begin(scope, deadline, true);
}

static inline void await_children(gyre_scope *scope) {
    while (scope->children) {
        gyre_wait wait;
        gyre_wait_init(&wait);
        scope->ending = &wait;
        gyre_park_named(&wait, keep_waiting, NULL, "gyre_scope_end");
        scope->ending = NULL;
    }
}

int gyre_scope_end(gyre_scope *scope) {
    struct gyre_task *task = this_task();
    if (task->scope != scope || scope->owner != task)
        gyre__fatal("task '", task->name, "' ended a scope that is not its innermost", NULL);
    await_children(scope);
    if (unlikely(!list_empty(&scope->unclaimed))) { /* those whom an error woke get to claim it */
        queue_push(&this_loop()->ready, &task->call);
        gyre__suspend(task);
        await_children(scope);
    }
    scope->open = false;
    if (!list_empty(&scope->unclaimed)) gyre__report_unclaimed(scope);
    gyre_timer_stop(&scope->timer);
    gyre_scope *parent = scope->parent;
    list_remove(&parent->scopes, &scope->sibling);
    move_task(task, parent);

    if (scope->interrupted && !scope->shielded) gyre__interrupted(parent);
    if (scope->error) return scope->error;
    if (parent->cancelled && !scope->shielded) return gyre__interrupted(parent);
    return scope->timed_out && scope->interrupted ? -ETIMEDOUT : 0;
}
