/* A turn in which every task comes back to the loop when it stops, for a simulated loop and for one
 * that is to be cancelled at some step. A spent budget is what keeps tasks from going straight to
 * one another, so the scheduler knows nothing of this. */
#include <limits.h>

#include "loop/loop.h"
#include "selector/sim/sim.h"

#define STEP_TIME GYRE_USEC(1)

static void pass_place(gyre_loop *loop) {
    if (loop->fault == GYRE_FAULT_CANCEL && loop->cancel_tasks &&
        gyre__fault_due(GYRE_FAULT_CANCEL))
        loop->cancel_tasks();
}

static bool shuffles(const gyre_loop *loop) {
    return loop->simulated && gyre__sim_chance(gyre__sim->conditions.shuffle);
}

/* Only a task gives way, as callbacks may rely on their order; and only to a few, so that a chance
 * of 1 still gets somewhere. */
static gyre_call *next_call(gyre_loop *loop) {
    gyre_call *call = queue_shift(&loop->ready);
    if (call->fn != loop->resume_task || !shuffles(loop)) return call;
    for (uint64_t turns = gyre__sim_any_scale(8); turns && call->fn == loop->resume_task; turns--) {
        queue_push(&loop->ready, call);
        call = queue_shift(&loop->ready);
    }
    return call;
}

/* Returns how much of the turn's budget it took. */
static int step(gyre_loop *loop) {
    pass_place(loop);
    gyre_call *call = next_call(loop);
    /* Freeing the loop has given up on this task: it was shielded, and waited on a socket. */
    if (call->fn == loop->resume_task && !loop->end_tasks) return 1;
    int budget = loop->budget = shuffles(loop) ? INT_MIN / 2 : 0;
    if (loop->simulated) gyre__sim_spend(STEP_TIME);
    loop_call(loop, call->fn, call->arg);
    return shuffles(loop) ? TURN_BUDGET : 1 + budget - loop->budget;
}

void gyre__run_stepwise(gyre_loop *loop) {
    int left = TURN_BUDGET;
    do {
        while (left > 0 && loop->ready.first)
            left -= step(loop);
        if (loop->before_poll.first) pass_place(loop);
        loop_flush(loop);
    } while (left > 0 && loop->ready.first);
    pass_place(loop);
}
