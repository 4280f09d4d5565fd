/* The timer work on libev. */
#include "../../common/timer_work.h"

#include <ev.h>

static struct ev_loop *loop;
static ev_timer timers[TIMERS];
static ev_tstamp start;

static void fire(struct ev_loop *unused, ev_timer *timer, int events) {
    ev_timer_stop(loop, timer);
    note_fired();
}

/* ev_timer_again moves a timer within the heap, which beats a stop and a start. Its interval must
 * be positive. */
static void move(size_t timer, int64_t deadline_ms) {
    ev_tstamp remaining = start + (ev_tstamp)deadline_ms * 1e-3 - ev_now(loop);
    timers[timer].repeat = remaining > 0 ? remaining : 1e-6;
    ev_timer_again(loop, &timers[timer]);
}

static bool running(size_t timer) {
    return ev_is_active(&timers[timer]);
}

static void turn(void) {
    ev_run(loop, EVRUN_NOWAIT);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "libev_timer MOVES");
    loop = ev_default_loop(0);
    expect(loop != NULL, "a loop");
    start = ev_now(loop);
    for (size_t timer = 0; timer < TIMERS; timer++)
        ev_timer_init(&timers[timer], fire, 0, 0);
    run_timer_work((struct timer_library){move, running, turn}, parse_count(argv[1]));
    return 0;
}
