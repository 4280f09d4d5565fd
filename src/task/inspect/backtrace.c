/* The compiler's unwinder reads a parked task's stack, and writes nothing to it. */
#include <unwind.h>

#include "task/inspect/inspect.h"

struct walk {
    struct backtrace *trace;
    size_t to_skip;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *frame, void *arg) {
    struct walk *self = arg;
    int interrupted = 0;
    uintptr_t next = _Unwind_GetIPInfo(frame, &interrupted);
    if (interrupted) self->trace->count = 0; /* a signal's handler is of no interest */
    if (self->to_skip)
        self->to_skip--;
    else if (next)
        self->trace->calls[self->trace->count++] = next - !interrupted;
    return self->trace->count < FRAMES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

/* Leaves out its own frame and its caller's. */
__attribute__((noinline)) static void walk_stack(void *trace) {
    _Unwind_Backtrace(add_frame, &(struct walk){trace, .to_skip = 2});
}

void gyre__backtrace(struct backtrace *trace, const struct gyre_task *task) {
    trace->count = 0;
    if (!task) walk_stack(trace);
#ifndef GYRE_UCONTEXT
    if (task) gyre__pose_as(task->context.sp, walk_stack, trace);
#endif
    __asm__ volatile(""); /* so that neither is a tail call */
}
