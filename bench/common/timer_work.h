/* The work of a timer library: move a pseudo-random one of many live timers to a pseudo-random
 * deadline, which is as likely to be earlier than its last as later. */
#ifndef BENCH_TIMER_WORK_H
#define BENCH_TIMER_WORK_H

#include "meter.h"

enum {
    TIMERS = 100000,
    EARLIEST_MS = 30000,
    SPREAD_MS = 60000,
    MOVES_PER_TURN = 1000, /* so that work which a library puts off until it polls is counted */
    CHECKED_STRIDE = 100,
};

struct timer_library {
    /* Deadlines count from the program's start. A timer that fires calls note_fired, once. */
    void (*move)(size_t timer, int64_t deadline_ms);
    bool (*running)(size_t timer);
    /* One turn of the loop, without sleeping. */
    void (*turn)(void);
};

static size_t timers_fired;

static inline void note_fired(void) {
    timers_fired++;
}

/* Knuth's MMIX generator; only its high half is random enough. */
static inline uint32_t random_below(uint64_t *state, uint32_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((*state >> 32) * bound >> 32);
}

static inline int64_t random_deadline(uint64_t *state) {
    return EARLIEST_MS + (int64_t)random_below(state, SPREAD_MS);
}

/* After all the moves, exactly the timers that are then made due must fire. */
static inline void check_timers(struct timer_library library) {
    expect(timers_fired == 0, "no timer to fire early");
    for (size_t timer = 0; timer < TIMERS; timer += CHECKED_STRIDE)
        library.move(timer, 0);
    int64_t limit = now_ns() + INT64_C(2000000000);
    while (timers_fired < TIMERS / CHECKED_STRIDE && now_ns() < limit)
        library.turn();
    expect(timers_fired == TIMERS / CHECKED_STRIDE, "the timers that were due to fire");
    for (size_t timer = 0; timer < TIMERS; timer++)
        expect(library.running(timer) == (timer % CHECKED_STRIDE != 0), "the rest to be running");
}

static inline void run_timer_work(struct timer_library library, size_t moves) {
    uint64_t random = 1;
    for (size_t timer = 0; timer < TIMERS; timer++)
        library.move(timer, random_deadline(&random));
    library.turn();

    size_t moved = 0;
    struct meter meter = meter_start();
    for (; moved < moves; moved += MOVES_PER_TURN) {
        for (int i = 0; i < MOVES_PER_TURN; i++) {
            size_t timer = random_below(&random, TIMERS);
            library.move(timer, random_deadline(&random));
        }
        library.turn();
    }
    meter_stop(&meter);
    check_timers(library);
    meter_report(&meter, moved, NULL);
}

#endif
