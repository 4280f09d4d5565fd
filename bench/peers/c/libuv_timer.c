/* The timer work on libuv. */
#include "../../common/timer_work.h"

#include <uv.h>

static uv_loop_t loop;
static uv_timer_t timers[TIMERS];
static int64_t start;

static void fire(uv_timer_t *timer) {
    note_fired();
}

static void move(size_t timer, int64_t deadline_ms) {
    int64_t remaining = start + deadline_ms - (int64_t)uv_now(&loop);
    uv_timer_start(&timers[timer], fire, remaining > 0 ? (uint64_t)remaining : 0, 0);
}

static bool running(size_t timer) {
    return uv_is_active((uv_handle_t *)&timers[timer]);
}

static void turn(void) {
    uv_run(&loop, UV_RUN_NOWAIT);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "libuv_timer MOVES");
    expect(uv_loop_init(&loop) == 0, "a loop");
    start = (int64_t)uv_now(&loop);
    for (size_t timer = 0; timer < TIMERS; timer++)
        uv_timer_init(&loop, &timers[timer]);
    run_timer_work((struct timer_library){move, running, turn}, parse_count(argv[1]));
    return 0;
}
