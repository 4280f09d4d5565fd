/* What the loop takes from its system: time and chance. */
#include <gyre/clock.h>

#include "base/random.h"
#include "loop/loop.h"

const gyre_system *gyre_system_current(void) {
    return gyre__loop ? gyre__loop->system : gyre_system_real();
}

int64_t gyre_now(void) {
    return gyre_system_current()->monotonic_time();
}

int64_t gyre_after(int64_t duration) {
    int64_t deadline;
    return __builtin_add_overflow(gyre_now(), duration, &deadline) ? GYRE_NEVER : deadline;
}

int64_t gyre_wall_time(void) {
    return gyre_system_current()->wall_time();
}

uint64_t gyre_random(void) {
    return next_random(&this_loop()->random_state);
}
