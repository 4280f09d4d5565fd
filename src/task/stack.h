/* A pool of guarded stacks. A stack is known by its top. */
#ifndef GYRE_TASK_STACK_H
#define GYRE_TASK_STACK_H

#include <gyre/base.h>

struct stack_pool {
    char **free; /* the most recently used last */
    size_t free_count;
    size_t least_free;  /* since the last trim */
    size_t clean;       /* free[0] up to here hold no memory */
    size_t made, slots; /* stacks so far, and room for them in the slabs */
    size_t size, guard_size, page_size;
    size_t users;
    bool guard_by_advice;
    struct slab *slabs; /* the newest first */
};

/* The pool starts with one user. While a thread has a pool, it reports overflows. */
int gyre__stacks_new(struct stack_pool **pool, size_t size, bool guard_by_advice);

/* Adds one free stack. Returns 0, -ENOMEM or -GYRE_ESTACKS. */
int gyre__stacks_grow(struct stack_pool *pool);

/* Gives back the memory of some stacks that have lain unused since the last call.
 * Returns whether more of them await it. */
bool gyre__stacks_trim(struct stack_pool *pool);

/* The last user frees it. Takes NULL. */
void gyre__stacks_release(struct stack_pool *pool);

/* overflow.c: these count, per thread. */
int gyre__overflow_watch(void);
void gyre__overflow_unwatch(void);

/* Only with free_count above 0. */
static inline char *stack_take(struct stack_pool *pool) {
    if (--pool->free_count < pool->least_free) pool->least_free = pool->free_count;
    if (pool->free_count < pool->clean) pool->clean = pool->free_count;
    return pool->free[pool->free_count];
}

static inline void stack_give(struct stack_pool *pool, char *top) {
    pool->free[pool->free_count++] = top;
}

/* The lowest usable byte; the guard lies just under it. */
static inline char *stack_bottom(const struct stack_pool *pool, char *top) {
    return top + (-(uintptr_t)top & (pool->page_size - 1)) - pool->size;
}

static inline bool stack_guard_holds(const struct stack_pool *pool, char *top,
                                     const char *address) {
    const char *bottom = stack_bottom(pool, top);
    return address < bottom && address >= bottom - pool->guard_size;
}

#endif
