#include "support/test.h"

enum {
    TIMERS = 500
};

/* The most by which the wheel rounds a deadline up. */
#define TICK GYRE_USEC(66)

static int64_t fake_now;

static struct model {
    gyre_timer timer;
    int64_t deadline; /* 0 while stopped */
    uint64_t order;
} models[TIMERS];

static struct model last_fired;
static size_t fired;

static int64_t fake_clock(void) {
    return fake_now;
}

static void check_firing(void *arg) {
    struct model *model = arg;
    require(model->deadline && model->deadline <= fake_now);
    require(last_fired.deadline < model->deadline ||
            (last_fired.deadline == model->deadline && last_fired.order < model->order));
    last_fired = *model;
    model->deadline = 0;
    fired++;
}

/* From nanoseconds to about a month, often equal to another. */
static int64_t random_span(unsigned magnitudes) {
    return (int64_t)random_below(16) << random_below(magnitudes);
}

TEST(timers_match_a_model_under_a_replaced_clock) {
    gyre_system system = *gyre_system_real();
    system.monotonic_time = fake_clock;
    fake_now = GYRE_SEC(12345);
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, &(gyre_loop_options){.system = &system}));
    for (uint64_t step = 1; step < 200000; step++) {
        struct model *model = &models[random_below(TIMERS)];
        if (random_below(8)) {
            model->deadline = gyre_after(random_span(48) - 1000);
            model->order = step;
            gyre_timer_start(&model->timer, model->deadline, check_firing, model);
        } else {
            gyre_timer_stop(&model->timer);
            model->deadline = 0;
        }
        if (random_below(20)) continue;
        fake_now += random_span(random_below(50) ? 28 : 46);
        last_fired.deadline = 0;
        require(gyre_loop_run_once(loop, 0) >= 0);
        for (model = models; model < models + TIMERS; model++) {
            expect(gyre_timer_running(&model->timer), model->deadline != 0);
            require(!model->deadline || model->deadline > fake_now - TICK);
        }
    }
    require(fired > 10000);
    gyre_loop_free(loop);
    for (size_t i = 0; i < TIMERS; i++)
        require(!gyre_timer_running(&models[i].timer));
}

static gyre_timer repeating;

static void fire_again_at_once(void *count) {
    count_call(count);
    gyre_timer_start(&repeating, 0, fire_again_at_once, count);
}

LOOP_TEST(a_timer_restarted_in_the_past_waits_for_the_next_turn) {
    int count = 0;
    gyre_timer_start(&repeating, 0, fire_again_at_once, &count);
    for (int turn = 1; turn < 4; turn++) {
        expect(gyre_loop_run_once(gyre_loop_current(), GYRE_NEVER), 1);
        expect(count, turn);
    }
}

LOOP_TEST(extreme_deadlines_are_safe) {
    gyre_timer timer = {0};
    expect(gyre_after(INT64_MAX - 1), GYRE_NEVER);
    gyre_timer_start(&timer, GYRE_NEVER - 1, note_call, "far");
    expect(gyre_loop_run_once(gyre_loop_current(), gyre_after(1000)), 1);
    gyre_timer_start(&timer, GYRE_NEVER, note_call, "never");
    require(!gyre_timer_running(&timer));
    gyre_timer_start(&timer, INT64_MIN, note_call, "past");
    run_loop();
    assert_string_equal(notes(), "past");
}
