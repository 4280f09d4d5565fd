/* The timer work on Gyre. */
#include "../common/timer_work.h"
#include "check.h"

static gyre_loop *loop;
static gyre_timer timers[TIMERS];
static int64_t start;

static void fire(void *unused) {
    note_fired();
}

static void move(size_t timer, int64_t deadline_ms) {
    gyre_timer_start(&timers[timer], start + GYRE_MSEC(deadline_ms), fire, NULL);
}

static bool running(size_t timer) {
    return gyre_timer_running(&timers[timer]);
}

static void turn(void) {
    check(gyre_loop_run_once(loop, 0), "gyre_loop_run_once");
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_timer MOVES");
    check(gyre_loop_new(&loop, NULL), "gyre_loop_new");
    start = gyre_now();
    run_timer_work((struct timer_library){move, running, turn}, parse_count(argv[1]));
    gyre_loop_free(loop);
    return 0;
}
