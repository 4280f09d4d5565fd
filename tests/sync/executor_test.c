#include "support/test.h"

static gyre_executor *executor;
static gyre_scope scope;
static int running, most_running, ended;

static void set_up(gyre_executor_options options) {
    running = most_running = ended = 0;
    gyre_scope_begin(&scope, GYRE_NEVER);
    expect_ok(gyre_executor_new(&executor, &scope, &options));
}

static void tear_down(void) {
    expect_ok(gyre_executor_end(executor));
    expect_ok(gyre_scope_end(&scope));
}

static int count_while_yielding(void *result) {
    if (++running > most_running) most_running = running;
    int err = gyre_yield();
    running--;
    ended++;
    return err ? err : gyre_result(result, NULL);
}

static int fail_with_eio(void *unused) {
    return -EIO;
}

static int note_stack(void *stacks) {
    void **seen = stacks, *frame = __builtin_frame_address(0);
    size_t i = 0;
    while (seen[i] && seen[i] != frame)
        require(++i < 20);
    seen[i] = frame;
    return count_while_yielding(NULL);
}

TASK_TEST(at_most_so_many_run_and_queued_jobs_hold_no_stack) {
    void *stacks[20] = {0};
    set_up((gyre_executor_options){.workers = 5});
    for (int i = 0; i < 20000; i++)
        expect_ok(gyre_execute(executor, note_stack, stacks));
    tear_down();
    expect(ended, 20000);
    expect(most_running, 5);
}

TASK_TEST(errors_go_to_the_future_or_else_to_the_scope) {
    set_up((gyre_executor_options){0});
    gyre_future *good = gyre_submit(executor, count_while_yielding, "value"),
                *bad = gyre_submit(executor, fail_with_eio, NULL);
    void *value;
    expect(gyre_await(bad, NULL), -EIO);
    expect_ok(gyre_await(good, &value));
    assert_string_equal(value, "value");
    gyre_future_unref(good);
    gyre_future_unref(bad);

    expect_ok(gyre_execute(executor, fail_with_eio, NULL));
    expect_ok(gyre_execute(executor, count_while_yielding, NULL));
    expect(gyre_scope_end(&scope), -EIO);
    expect(ended, 1);
    expect_ok(gyre_executor_end(executor));
}

static int note_and_sleep(void *label) {
    note("run:");
    note(label);
    return sleep_for_ever(NULL);
}

TASK_TEST(cancelling_discards_queued_jobs_and_stops_running_ones) {
    set_up((gyre_executor_options){.discard = note_call});
    gyre_future *futures[] = {gyre_submit(executor, note_and_sleep, "a "),
                              gyre_submit(executor, note_and_sleep, "b "),
                              gyre_submit(executor, note_and_sleep, "c "), NULL};
    expect_ok(gyre_yield());
    gyre_future_cancel(futures[2]);
    gyre_executor_cancel(executor);
    futures[3] = gyre_submit(executor, note_and_sleep, "d");
    tear_down();
    assert_string_equal(notes(), "run:a c b d");
    for (size_t i = 0; i < 4; i++) {
        expect(gyre_future_error(futures[i]), i < 3 ? -ECANCELED : -ESHUTDOWN);
        gyre_future_unref(futures[i]);
    }
}

static void execute_from_callback(void *unused) {
    expect(gyre_execute(executor, note_and_sleep, "callback "), -EAGAIN);
}

TASK_TEST(a_full_queue_pushes_back_and_a_cancelled_close_cancels) {
    set_up((gyre_executor_options){.queue = 1, .discard = note_call});
    expect_ok(gyre_execute(executor, note_and_sleep, "a "));
    expect_ok(gyre_execute(executor, note_and_sleep, "b "));
    expect_ok(gyre_defer(execute_from_callback, NULL));
    gyre_scope patience;
    gyre_scope_begin(&patience, gyre_after(GYRE_MSEC(20)));
    expect(gyre_execute(executor, note_and_sleep, "c "), -ECANCELED);
    expect(gyre_executor_end(executor), -ECANCELED);
    expect(gyre_scope_end(&patience), -ETIMEDOUT);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "run:a callback c b ");
}

static int branch(void *depth) {
    ended++;
    for (int i = 0; depth && i < 2; i++)
        expect_ok(gyre_execute(executor, branch, (void *)((uintptr_t)depth - 1)));
    return 0;
}

TASK_TEST(join_waits_for_jobs_that_jobs_submit) {
    set_up((gyre_executor_options){.workers = 3});
    expect_ok(gyre_execute(executor, branch, (void *)9));
    expect_ok(gyre_executor_join(executor));
    expect(ended, 1023);
    tear_down();
}

static gyre_event gates[3];

static int pass_gate(void *gate) {
    return gyre_event_wait(gate) ?: gate == &gates[0] ? -EIO : gyre_result(gate, NULL);
}

