/* A generator is a context and no task. If it parks, the task that resumed it is saved and resumed
 * on the generator's stack, which the scheduler never needs to know. */
#include <gyre/generator.h>
#include <gyre/memory.h>

#include "base/fatal.h"
#include "base/guard.h"
#include "task/scheduler.h"

enum state {
    UNSTARTED,
    SUSPENDED,
    RUNNING,
    FINISHED
};

struct gyre_generator {
    struct context context, resumer;
    enum state state;
    int error;         /* that it ended with */
    void **value_goes; /* where the side that waits wants its value, or NULL */
    void *returned;
    gyre_scope *resumers_scope;
    gyre_generator_fn fn;
    void *arg;
    const char *name;
    struct stack_pool *pool;
    char *stack;
    gyre_link link; /* in `with_stacks` */
};

static THREAD_LOCAL gyre_list with_stacks;
static THREAD_LOCAL gyre_generator *starting;
static THREAD_LOCAL struct stack_pool *pool_without_loop;

const char *gyre__generator_guarding(const char *address) {
    list_for_each (link, &with_stacks) {
        const gyre_generator *each = container_of(link, gyre_generator, link);
        if (stack_guard_holds(each->pool, each->stack, address)) return each->name;
    }
    return NULL;
}

gyre_generator *gyre_generator_new_named(const char *name, gyre_generator_fn fn, void *arg) {
    gyre_generator *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return NULL;
    self->fn = fn;
    self->arg = arg;
    self->name = name ?: "unnamed";
    return self;
}

static gyre_scope *current_scope(void) {
    return gyre__scheduler.current ? gyre__scheduler.current->scope : NULL;
}

static void check_scope(const gyre_generator *self, const char *action) {
    if (unlikely(current_scope() != self->resumers_scope))
        gyre__fatal("generator '", self->name, action, " with a scope still open", NULL);
}

static int outcome(const gyre_generator *self, void **value) {
    if (value) *value = self && !self->error ? self->returned : NULL;
    return self ? self->error : -ENOMEM;
}

/* Nothing can take the stack between its return to the pool and the switch. */
static void run_generator(void) {
    context_entered();
    gyre_generator *self = starting;
    int result = self->fn(self, self->arg);
    check_scope(self, "' returned");
    self->error = result < 0 ? result : 0;
    self->state = FINISHED;
    list_remove(&with_stacks, &self->link);
    stack_give(self->pool, self->stack);
    context_exit(&self->context, &self->resumer, outcome(self, self->value_goes));
}

static int join_pool(gyre_generator *self) {
    if (!gyre__loop && !pool_without_loop) {
        int err =
            gyre__stacks_new(&pool_without_loop, DEFAULT_STACK_SIZE, gyre__guard_advice_works());
        self->pool = pool_without_loop;
        return err;
    }
    self->pool = pool_without_loop;
    int err = gyre__loop ? gyre__scheduler_stacks(&self->pool) : 0;
    if (!err) self->pool->users++;
    return err;
}

static void leave_pool(struct stack_pool *pool) {
    if (!pool) return;
    if (pool == pool_without_loop && pool->users == 1) pool_without_loop = NULL;
    if (pool == gyre__scheduler.stacks && !gyre_timer_running(&gyre__scheduler.trim_timer))
        gyre__stacks_used();
    gyre__stacks_release(pool);
}

static int take_stack(gyre_generator *self) {
    int err = join_pool(self);
    if (err || (!self->pool->free_count && (err = gyre__stacks_grow(self->pool)))) return err;
    self->stack = stack_take(self->pool);
    list_append(&with_stacks, &self->link);
    context_init(&self->context, stack_bottom(self->pool, self->stack), self->stack, run_generator);
    starting = self;
    return 0;
}

static inline void swap_value(gyre_generator *self, void *given, void **wanted) {
    if (self->value_goes) *self->value_goes = given;
    self->value_goes = wanted;
}

static inline int enter(gyre_generator *self, int error, void *sent, void **value) {
    swap_value(self, sent, value);
    self->resumers_scope = current_scope();
    self->state = RUNNING;
    return context_jump(&self->resumer, &self->context, error);
}

__attribute__((noinline)) static int resume_unsuspended(gyre_generator *self, int error,
                                                        void **value) {
    if (self && self->state == RUNNING) return -EBUSY;
    if (self && self->state == UNSTARTED) {
        if (!(self->error = error ?: take_stack(self))) return enter(self, 0, NULL, value);
        self->state = FINISHED;
    }
    return outcome(self, value);
}

static inline int resume(gyre_generator *self, int error, void *sent, void **value) {
    return likely(self && self->state == SUSPENDED) ? enter(self, error, sent, value)
                                                    : resume_unsuspended(self, error, value);
}

int gyre_generator_next(gyre_generator *generator, void **value) {
    return resume(generator, 0, NULL, value);
}

int gyre_generator_send(gyre_generator *generator, void *sent, void **value) {
    return resume(generator, 0, sent, value);
}

int gyre_generator_throw(gyre_generator *generator, int error, void **value) {
    return error < 0 ? resume(generator, error, NULL, value) : -EINVAL;
}

int gyre_generator_close(gyre_generator *generator) {
    if (!generator) return 0;
    if (generator->state == RUNNING) return -EBUSY;
    int result = 0;
    while (generator->state == SUSPENDED)
        result = gyre_generator_throw(generator, -ECANCELED, NULL);
    leave_pool(generator->pool);
    gyre_free(generator);
    return result == -ECANCELED ? 0 : result;
}

int gyre_generator_yield(gyre_generator *self, void *value, void **sent) {
    char *here = __builtin_frame_address(0);
    if (unlikely(self->state != RUNNING || here > self->stack ||
                 here < self->stack - self->pool->size))
        gyre__fatal("generator '", self->name, "' was made to yield from outside itself", NULL);
    check_scope(self, "' yielded");
    swap_value(self, value, sent);
    self->state = SUSPENDED;
    return context_jump(&self->context, &self->resumer, 1);
}

int gyre_generator_yield_from(gyre_generator *self, gyre_generator *inner, void **result) {
    void *value = NULL;
    int status = gyre_generator_next(inner, &value);
    while (status == 1) {
        int thrown = gyre_generator_yield(self, value, &value);
        status = resume(inner, thrown, value, &value);
    }
    if (result) *result = value;
    gyre_generator_close(inner);
    return status;
}

int gyre_generator_return(gyre_generator *self, void *value) {
    self->returned = value;
    return 0;
}
