/* Time, scopes, and the futures of tasks. */
#include "support/sockets.h"

static int sleep_and_check(void *unused) {
    int64_t duration = random_below(3000000), started = gyre_now();
    expect_ok(gyre_sleep(duration));
    require(gyre_now() - started >= duration);
    return 0;
}

TASK_TEST(timers_never_fire_early_even_after_a_long_turn) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 200; i++)
        gyre_spawn(&scope, sleep_and_check, NULL);
    usleep(5000);
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(a_deadline_can_move_either_way) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_SEC(1)));
    gyre_scope_set_deadline(&scope, gyre_after(GYRE_SEC(1000)));
    expect_ok(gyre_sleep(GYRE_MSEC(1100)));
    gyre_scope_set_deadline(&scope, gyre_after(GYRE_MSEC(1)));
    expect(sleep_for_ever(NULL), -ECANCELED);
    gyre_scope_set_deadline(&scope, GYRE_NEVER);
    require(gyre_cancelled());
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
}

TASK_TEST(an_outer_deadline_is_the_outer_scopes_timeout) {
    gyre_scope outer, inner;
    gyre_scope_begin(&outer, gyre_after(GYRE_MSEC(1)));
    gyre_scope_begin(&inner, gyre_after(GYRE_SEC(1000)));
    gyre_spawn(&inner, sleep_for_ever, NULL);
    expect(gyre_scope_end(&inner), -ECANCELED);
    expect(gyre_scope_end(&outer), -ETIMEDOUT);
    require(!gyre_cancelled());
}

TASK_TEST(a_deadline_that_interrupted_nothing_is_no_timeout) {
    gyre_scope scope, shield;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(1)));
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    expect_ok(gyre_sleep(GYRE_MSEC(3)));
    expect_ok(gyre_scope_end(&shield));
    require(gyre_cancelled());
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(a_scopes_own_cancel_is_success_even_past_its_deadline) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_SEC(1000)));
    gyre_spawn(&scope, sleep_for_ever, NULL);
    gyre_scope_cancel(&scope);
    gyre_scope_set_deadline(&scope, 0);
    expect_ok(gyre_scope_end(&scope));
}

static int clean_up_slowly(void *label) {
    int err = sleep_for_ever(NULL);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, gyre_after(GYRE_SEC(1000)));
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    gyre_scope_set_deadline(&shield, 0);
    expect(sleep_for_ever(NULL), -ECANCELED);
    expect(gyre_scope_end(&shield), -ETIMEDOUT);
    note(label);
    return err;
}

static int fail_with(void *error) {
    return (int)(intptr_t)error;
}

TASK_TEST(a_childs_error_cancels_its_siblings_and_the_scope_waits_for_them) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, clean_up_slowly, "cleaned");
    gyre_spawn(&scope, fail_with, (void *)-EIO);
    gyre_spawn(&scope, fail_with, (void *)-EPIPE);
    expect(sleep_for_ever(NULL), -ECANCELED);
    expect(gyre_scope_end(&scope), -EIO);
    assert_string_equal(notes(), "cleaned");
}

TASK_TEST(a_failed_spawn_fails_the_scope) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, sleep_for_ever, NULL);
    fail_allocation(1);
    expect(gyre_spawn(&scope, sleep_for_ever, NULL), -ENOMEM);
    expect(gyre_scope_end(&scope), -ENOMEM);
}

static void note_error(void *unused, const char *task_name, int error) {
    expect(error, -EIO);
    note(task_name);
}

TASK_TEST(a_collecting_scope_keeps_errors_from_siblings) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_scope_collect(&scope, note_error, NULL);
    gyre_spawn(&scope, fail_with, (void *)-EIO);
    gyre_spawn(&scope, sleep_for_ever, NULL);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "fail_with");
}

static void spawn_from_callback(void *unused) {
    assert_null(gyre_task_name());
    expect_ok(gyre_spawn(gyre_loop_scope(), clean_up_slowly, "cleaned"));
    gyre_loop_stop(gyre_loop_current());
}

TEST(tasks_from_callbacks_end_before_their_loop) {
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, NULL));
    expect_ok(gyre_defer(spawn_from_callback, NULL));
    run_loop();
    assert_string_equal(notes(), "");
    gyre_loop_free(loop);
    assert_string_equal(notes(), "cleaned");
}

