/* The default limits of the runtime that need time or a network, each from both sides. */
#include <signal.h>

#include "support/sockets.h"
#include "torture/virtual.h"

static int hold_item(void *gate, void *item, void **out) {
    return gyre_event_wait(gate);
}

VIRTUAL_TEST(an_item_may_wait_for_each_worker_of_a_stage) {
    gyre_scope scope, patience;
    gyre_event gate = {0};
    gyre_pipeline *pipeline;
    gyre_scope_begin(&scope, GYRE_NEVER);
    const gyre_stage stage = {.fn = hold_item, .arg = &gate, .workers = 5};
    expect_ok(gyre_pipeline_new(&pipeline, &scope, &stage, 1, NULL));
    int sent = 0;
    gyre_scope_begin(&patience, gyre_after(GYRE_SEC(1)));
    while (gyre_pipeline_send(pipeline, "item") == 0)
        sent++;
    expect(gyre_scope_end(&patience), -ETIMEDOUT);
    expect(sent, 5 + 5);
    gyre_event_set(&gate);
    expect_ok(gyre_pipeline_end(pipeline));
    expect_ok(gyre_scope_end(&scope));
}

static void close_stream(void *stream) {
    gyre_close(stream);
}

VIRTUAL_TEST(a_close_from_a_callback_waits_30_s_for_a_reader) {
    set_conditions(.window = 1000);
    for (int side = -1; side <= 1; side += 2) {
        gyre_stream *near, *far;
        char *text = NULL;
        stream_pair(&near, &far);
        expect_ok(gyre_printf(near, "%5000s", ""));
        gyre_invoke(close_stream, near);
        /* A stalled write is noticed up to a quarter late. */
        expect_ok(gyre_sleep(side < 0 ? GYRE_SEC(30) - MARGIN : GYRE_SEC(37.5) + MARGIN));
        expect(gyre_read_all(far, &text, 5000), side < 0 ? 5000 : -ECONNRESET);
        gyre_free(text);
        gyre_close(far);
    }
}

static int count_address(void *count, const char *host, const gyre_address *address) {
    count_call(count);
    return 0;
}

VIRTUAL_TEST(a_dial_tries_8_addresses) {
    int tried = 0;
    expect_ok(gyre_dns_override("many.test:80:127.0.0.1,127.0.0.2,127.0.0.3,127.0.0.4,127.0.0.5,"
                                "127.0.0.6,127.0.0.7,127.0.0.8,127.0.0.9"));
    const gyre_dial_options options = {.policy = count_address, .policy_arg = &tried};
    expect(gyre_dial(&(gyre_stream *){0}, "many.test", 80, &options), -ECONNREFUSED);
    expect(tried, 8);
}

static int sleep_for(void *duration) {
    return gyre_sleep(*(int64_t *)duration);
}

TEST(a_trial_may_take_a_virtual_day) {
    const gyre_trial_options once = {.seeds = 1};
    expect_ok(gyre_explore(&once, sleep_for, &(int64_t){GYRE_SEC(86400) - MARGIN}, NULL));
    expect(gyre_explore(&once, sleep_for, &(int64_t){GYRE_SEC(86400) + MARGIN}, NULL), -GYRE_EHUNG);
}

static int use_stack(void *size) {
    volatile char frame[(uintptr_t)size];
    for (size_t i = sizeof frame; i > 0; i -= 512)
        frame[i - 1] = 0;
    (void)frame;
    return 0;
}

static int use_too_much_stack(void *unused) {
    return use_stack((void *)(260 << 10));
}

TEST(a_task_has_256_kib_of_stack) {
    expect_ok(gyre_run(use_stack, (void *)(250 << 10)));
    expect_death(use_too_much_stack, SIGABRT, "task 'main'");
}
