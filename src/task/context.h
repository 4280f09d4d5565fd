/* A context is a place to resume on a stack. It knows nothing of tasks or scheduling. */
#ifndef GYRE_TASK_CONTEXT_H
#define GYRE_TASK_CONTEXT_H

#include <gyre/base.h>
#include <string.h>

#include "base/checkers.h"

#ifdef GYRE_UCONTEXT
#include <signal.h>
#include <ucontext.h>
#endif

struct context {
#ifdef GYRE_UCONTEXT
    ucontext_t registers;
    int result;
#else
    void *sp;
#endif
#if WITH_ASAN
    const void *bottom;
    size_t size;
#elif defined(WITH_TSAN)
    void *fiber;
#endif
};

#ifdef GYRE_UCONTEXT

static inline void registers_init(struct context *context, char *bottom, char *top,
                                  void (*entry)(void)) {
    getcontext(&context->registers);
    context->registers.uc_stack = (stack_t){.ss_sp = bottom, .ss_size = (size_t)(top - bottom)};
    context->registers.uc_link = NULL;
    makecontext(&context->registers, entry, 0);
}

static inline int registers_switch(struct context *from, struct context *to, int result,
                                   bool jump) {
    /* The signal mask belongs to the thread, not to whichever context saved it. */
    pthread_sigmask(SIG_SETMASK, NULL, &to->registers.uc_sigmask);
    to->result = result;
    swapcontext(&from->registers, &to->registers);
    return from->result;
}

#else

int gyre__switch(void **save_sp, void *load_sp, int result);
int gyre__jump(void **save_sp, void *load_sp, int result);
void gyre__start(void);
void gyre__pose_as(void *saved_sp, gyre_callback fn, void *arg);

/* The words that gyre__switch pops: the first holds the entry, the last is the return address,
 * and the one before it is the frame pointer. */
#ifdef __x86_64__
enum {
    FRAME_WORDS = 7
};
#else
enum {
    FRAME_WORDS = 20
};
#endif

static inline void registers_init(struct context *context, char *bottom, char *top,
                                  void (*entry)(void)) {
    uintptr_t *frame = (uintptr_t *)top - 2 - FRAME_WORDS;
    memset(frame, 0, (FRAME_WORDS + 2) * sizeof *frame);
    frame[0] = (uintptr_t)entry;
    frame[FRAME_WORDS - 1] = (uintptr_t)gyre__start;
    context->sp = frame;
}

static inline __attribute__((always_inline)) int
registers_switch(struct context *from, struct context *to, int result, bool jump) {
    return (jump ? gyre__jump : gyre__switch)(&from->sp, to->sp, result);
}

#endif

/* Where a context that is not running stopped; NULL if that is not known. */
static inline const char *context_sp(const struct context *context) {
#ifdef GYRE_UCONTEXT
    return NULL;
#else
    return context->sp;
#endif
}

/* `entry` begins with context_entered and ends with context_exit. `top` is 16-byte aligned. */
static inline void context_init(struct context *context, char *bottom, char *top,
                                void (*entry)(void)) {
#if WITH_ASAN
    ASAN_UNPOISON_MEMORY_REGION(bottom, (size_t)(top - bottom));
    context->bottom = bottom;
    context->size = (size_t)(top - bottom);
#elif defined(WITH_TSAN)
    context->fiber = __tsan_create_fiber(0);
#endif
    registers_init(context, bottom, top, entry);
}

#if WITH_ASAN

/* ASan tells a stack's bounds only on leaving it, which is how the thread's own are learnt. */
extern __thread struct context *gyre__context_left;

static inline void sanitizer_leave(struct context *from, struct context *to, void **fake_stack) {
    gyre__context_left = from;
    __sanitizer_start_switch_fiber(fake_stack, to->bottom, to->size);
}

static inline void sanitizer_arrive(void *fake_stack) {
    struct context ignored, *left = gyre__context_left ?: &ignored;
    __sanitizer_finish_switch_fiber(fake_stack, &left->bottom, &left->size);
}

#elif defined(WITH_TSAN)

/* TSan's record of a context that has ended, which only the next context can destroy. */
extern __thread void *gyre__fiber_ended;

/* A call of its own would be entered on one fiber and left on another. */
static inline __attribute__((always_inline)) void
sanitizer_leave(struct context *from, struct context *to, void **fake_stack) {
    *(from ? &from->fiber : &gyre__fiber_ended) = __tsan_get_current_fiber();
    __tsan_switch_to_fiber(to->fiber, 0);
}

static inline void sanitizer_arrive(void *fake_stack) {
    if (gyre__fiber_ended) __tsan_destroy_fiber(gyre__fiber_ended);
    gyre__fiber_ended = NULL;
}

#else

static inline void sanitizer_leave(struct context *from, struct context *to, void **fake_stack) {
}

static inline void sanitizer_arrive(void *fake_stack) {
}

#endif

static inline void context_entered(void) {
    sanitizer_arrive(NULL);
}

static inline int context_pass(struct context *from, struct context *to, int result, bool jump) {
    void *fake_stack = NULL;
    sanitizer_leave(from, to, &fake_stack);
    result = registers_switch(from, to, result, jump);
    sanitizer_arrive(fake_stack);
    return result;
}

/* For contexts that stop in the same chain of calls, as tasks do: the processor then predicts the
 * returns on the other side. */
static inline int context_switch(struct context *from, struct context *to, int result) {
    return context_pass(from, to, result, false);
}

/* For contexts that stop in different calls, where every return would be mispredicted. Make it a
 * tail call: the other side's then returns `result` to its caller by a jump. */
static inline int context_jump(struct context *from, struct context *to, int result) {
    return context_pass(from, to, result, true);
}

/* Leaves the running context for good. `scratch` takes its registers, and is not on its stack. */
static inline void context_exit(struct context *scratch, struct context *to, int result) {
    sanitizer_leave(NULL, to, NULL);
    registers_switch(scratch, to, result, false);
}

#endif
