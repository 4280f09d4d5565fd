#include "support/test.h"

enum {
    MILLION = 1000000
};

static gyre_future *add_one(void *unused, void *value) {
    return gyre_future_resolved((char *)value + 1, NULL);
}

static void *number(uintptr_t value) {
    return (void *)value;
}

static gyre_future *long_chain(gyre_future *head) {
    gyre_future *tail = gyre_future_ref(head);
    for (int i = 0; i < MILLION; i++)
        tail = gyre_future_then(tail, add_one, NULL);
    return tail;
}

static int finish(gyre_future *future, void **value) {
    int err = gyre_await(future, value);
    gyre_future_unref(future);
    return err;
}

/* These run on a task's small stack. */
TASK_TEST(a_million_continuations_resolve) {
    gyre_future *head = gyre_future_new(NULL, NULL), *tail = long_chain(head);
    require(gyre_future_resolve(head, number(5), NULL));
    gyre_future_unref(head);
    void *value;
    expect_ok(finish(tail, &value));
    expect(value, MILLION + 5);
}

TASK_TEST(a_million_continuations_are_cancelled_from_the_tail) {
    gyre_future *head = gyre_future_at(GYRE_NEVER), *tail = long_chain(head);
    gyre_future_cancel(tail);
    expect(finish(head, NULL), -ECANCELED);
    expect(finish(tail, NULL), -ECANCELED);
}

static gyre_future *recurse(void *unused, void *depth) {
    if ((uintptr_t)depth == MILLION / 4) return gyre_future_resolved("bottom", note_call);
    return gyre_future_then(add_one(NULL, depth), recurse, NULL);
}

TASK_TEST(continuations_nest_to_any_depth) {
    expect_ok(finish(recurse(NULL, number(1)), NULL));
    assert_string_equal(notes(), "bottom");
}

static void note_outcome(void *label, gyre_future *done) {
    note(label);
    note(gyre_future_error(done) ? "-" : gyre_future_value(done));
}

LOOP_TEST(done_callbacks_run_from_the_loop_in_order) {
    gyre_future *future = gyre_future_new(NULL, NULL);
    expect(gyre_future_error(future), -EINPROGRESS);
    expect_ok(gyre_future_on_done(future, note_outcome, "a"));
    expect_ok(gyre_future_on_done(future, note_outcome, "b"));
    require(gyre_future_resolve(future, "+", NULL));
    require(!gyre_future_reject(future, -EIO));
    expect_ok(gyre_future_on_done(future, note_outcome, "c"));
    gyre_future_unref(future);
    assert_string_equal(notes(), "");
    run_loop();
    assert_string_equal(notes(), "a+b+c+");
}

static gyre_future *recover(void *unused, gyre_future *done) {
    expect(gyre_future_error(done), -EIO);
    return gyre_future_resolved(number(10), NULL);
}

TASK_TEST(an_error_skips_then_and_reaches_always) {
    gyre_future *failed = gyre_future_then(gyre_future_rejected(-EIO), add_one, NULL);
    expect(gyre_await(failed, NULL), -EIO);
    void *value;
    expect_ok(
        finish(gyre_future_then(gyre_future_always(failed, recover, NULL), add_one, NULL), &value));
    expect(value, 11);
}

TASK_TEST(null_is_a_future_that_ran_out_of_memory) {
    gyre_future *nothing = NULL;
    expect(finish(gyre_future_then(nothing, add_one, NULL), NULL), -ENOMEM);
    expect(finish(gyre_future_all(&nothing, 1), NULL), -ENOMEM);
    expect(finish(nothing, NULL), -ENOMEM);
}

static void release_all(gyre_future **futures, size_t count) {
    for (size_t i = 0; i < count; i++)
        gyre_future_unref(futures[i]);
}

TASK_TEST(all_waits_for_every_member) {
    gyre_future *members[] = {gyre_future_at(gyre_after(GYRE_MSEC(2))),
                              gyre_future_resolved("x", NULL)};
    expect_ok(finish(gyre_future_all(members, 2), NULL));
    require(gyre_future_done(members[0]));
    assert_string_equal(gyre_future_value(members[1]), "x");
    release_all(members, 2);
    expect_ok(finish(gyre_future_all(NULL, 0), NULL));
}

TASK_TEST(all_fails_with_the_first_error_and_cancels_the_rest) {
    gyre_future *members[] = {gyre_future_at(GYRE_NEVER), gyre_future_rejected(-EIO),
                              gyre_future_rejected(-EPIPE)};
    expect(finish(gyre_future_all(members, 3), NULL), -EIO);
    expect(gyre_future_error(members[0]), -ECANCELED);
    release_all(members, 3);
}

TASK_TEST(any_passes_over_failures) {
    gyre_future *members[] = {gyre_future_rejected(-EIO), gyre_future_rejected(-EPIPE),
                              gyre_future_resolved("x", note_call)};
    expect(finish(gyre_future_any(members, 2), NULL), -EIO);
    expect(finish(gyre_future_any(members, 0), NULL), -EINVAL);
    void *value;
    expect_ok(finish(gyre_future_any(members, 3), &value));
    assert_string_equal(value, "x");
    release_all(members, 3);
    assert_string_equal(notes(), "");
}

static gyre_future *wait_for_ever(void *unused, void *value) {
    note("ran");
    return gyre_future_at(GYRE_NEVER);
}

TASK_TEST(a_cancel_that_comes_late_reaches_the_next_step) {
    gyre_future *chained = gyre_future_then(gyre_future_resolved(NULL, NULL), wait_for_ever, NULL);
    gyre_future_cancel(chained);
    expect(finish(chained, NULL), -ECANCELED);
    assert_string_equal(notes(), "ran");
}

TEST(freeing_the_loop_settles_timed_futures) {
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, NULL));
    gyre_future *future = gyre_future_at(gyre_after(GYRE_SEC(1000)));
    expect_ok(gyre_future_on_done(future, note_outcome, "timer"));
    gyre_future_unref(future);
    gyre_loop_free(loop);
    assert_string_equal(notes(), "timer-");
}
