/* The scheduler's life on a loop, and gyre_run. */
#include "task/scheduler.h"

#include <gyre/memory.h>

enum {
    SPARE_TASKS_KEPT = 1024,
    TRIM_BATCH = 16384
};

THREAD_LOCAL struct scheduler gyre__scheduler;

#if WITH_ASAN
__thread struct context *gyre__context_left;
#elif defined(WITH_TSAN)
__thread void *gyre__fiber_ended;
#endif

static void free_spare_tasks(size_t count) {
    struct scheduler *self = &gyre__scheduler;
    for (; count; count--, self->spare_count--) {
        gyre_call *spare = self->spare_tasks;
        self->spare_tasks = spare->next;
        gyre_free(container_of(spare, struct gyre_task, call));
    }
}

/* Works in small steps, so that the end of a spike does not stall the loop. */
static void trim(void *unused) {
    struct scheduler *self = &gyre__scheduler;
    if (self->spare_count > SPARE_TASKS_KEPT)
        free_spare_tasks(min_size(self->spare_count - SPARE_TASKS_KEPT, TRIM_BATCH));
    if (gyre__stacks_trim(self->stacks) || self->spare_count > SPARE_TASKS_KEPT)
        gyre_timer_start(&self->trim_timer, gyre_after(GYRE_MSEC(1)), trim, NULL);
    else if (self->stacks->clean < self->stacks->free_count)
        gyre__stacks_used();
}

void gyre__stacks_used(void) {
    gyre_timer_start(&gyre__scheduler.trim_timer, gyre_after(GYRE_SEC(1)), trim, NULL);
}

static void end_tasks(gyre_loop *loop) {
    struct scheduler *self = &gyre__scheduler;
    gyre_scope_cancel(&self->root);
    do
        for (int status = 1; status > 0 && self->task_count;)
            status = gyre_loop_run_once(loop, GYRE_NEVER);
    while (self->task_count && gyre__cancel_shielded());

    gyre__cancel_timed_futures();
    gyre__report_unclaimed(&self->root);
    gyre_timer_stop(&self->trim_timer);
    gyre_timer_stop(&self->root.timer);
    free_spare_tasks(self->spare_count);
    /* A task whose abort hook promised a wake in vain keeps its stack: others may still point into
     * it. */
    if (!self->task_count) gyre__stacks_release(self->stacks);
    *self = (struct scheduler){0};
    loop->end_tasks = NULL;
    loop->cancel_tasks = NULL;
}

static void cancel_tasks(void) {
    gyre_scope_cancel(&gyre__scheduler.root);
}

void gyre__scheduler_start(void) {
    struct scheduler *self = &gyre__scheduler;
    gyre_loop *loop = self->loop = this_loop();
    self->direct = loop->observer ? NULL : gyre__resume_task;
    loop->end_tasks = end_tasks;
    loop->cancel_tasks = cancel_tasks;
    loop->resume_task = gyre__resume_task;
    self->root = (gyre_scope){.open = true, .collecting = true, .cancelled = loop->closing};
    gyre_timer_unref(&self->trim_timer);
}

int gyre__scheduler_stacks(struct stack_pool **pool) {
    struct scheduler *self = this_scheduler();
    bool by_advice = self->loop->features & GYRE_FEATURE_GUARD_ADVICE;
    int err = self->stacks ? 0 : gyre__stacks_new(&self->stacks, self->loop->stack_size, by_advice);
    *pool = self->stacks;
    return err;
}

gyre_scope *gyre_loop_scope(void) {
    return &this_scheduler()->root;
}

struct main_task {
    gyre_task_fn fn;
    void *arg;
    int result;
    bool done;
};

static int run_main_task(void *arg) {
    struct main_task *main_task = arg;
    main_task->result = main_task->fn(main_task->arg);
    main_task->done = true;
    return 0;
}

int gyre_run_with(const gyre_loop_options *options, gyre_task_fn fn, void *arg) {
    gyre_loop *loop;
    int err = gyre_loop_new(&loop, options);
    if (err) return err;
    struct main_task main_task = {.fn = fn, .arg = arg, .result = -ECANCELED};
    err = gyre_spawn_named(gyre_loop_scope(), "main", run_main_task, &main_task);
    if (!err) err = gyre_loop_run(loop);
    if (err == -EDEADLK || (!err && !main_task.done && !loop->was_stopped)) {
        gyre__note_deadlock();
        err = main_task.done && main_task.result < 0 ? main_task.result : -EDEADLK;
    }
    gyre_loop_free(loop);
    return err ? err : main_task.result;
}

int gyre_run(gyre_task_fn fn, void *arg) {
    return gyre_run_with(NULL, fn, arg);
}

/* Tells gyre-gdb.py where things are, so that it needs no debugging information. */
#define FIELD(type, field)                                                                         \
    { #type "." #field, offsetof(struct type, field) }

__attribute__((used)) const struct {
    const char *name;
    size_t offset;
} gyre__layout[] = {
    FIELD(scheduler, current),
    FIELD(scheduler, hidden),
    FIELD(scheduler, root),
    FIELD(gyre_scope, owner),
    FIELD(gyre_scope, sibling),
    FIELD(gyre_scope, scopes),
    FIELD(gyre_scope, tasks),
    FIELD(gyre_task, link),
    FIELD(gyre_task, id),
    FIELD(gyre_task, name),
    FIELD(gyre_task, stack),
    FIELD(gyre_task, wait),
    FIELD(gyre_task, waits_in),
#ifndef GYRE_UCONTEXT
    FIELD(gyre_task, context.sp),
#endif
    {NULL, 0},
};
