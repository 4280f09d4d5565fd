/* Starting, switching and ending tasks. A task that stops looks at the head of the run queue, and
 * if that is a task too, goes straight to it without passing through the loop. */
#include <gyre/memory.h>

#include "base/fatal.h"
#include "task/scheduler.h"

/* How far past the turn's budget a running task may go, so that each gets some work done. */
enum {
    OVERDRAFT = 64
};

void gyre__no_task(void) {
    gyre__fatal("a call that can park was made outside a task", NULL);
}

static inline struct gyre_task *next_ready_task(const struct scheduler *self) {
    gyre_call *call = self->loop->ready.first;
    if (!call || call->fn != self->direct || self->loop->budget <= 0) return NULL;
    return container_of(call, struct gyre_task, call);
}

static inline void make_current(struct scheduler *self, struct gyre_task *task) {
    queue_shift(&self->loop->ready);
    self->loop->budget--;
    self->current = task;
}

static void retire(struct scheduler *self, struct gyre_task *task, int result) {
    gyre_scope *scope = task->scope;
    list_remove(&scope->tasks, &task->link);
    if (unlikely(result < 0)) gyre__scope_take_error(scope, task->name, result);
    if (--scope->children == 0 && scope->ending) gyre_wake(scope->ending, 0);
    self->task_count--;
    self->spare_count++;
    task->call.next = self->spare_tasks;
    self->spare_tasks = &task->call;
}

/* A task that has yet to start takes over the stack of one that ends, with no switch at all. */
static void run_tasks(void) {
    context_entered();
    struct scheduler *self = &gyre__scheduler;
    struct gyre_task *task = self->current;
    char *stack = task->stack;
    for (;;) {
        gyre_scope *home = task->scope;
        task->stack = stack;
        int result = task->fn(task->arg);
        if (unlikely(task->scope != home))
            gyre__fatal("task '", task->name, "' returned with a scope still open", NULL);
        retire(self, task, result);
        if (unlikely(self->starved.first)) {
            self->current = task =
                container_of(queue_shift(&self->starved), struct gyre_task, call);
            continue;
        }
        if (!(task = next_ready_task(self))) break;
        make_current(self, task);
        if (task->stack) break;
    }
    self->current = task;
    self->previous = NULL;
    stack_give(self->stacks, stack);
    if (unlikely(!self->trim_timer.referrer)) gyre__stacks_used();
    context_exit(&self->dead_context, task ? &task->context : &self->loop_context,
                 task ? task->own.wait.result : 0);
}

static int ensure_free_stack(struct scheduler *self) {
    if (likely(self->stacks && self->stacks->free_count)) return 0;
    int err = gyre__scheduler_stacks(&self->stacks);
    return err ? err : gyre__stacks_grow(self->stacks);
}

static int give_stack(struct scheduler *self, struct gyre_task *task) {
    int err = ensure_free_stack(self);
    if (err) return err;
    task->stack = stack_take(self->stacks);
    context_init(&task->context, stack_bottom(self->stacks, task->stack), task->stack, run_tasks);
    return 0;
}

void gyre__resume_task(void *arg) {
    struct scheduler *self = &gyre__scheduler;
    struct gyre_task *task = arg;
    int err = task->stack ? 0 : give_stack(self, task);
    if (unlikely(err)) { /* it was accepted, so it runs when another ends */
        queue_push(&self->starved, &task->call);
        gyre__scope_take_error(task->scope, task->name, err);
        return;
    }
    self->current = task;
    self->previous = NULL;
    context_switch(&self->loop_context, &task->context, task->own.wait.result);
}

/* To the loop if there is no `next`. Every switch to a task carries the result of its own wait, in
 * case that is what it is in. */
static inline int switch_to(struct gyre_task *next, struct gyre_task *task, bool by_jump) {
    struct scheduler *self = &gyre__scheduler;
    self->previous = task;
    if (unlikely(!next)) {
        self->current = NULL;
        return context_switch(&task->context, &self->loop_context, 0);
    }
    make_current(self, next);
    int result = next->own.wait.result;
    if (unlikely(next == task)) return result;
    return by_jump ? context_jump(&task->context, &next->context, result)
                   : context_switch(&task->context, &next->context, result);
}

