#include "task/inspect/inspect.h"

gyre_counters gyre_loop_counters(void) {
    const gyre_loop *loop = gyre__loop ?: this_loop(); /* asking is no work to wake a host for */
    return (gyre_counters){
        .turns = loop->turns.count,
        .system_calls = loop->selector->system_calls,
        .tasks = gyre__scheduler.task_count,
        .spawned = gyre__scheduler.last_id,
        .busy = loop->turns.total,
        .lag = loop->turns.last,
        .max_lag = loop->turns.longest,
    };
}