TASK_TEST(completions_come_in_the_order_that_jobs_end) {
    set_up((gyre_executor_options){.workers = 3});
    gyre_completions *service;
    gyre_future *done;
    expect_ok(gyre_completions_new(&service, executor, 0));
    for (size_t i = 0; i < 3; i++)
        expect_ok(gyre_completions_submit(service, pass_gate, &gates[i]));
    gyre_completions_close(service);
    expect(gyre_completions_submit(service, pass_gate, NULL), -EPIPE);
    expect_ok(gyre_yield());
    expect(gyre_completions_poll(service, &done, NULL), -EAGAIN);
    const size_t order[] = {2, 0, 1};
    for (size_t i = 0; i < 3; i++)
        gyre_event_set(&gates[order[i]]);
    for (size_t i = 0; i < 3; i++) {
        void *job;
        expect_ok(gyre_completions_take(service, &done, &job));
        assert_ptr_equal(job, &gates[order[i]]);
        expect(gyre_future_error(done), order[i] ? 0 : -EIO);
        assert_ptr_equal(gyre_future_value(done), order[i] ? &gates[order[i]] : NULL);
        gyre_future_unref(done);
    }
    expect(gyre_completions_take(service, &done, NULL), -EPIPE);
    gyre_completions_free(service);
    tear_down();
}

static int submit_many(void *service) {
    for (int i = 0; i < 100; i++)
        expect_ok(gyre_completions_submit(service, count_while_yielding, service));
    gyre_completions_close(service);
    return 0;
}

TASK_TEST(services_share_an_executors_limit_and_bound_what_is_untaken) {
    set_up((gyre_executor_options){.workers = 10});
    gyre_completions *services[2];
    for (size_t i = 0; i < 2; i++) {
        expect_ok(gyre_completions_new(&services[i], executor, 8));
        gyre_spawn(&scope, submit_many, services[i]);
    }
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    expect_ok(gyre_executor_join(executor));
    expect(ended, 16);
    for (size_t i = 0; i < 2; i++) {
        int taken = 0;
        for (gyre_future *done; gyre_completions_take(services[i], &done, NULL) == 0;
             gyre_future_unref(done))
            taken += gyre_future_value(done) == services[i];
        expect(taken, 100);
        gyre_completions_free(services[i]);
    }
    expect(most_running, 10);
    tear_down();
}

static int produce(void *label) {
    return gyre_result(label, note_call);
}

static int submit_in_vain(void *service) {
    expect(gyre_completions_submit(service, produce, NULL), -EPIPE);
    return 0;
}

TASK_TEST(freeing_a_service_cancels_its_jobs_and_drops_their_results) {
    set_up((gyre_executor_options){.workers = 2});
    gyre_completions *service;
    expect_ok(gyre_completions_new(&service, executor, 2));
    expect_ok(gyre_completions_submit(service, produce, "dropped"));
    expect_ok(gyre_completions_submit(service, sleep_for_ever, NULL));
    for (int i = 0; i < 3; i++)
        gyre_spawn(&scope, submit_in_vain, service);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_completions_free(service);
    tear_down();
    assert_string_equal(notes(), "dropped");
}

static int submit_after_close(void *service) {
    expect(gyre_completions_submit(service, produce, NULL), -ESHUTDOWN);
    return 0;
}

TASK_TEST(a_service_may_outlive_its_executor) {
    set_up((gyre_executor_options){0});
    gyre_completions *service;
    gyre_future *done;
    expect_ok(gyre_completions_new(&service, executor, 1));
    expect_ok(gyre_completions_submit(service, count_while_yielding, NULL));
    gyre_spawn(&scope, submit_after_close, service);
    expect_ok(gyre_executor_end(executor));
    expect_ok(gyre_completions_take(service, &done, NULL));
    expect_ok(gyre_scope_end(&scope));
    gyre_future_unref(done);
    gyre_completions_free(service);
}

TASK_TEST(closing_a_service_wakes_a_submitter_that_waits_for_the_executor) {
    set_up((gyre_executor_options){.queue = 1});
    gyre_completions *service;
    expect_ok(gyre_completions_new(&service, executor, 0));
    expect_ok(gyre_execute(executor, sleep_for_ever, NULL)
                  ?: gyre_execute(executor, sleep_for_ever, NULL));
    gyre_future *submitter = gyre_async(&scope, submit_in_vain, service);
    expect_ok(gyre_yield());
    gyre_completions_free(service);
    expect_ok(gyre_await(submitter, NULL));
    gyre_future_unref(submitter);
    gyre_executor_cancel(executor);
    tear_down();
}

static void close_from_callback(void *unused) {
    expect_ok(gyre_executor_end(executor));
}

static void execute_after_failure(void *unused) {
    expect(gyre_execute(executor, produce, NULL), -ESHUTDOWN);
}

TASK_TEST(callbacks_can_close_an_executor_and_learn_that_its_scope_failed) {
    set_up((gyre_executor_options){0});
    for (int i = 0; i < 3; i++)
        expect_ok(gyre_execute(executor, count_while_yielding, NULL));
    gyre_invoke(close_from_callback, NULL);
    expect_ok(gyre_scope_end(&scope));
    expect(ended, 3);

    set_up((gyre_executor_options){0});
    gyre_scope_fail(&scope, -EIO);
    gyre_invoke(execute_after_failure, NULL);
    expect_ok(gyre_executor_end(executor));
    expect(gyre_scope_end(&scope), -EIO);
}
