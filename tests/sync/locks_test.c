#include "support/test.h"

static gyre_semaphore semaphore;
static gyre_mutex mutex;
static gyre_condition condition;
static gyre_event event;
static gyre_limiter limiter;

static void spawn_three(gyre_scope *scope, gyre_task_fn fn) {
    gyre_scope_begin(scope, GYRE_NEVER);
    gyre_spawn(scope, fn, "a");
    gyre_spawn(scope, fn, "b");
    gyre_spawn(scope, fn, "c");
    expect_ok(gyre_yield());
}

static int take_permit(void *label) {
    return gyre_semaphore_acquire(&semaphore) ?: (note(label), 0);
}

TASK_TEST(a_released_permit_goes_to_the_oldest_waiter) {
    gyre_semaphore_init(&semaphore, 1);
    gyre_scope scope;
    spawn_three(&scope, take_permit);
    gyre_semaphore_release(&semaphore);
    expect(gyre_semaphore_try_acquire(&semaphore), -EAGAIN);
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "ab");
    gyre_semaphore_release(&semaphore);
    expect(gyre_semaphore_permits(&semaphore), 1);
}

static int hold_across_a_yield(void *label) {
    expect(gyre_mutex_unlock(&mutex), -EPERM);
    expect_ok(gyre_mutex_lock(&mutex));
    expect(gyre_mutex_lock(&mutex), -EDEADLK);
    note(label);
    expect_ok(gyre_yield());
    note(label);
    return gyre_mutex_unlock(&mutex);
}

TASK_TEST(a_mutex_excludes_in_order_and_knows_its_owner) {
    gyre_scope scope;
    spawn_three(&scope, hold_across_a_yield);
    expect(gyre_mutex_try_lock(&mutex), -EAGAIN);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "aabbcc");
}

static int wait_for_condition(void *label) {
    expect_ok(gyre_mutex_lock(&mutex));
    int err = gyre_condition_wait(&condition, &mutex);
    note(err ? "x" : label);
    return gyre_mutex_unlock(&mutex) ?: err;
}

TASK_TEST(a_condition_returns_with_the_mutex_even_when_cancelled) {
    expect(gyre_condition_wait(&condition, &mutex), -EPERM);
    gyre_scope scope, shield;
    spawn_three(&scope, wait_for_condition);
    expect_ok(gyre_mutex_lock(&mutex));
    gyre_condition_signal(&condition);
    gyre_scope_cancel(&scope);
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    expect_ok(gyre_scope_end(&shield));
    note("-");
    expect_ok(gyre_mutex_unlock(&mutex));
    expect_ok(gyre_scope_end(&scope));

    spawn_three(&scope, wait_for_condition);
    gyre_condition_broadcast(&condition);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "-axxabc");
}

static int wait_for_event(void *label) {
    return gyre_event_wait(&event) ?: (note(label), 0);
}

TASK_TEST(an_event_wakes_all_even_if_cleared_at_once) {
    gyre_scope scope;
    spawn_three(&scope, wait_for_event);
    gyre_event_set(&event);
    expect_ok(wait_for_event("-"));
    gyre_event_clear(&event);
    require(!gyre_event_is_set(&event));
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "-abc");
}

static int64_t fake_now;
static size_t granted;

static int64_t fake_clock(void) {
    return fake_now;
}

static int take_tokens(void *tokens) {
    int err;
    while (!(err = gyre_limiter_acquire(&limiter, (size_t)tokens)))
        granted += (size_t)tokens;
    return err;
}

static void pass_time(int64_t duration, int64_t step) {
    for (int64_t end = fake_now + duration; fake_now < end; fake_now += step)
        require(gyre_loop_run_once(gyre_loop_current(), 0) >= 0);
}

static gyre_loop *open_loop_with_fake_clock(void) {
    static gyre_system system;
    system = *gyre_system_real();
    system.monotonic_time = fake_clock;
    fake_now = GYRE_SEC(1);
    granted = 0;
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, &(gyre_loop_options){.system = &system}));
    return loop;
}

TEST(a_limiter_gives_its_burst_and_then_its_rate) {
    gyre_loop *loop = open_loop_with_fake_clock();
    expect(gyre_limiter_init(&limiter, 0, 1), -EINVAL);
    expect_ok(gyre_limiter_init(&limiter, 100, 10));
    expect(gyre_limiter_try_acquire(&limiter, 11), -EINVAL);
    fake_now += GYRE_SEC(60);
    gyre_spawn(gyre_loop_scope(), take_tokens, (void *)1);
    pass_time(1, 1);
    expect(granted, 10);
    gyre_spawn(gyre_loop_scope(), take_tokens, (void *)7);
    pass_time(GYRE_SEC(10), GYRE_MSEC(1));
    require(granted > 1000 && granted <= 1010);
    gyre_loop_free(loop);
}

TEST(a_rate_faster_than_the_timers_is_still_reached) {
    gyre_loop *loop = open_loop_with_fake_clock();
    expect_ok(gyre_limiter_init(&limiter, 50000, 1));
    gyre_spawn(gyre_loop_scope(), take_tokens, (void *)1);
    pass_time(GYRE_SEC(1), GYRE_USEC(500));
    require(granted > 49000 && granted <= 50001);
    gyre_loop_free(loop);
}

static int take_tokens_once(void *tokens) {
    return gyre_limiter_acquire(&limiter, (size_t)tokens) ?: (granted += (size_t)tokens, 0);
}

TEST(a_small_request_waits_behind_a_large_one_until_that_is_cancelled) {
    gyre_loop *loop = open_loop_with_fake_clock();
    expect_ok(gyre_limiter_init(&limiter, 1, 100));
    expect_ok(gyre_limiter_try_acquire(&limiter, 95));
    gyre_future *large = gyre_async(gyre_loop_scope(), take_tokens_once, (void *)100);
    gyre_spawn(gyre_loop_scope(), take_tokens_once, (void *)2);
    pass_time(GYRE_SEC(3), GYRE_SEC(1));
    expect(gyre_limiter_try_acquire(&limiter, 1), -EAGAIN);
    expect(granted, 0);
    gyre_future_cancel(large);
    run_loop();
    expect(granted, 2);
    gyre_future_unref(large);
    gyre_loop_free(loop);
}

static int keep_locked(void *abandoned) {
    return gyre_mutex_try_lock(abandoned);
}

TASK_TEST(a_mutex_does_not_pass_to_the_next_task) {
    gyre_mutex abandoned = {0};
    for (int i = 0; i < 2; i++) {
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_spawn(&scope, keep_locked, &abandoned);
        expect(gyre_scope_end(&scope), i ? -EAGAIN : 0);
    }
}

TEST(a_limiter_that_has_been_idle_gives_no_more_than_its_burst) {
    gyre_loop *loop = open_loop_with_fake_clock();
    expect_ok(gyre_limiter_init(&limiter, 100000, 1) ?: gyre_limiter_try_acquire(&limiter, 1));
    gyre_spawn(gyre_loop_scope(), take_tokens_once, (void *)1);
    pass_time(GYRE_MSEC(20), GYRE_MSEC(1));
    expect(granted, 1);
    expect_ok(gyre_limiter_try_acquire(&limiter, 1));
    expect(gyre_limiter_try_acquire(&limiter, 1), -EAGAIN);
    gyre_loop_free(loop);
}
