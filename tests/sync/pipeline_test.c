#include "support/test.h"

enum {
    ITEMS = 2000
};

static gyre_pipeline *pipeline;
static int in_work, most_in_work;

static int dawdle(void *unused, void *item, void **out) {
    if (++in_work > most_in_work) most_in_work = in_work;
    for (uint32_t turns = random_below(10); turns; turns--)
        expect_ok(gyre_yield());
    in_work--;
    *out = item;
    return 0;
}

static int drop_odd(void *unused, void *item, void **out) {
    return dawdle(NULL, (uintptr_t)item % 2 ? NULL : item, out);
}

static int feed(void *unused) {
    for (uintptr_t i = 1; i <= ITEMS; i++)
        expect_ok(gyre_pipeline_send(pipeline, (void *)i));
    return gyre_pipeline_end(pipeline);
}

/* Returns how many items came out of order. */
static int pass_items(bool ordered) {
    const gyre_stage stages[] = {
        {dawdle, .workers = 4}, {drop_odd, .workers = 3, .capacity = 1}, {dawdle, .workers = 1}};
    gyre_channel *output;
    expect_ok(gyre_channel_new(&output, sizeof(void *), 0));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    expect_ok(gyre_pipeline_new(&pipeline, &scope, stages, 3,
                                &(gyre_pipeline_options){.ordered = ordered, .output = output}));
    gyre_spawn(&scope, feed, NULL);
    uintptr_t sum = 0, previous = 0;
    int inversions = most_in_work = 0;
    for (uintptr_t item; gyre_channel_recv(output, &item) == 0; previous = item) {
        inversions += item < previous;
        sum += item;
    }
    expect_ok(gyre_scope_end(&scope));
    expect(sum, ITEMS / 2 * (ITEMS / 2 + 1));
    require(most_in_work >= 6 && most_in_work <= 8);
    gyre_channel_free(output);
    return inversions;
}

TASK_TEST(closing_the_input_drains_every_stage_in_order_if_asked) {
    require(pass_items(false) > 0);
    expect(pass_items(true), 0);
}

static int fail_slowly(void *unused, void *item, void **out) {
    return gyre_sleep(GYRE_MSEC(20)) ?: -EIO;
}

TASK_TEST(an_error_stops_the_pipeline_and_drops_what_is_left) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    const gyre_stage stage = {fail_slowly, .capacity = 2, .drop = note_call};
    expect(gyre_pipeline_new(&pipeline, &scope, &stage, 0, NULL), -EINVAL);
    expect_ok(gyre_pipeline_new(&pipeline, &scope, &stage, 1, NULL));
    expect_ok(gyre_pipeline_send(pipeline, "a") ?: gyre_pipeline_send(pipeline, "b") ?: gyre_pipeline_send(pipeline, "c"));
    expect(gyre_pipeline_send(pipeline, "d"), -EPIPE);
    expect(gyre_pipeline_end(pipeline), -EIO);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "bc");
}

static int wait_with_idle_pipeline(void *unused) {
    gyre_event never = {0};
    expect_ok(gyre_pipeline_new(&pipeline, gyre_loop_scope(), &(gyre_stage){dawdle, .workers = 4},
                                1, NULL));
    gyre_event_wait(&never);
    return gyre_pipeline_end(pipeline);
}

/* A worker that polled would keep the loop running. */
TEST(an_idle_pipeline_does_not_busy_wait) {
    expect(gyre_run(wait_with_idle_pipeline, NULL), -EDEADLK);
}