TASK_TEST(an_inactivity_limit_ends_silence_in_both_directions) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char byte;
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(10));
    expect(gyre_read(stream, &byte, 1), -ETIMEDOUT);
    gyre_stream_set_inactivity_limit(stream, 0);
    send_text(peer, "x");
    expect(gyre_read(stream, &byte, 1), 1);

    fill_until_blocked(stream);
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(10));
    expect(gyre_flush(stream), -ETIMEDOUT);
    expect(gyre_close(stream), -ETIMEDOUT);
    close(peer);

    stream = stream_with_peer(&peer);
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(10));
    char *large = calloc(1, 64 << 20);
    expect(gyre_write(stream, large, 64 << 20), -ETIMEDOUT);
    free(large);
    gyre_close(stream);
    close(peer);
}

static int produce(void *value) {
    return gyre_result(value, note_call);
}

TASK_TEST(a_result_that_nobody_claims_is_destroyed) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *taken = gyre_async(&scope, produce, "taken"),
                *left = gyre_async(&scope, produce, "left ");
    gyre_future_unref(gyre_async(&scope, produce, "dropped "));
    void *value;
    expect_ok(gyre_await(taken, &value));
    assert_string_equal(value, "taken");
    expect_ok(gyre_scope_end(&scope));
    gyre_future_unref(taken);
    gyre_future_unref(gyre_future_ref(left));
    require(!gyre_future_resolve(left, "late ", note_call));
    gyre_future_unref(left);
    assert_string_equal(notes(), "dropped late left ");
}

TASK_TEST(an_async_error_goes_to_its_awaiter_or_else_to_the_scope) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *early = gyre_async(&scope, fail_with, (void *)-EIO),
                *late = gyre_async(&scope, fail_with, (void *)-EPIPE);
    expect(gyre_await(early, NULL), -EIO);
    expect(gyre_await(late, NULL), -EPIPE);
    expect_ok(gyre_scope_end(&scope));
    gyre_future_unref(early);
    gyre_future_unref(late);

    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future_unref(gyre_async(&scope, fail_with, (void *)-EIO));
    expect(sleep_for_ever(NULL), -ECANCELED);
    expect(gyre_scope_end(&scope), -EIO);

    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *ignored = gyre_async(&scope, fail_with, (void *)-EIO);
    expect(gyre_scope_end(&scope), -EIO);
    gyre_future_unref(ignored);
}

TASK_TEST(cancelling_a_future_is_a_request) {
    gyre_future *future = gyre_future_new(note_call, "asked");
    gyre_future_cancel(future);
    gyre_future_cancel(future);
    assert_string_equal(notes(), "asked");
    require(gyre_future_resolve(future, NULL, NULL));
    expect_ok(gyre_await(future, NULL));
    gyre_future_unref(future);
}

TASK_TEST(any_cancels_the_losers_and_waits_for_them) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *racers[] = {gyre_async(&scope, clean_up_slowly, "cleaned "),
                             gyre_async(&scope, produce, "won")};
    gyre_future *first = gyre_future_any(racers, 2);
    expect_ok(gyre_await(first, NULL));
    assert_string_equal(notes(), "cleaned ");
    expect_ok(gyre_scope_end(&scope));
    gyre_future_unref(racers[0]);
    gyre_future_unref(racers[1]);
    gyre_future_unref(first);
    assert_string_equal(notes(), "cleaned won");
}

static void expect_no_task(void *label) {
    expect(gyre_task_id(), 0);
    note(label);
}

static void error_hook(void *label, const char *task_name, int error) {
    expect_no_task(label);
}

static gyre_abort abort_hook(void *label) {
    expect_no_task(label);
    return GYRE_ABORTED;
}

TASK_TEST(hooks_run_as_callbacks_whoever_sets_them_off) {
    gyre_future *future = gyre_future_new(expect_no_task, "cancel ");
    gyre_future_cancel(future);
    gyre_future_resolve(future, "destroy ", expect_no_task);
    gyre_future_unref(future);
    gyre_scope scope;
    gyre_scope_begin(&scope, 0);
    gyre_scope_collect(&scope, error_hook, "error ");
    gyre_spawn(&scope, fail_with, (void *)-EIO);
    gyre_wait wait;
    gyre_wait_init(&wait);
    expect(gyre_park(&wait, abort_hook, "abort "), -ECANCELED);
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    assert_string_equal(notes(), "cancel destroy abort error ");
}
