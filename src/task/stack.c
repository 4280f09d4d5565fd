#include "task/stack.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checkers.h"
#include "base/guard.h"
#include "base/util.h"

enum {
    STACKS_PER_SLAB = 64,
    /* Wide, for libraries built without stack-clash protection. It costs no memory. */
    GUARD_SIZE = 64 * 1024,
    /* Tops differ by cache lines, or every task's hottest frames would share one cache set. The
     * range leaves a parked task room within its first page. */
    STAGGER_STEP = 64,
    STAGGER_STEPS = 24,
    TRIMS_PER_CALL = 512,
};

struct slab {
    struct slab *next;
    char *memory;
};

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static size_t slab_size(const struct stack_pool *pool) {
    return STACKS_PER_SLAB * (pool->guard_size + pool->size);
}

int gyre__stacks_new(struct stack_pool **pool, size_t size, bool guard_by_advice) {
    struct stack_pool *self = gyre_alloc(sizeof *self);
    int err = self ? gyre__overflow_watch() : -ENOMEM;
    if (err) {
        gyre_free(self);
        return err;
    }
    size_t page_size = (size_t)getpagesize();
    *self = (struct stack_pool){
        .size = round_up(size, page_size),
        .guard_size = round_up(GUARD_SIZE, page_size),
        .page_size = page_size,
        .users = 1,
        .guard_by_advice = guard_by_advice,
    };
    *pool = self;
    return 0;
}

/* The free list always has room for every stack, so that giving one back cannot fail. */
static int add_slab(struct stack_pool *pool) {
    if ((pool->made & (pool->made - 1)) == 0) {
        size_t room = max_size(2 * pool->made, STACKS_PER_SLAB);
        char **larger = gyre_realloc(pool->free, room * sizeof *larger);
        if (!larger) return -ENOMEM;
        pool->free = larger;
    }
    struct slab *slab = gyre_alloc(sizeof *slab);
    if (!slab) return -ENOMEM;
    slab->memory = mmap(NULL, slab_size(pool), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (slab->memory == MAP_FAILED) {
        gyre_free(slab);
        return pool->guard_by_advice || !pool->made ? -ENOMEM : -GYRE_ESTACKS;
    }
    madvise(slab->memory, slab_size(pool), MADV_NOHUGEPAGE);
    slab->next = pool->slabs;
    pool->slabs = slab;
    pool->slots += STACKS_PER_SLAB;
    return 0;
}

int gyre__stacks_grow(struct stack_pool *pool) {
    int err = pool->made == pool->slots ? add_slab(pool) : 0;
    if (err) return err;
    char *guard =
        pool->slabs->memory + pool->made % STACKS_PER_SLAB * (pool->guard_size + pool->size);
    if ((err = gyre__guard(guard, pool->guard_size, pool->guard_by_advice))) return err;
    char *bottom = guard + pool->guard_size;
    (void)VALGRIND_STACK_REGISTER(bottom, bottom + pool->size);
    stack_give(pool, bottom + pool->size - pool->made++ % STAGGER_STEPS * STAGGER_STEP);
    return 0;
}

bool gyre__stacks_trim(struct stack_pool *pool) {
    size_t end = min_size(pool->least_free, pool->clean + TRIMS_PER_CALL);
    for (; pool->clean < end; pool->clean++)
        madvise(stack_bottom(pool, pool->free[pool->clean]), pool->size, MADV_DONTNEED);
    if (pool->clean < pool->least_free) return true;
    pool->least_free = pool->free_count;
    return false;
}

void gyre__stacks_release(struct stack_pool *pool) {
    if (!pool || --pool->users) return;
    for (struct slab *slab; (slab = pool->slabs);) {
        pool->slabs = slab->next;
        ASAN_UNPOISON_MEMORY_REGION(slab->memory, slab_size(pool));
        munmap(slab->memory, slab_size(pool));
        gyre_free(slab);
    }
    gyre_free(pool->free);
    gyre_free(pool);
    gyre__overflow_unwatch();
}