/* Apart, so that the usual switch needs no frame. */
NOINLINE static int switch_to_new(struct gyre_task *next, struct gyre_task *task, bool by_jump) {
    return switch_to(give_stack(&gyre__scheduler, next) == 0 ? next : NULL, task, by_jump);
}

static inline int suspend(struct scheduler *self, struct gyre_task *task, bool by_jump) {
    struct gyre_task *next = next_ready_task(self);
    if (unlikely(next && !next->stack)) return switch_to_new(next, task, by_jump);
    return switch_to(next, task, by_jump);
}

void gyre__suspend(struct gyre_task *task) {
    suspend(&gyre__scheduler, task, false);
}

int gyre__suspend_in_own_wait(struct gyre_task *task) {
    return suspend(&gyre__scheduler, task, true);
}

/* Sets what stays the same for all the tasks that will use the record. */
static struct gyre_task *new_record(void) {
    struct gyre_task *task = gyre_alloc(sizeof *task);
    if (!task) return NULL;
    task->call = (gyre_call){.fn = gyre__resume_task, .arg = task};
    task->own.wait = (gyre_wait){.call.arg = task};
    task->own.waiter = (gyre_waiter){0};
    return task;
}

static struct gyre_task *allocate_task(struct scheduler *self) {
    gyre_call *spare = self->spare_tasks;
    if (unlikely(!spare)) return new_record();
    self->spare_tasks = spare->next;
    self->spare_count--;
    return container_of(spare, struct gyre_task, call);
}

int gyre_spawn_named(gyre_scope *scope, const char *name, gyre_task_fn fn, void *arg) {
    struct scheduler *self = this_scheduler();
    if (unlikely(!name)) name = "unnamed";
    if (unlikely(!scope->open))
        gyre__fatal("task '", name, "' was spawned into a scope that is not open", NULL);
    int err = ensure_free_stack(self);
    struct gyre_task *task = err ? NULL : allocate_task(self);
    if (unlikely(!task)) {
        err = err ? err : -ENOMEM;
        gyre__scope_take_error(scope, name, err);
        return err;
    }
    task->stack = NULL;
    task->scope = scope;
    task->wait = NULL;
    task->fn = fn;
    task->arg = arg;
    task->name = name;
    task->id = ++self->last_id;
    task->result = NULL;
    list_append(&scope->tasks, &task->link);
    scope->children++;
    self->task_count++;
    queue_push(&self->loop->ready, &task->call);
    return 0;
}

const char *gyre_task_name(void) {
    return gyre__scheduler.current ? gyre__scheduler.current->name : NULL;
}

void gyre_invoke(gyre_callback fn, void *arg) {
    if (!fn) return;
    struct hidden_task hidden = hide_task();
    fn(arg);
    reveal_task(hidden);
}

uintptr_t gyre_task_id(void) {
    return gyre__scheduler.current ? gyre__scheduler.current->id : 0;
}

bool gyre_cancelled(void) {
    return gyre__scheduler.current && gyre__scheduler.current->scope->cancelled;
}

static inline void go_last(struct gyre_task *task) {
    queue_push(&gyre__scheduler.loop->ready, &task->call);
    suspend(&gyre__scheduler, task, false);
}

static inline int cancel_status(struct gyre_task *task) {
    return unlikely(task->scope->cancelled) ? gyre__interrupted(task->scope) : 0;
}

/* A cancelled task yields too, or one that ignored the error would stop the whole loop. */
int gyre_yield(void) {
    struct gyre_task *task = this_task();
    go_last(task);
    return cancel_status(task);
}

static inline bool turn_is_over(void) {
    return unlikely(--gyre__scheduler.loop->budget < -OVERDRAFT);
}

NOINLINE static void give_way(struct gyre_task *task) {
    go_last(task);
}

void gyre_yield_if_due(void) {
    struct gyre_task *task = this_task();
    if (turn_is_over()) give_way(task);
}

int gyre_checkpoint(void) {
    struct gyre_task *task = this_task();
    return turn_is_over() ? gyre_yield() : cancel_status(task);
}
