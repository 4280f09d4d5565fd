/* Tasks, and the thread's state for running them. */
#ifndef GYRE_TASK_SCHEDULER_H
#define GYRE_TASK_SCHEDULER_H

#include <gyre/future.h>
#include <gyre/park.h>

#include "loop/loop.h"
#include "task/context.h"
#include "task/stack.h"

struct gyre_task {
    gyre_call call; /* its place in the run queue */
    struct context context;
    char *stack;       /* NULL until it first runs */
    gyre_scope *scope; /* the innermost that it is in */
    gyre_wait *wait;   /* while it is parked */
    gyre_link link;    /* in scope->tasks */
    union {
        gyre_task_fn fn;     /* until it starts */
        gyre_abort_fn abort; /* with a `wait` that is not its own */
    };
    void *arg; /* of either; with its own wait, the waitlist */
    const char *waits_in;
    int64_t waits_since;
    const char *name;
    uintptr_t id;
    struct {
        gyre_wait wait;
        gyre_waiter waiter;
    } own;                      /* for gyre_waitlist_park, which then needs no frame */
    struct task_result *result; /* if it has a future */
};

struct scheduler {
    struct gyre_task *current;  /* NULL in a callback */
    struct gyre_task *previous; /* whose stack a switch may still be using */
    struct gyre_task *hidden;   /* that is running a hook */
    gyre_loop *loop;            /* NULL until the loop's first task or future */
    gyre_callback direct;       /* gyre__resume_task, or NULL to make every switch pass the loop */
    struct stack_pool *stacks;  /* NULL until one is needed */
    struct call_queue starved;  /* tasks that wait for a stack */
    gyre_call *spare_tasks;
    size_t spare_count;
    size_t task_count;
    uintptr_t last_id;
    gyre_timer trim_timer;
    gyre_scope root;
    gyre_list timed_futures;
    struct context loop_context, dead_context;
};

extern THREAD_LOCAL struct scheduler gyre__scheduler;

/* scheduler.c */
void gyre__scheduler_start(void);
void gyre__stacks_used(void);

/* The loop's pool, which it makes if need be. */
int gyre__scheduler_stacks(struct stack_pool **pool);

static inline struct scheduler *this_scheduler(void) {
    if (unlikely(gyre__scheduler.loop != this_loop())) gyre__scheduler_start();
    return &gyre__scheduler;
}

/* task.c */
_Noreturn void gyre__no_task(void) __attribute__((cold));

/* The function of every task's call in the run queue. */
void gyre__resume_task(void *arg);

/* Runs other things until the current task's call comes up in the run queue. */
void gyre__suspend(struct gyre_task *task);

/* The same for a tail call, returning task->own.wait.result. */
int gyre__suspend_in_own_wait(struct gyre_task *task);

static inline struct gyre_task *this_task(void) {
    if (unlikely(!gyre__scheduler.current)) gyre__no_task();
    return gyre__scheduler.current;
}

/* Hooks run in the middle of our own work, on whatever stack is at hand. Between these two calls
 * there is no current task, so they act as the callbacks that they are, and cannot park. */
struct hidden_task {
    struct gyre_task *current, *hidden;
};

static inline struct hidden_task hide_task(void) {
    struct scheduler *self = &gyre__scheduler;
    struct hidden_task hidden = {self->current, self->hidden};
    self->hidden = self->current ?: self->hidden;
    self->current = NULL;
    return hidden;
}

static inline void reveal_task(struct hidden_task hidden) {
    gyre__scheduler.current = hidden.current;
    gyre__scheduler.hidden = hidden.hidden;
}

/* park.c: passes a cancel on to a parked task. */
void gyre__abort_wait(struct gyre_task *task);

/* scope.c */

/* Notes that `scope`'s cancellation has cut work short, and returns -ECANCELED. */
int gyre__interrupted(gyre_scope *scope);
void gyre__scope_take_error(gyre_scope *scope, const char *task_name, int error);

/* promise.c: passes the errors that nobody asked for to the scope. */
void gyre__report_unclaimed(gyre_scope *scope);

/* inspect/deadlock.c: keeps the text for gyre_deadlock_dump. */
void gyre__note_deadlock(void);

/* Cancels every scope, for when nothing else could wake a task. Returns whether any was left. */
bool gyre__cancel_shielded(void);

/* future_timer.c */
void gyre__cancel_timed_futures(void);

/* generator.c: the name of the generator whose guard holds `address`, or NULL. */
const char *gyre__generator_guarding(const char *address);

#endif
