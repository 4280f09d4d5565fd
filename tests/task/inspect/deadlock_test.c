/* Waits without end: which are deadlocks, and that none leaves anything behind. */
#include <pthread.h>
#include <signal.h>

#include "support/test.h"

static int do_nothing(void *unused) {
    return 0;
}

static int sleep_too_long(void *unused) {
    return gyre_sleep(INT64_MAX - 1);
}

static int sleep_after_a_job(void *unused) {
    return gyre_blocking(do_nothing, NULL) ?: sleep_for_ever(NULL);
}

static int await_the_end_of_time(void *unused) {
    gyre_future *future = gyre_future_at(GYRE_NEVER);
    int err = gyre_await(future, NULL);
    gyre_future_unref(future);
    return err;
}

static int sleep_under_endless_limits(void *unused) {
    gyre_scope scope;
    gyre_timer timer = {0};
    gyre_scope_begin(&scope, gyre_after(GYRE_SEC(1000)));
    gyre_scope_set_deadline(&scope, GYRE_NEVER);
    gyre_timer_start(&timer, GYRE_NEVER, cancel_scope, &scope);
    sleep_for_ever(NULL);
    return gyre_scope_end(&scope);
}

TEST(an_endless_wait_that_nothing_could_end_is_a_deadlock) {
    const gyre_task_fn ways[] = {sleep_for_ever, sleep_too_long, sleep_after_a_job,
                                 await_the_end_of_time, sleep_under_endless_limits};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        expect(gyre_run(ways[i], NULL), -EDEADLK);
        require(strstr(gyre_deadlock_dump(), "'main': has waited"));
    }
}

static int sleep_until_an_unreferenced_timer(void *unused) {
    gyre_timer timer = {0};
    gyre_timer_unref(&timer);
    gyre_timer_start(&timer, gyre_after(GYRE_MSEC(2)), cancel_scope, gyre_loop_scope());
    return sleep_for_ever(NULL);
}

static void cancel_all(void *unused, int number) {
    gyre_scope_cancel(gyre_loop_scope());
}

static int sleep_until_a_signal(void *unused) {
    gyre_signal *watcher;
    expect_ok(gyre_signal_start(&watcher, SIGALRM, cancel_all, NULL));
    ualarm(2000, 0);
    return sleep_for_ever(NULL);
}

static void cancel_all_now(void *unused) {
    cancel_all(NULL, 0);
}

static void *post_soon(void *loop) {
    usleep(2000);
    expect_ok(gyre_post(loop, cancel_all_now, NULL));
    return NULL;
}

static int sleep_until_a_post(void *unused) {
    pthread_t thread;
    expect_ok(pthread_create(&thread, NULL, post_soon, gyre_loop_current()));
    int err = sleep_for_ever(NULL);
    pthread_join(thread, NULL);
    return err;
}

TEST(an_endless_sleep_waits_for_whatever_may_cancel_it) {
    expect(gyre_run(sleep_until_an_unreferenced_timer, NULL), -ECANCELED);
    expect(gyre_run(sleep_until_a_signal, NULL), -ECANCELED);
    expect(gyre_run(sleep_until_a_post, NULL), -ECANCELED);
}

static void *end_soon(void *unused) {
    usleep(20000);
    return NULL;
}

static int sleep_past_a_thread(void *thread) {
    expect_ok(pthread_create(thread, NULL, end_soon, NULL));
    return sleep_for_ever(NULL);
}

TEST(an_endless_sleep_is_a_deadlock_once_the_last_thread_has_ended) {
    pthread_t thread;
    expect(gyre_run(sleep_past_a_thread, &thread), -EDEADLK);
    pthread_join(thread, NULL);
}

static int leave_a_sleeper(void *result) {
    expect_ok(gyre_spawn(gyre_loop_scope(), sleep_for_ever, NULL));
    return *(int *)result;
}

/* A real loop would first wait a second, for the timer that trims the ended task's stack. */
TEST(a_sleeper_that_is_left_behind_hides_no_error) {
    const gyre_loop_options simulated = {.backend = GYRE_BACKEND_SIM};
    expect(gyre_run_with(&simulated, leave_a_sleeper, &(int){-EIO}), -EIO);
    expect(gyre_run_with(&simulated, leave_a_sleeper, &(int){0}), -EDEADLK);
}

static int wait_behind_two_shields(void *sleeps) {
    void *memory = gyre_alloc(100);
    for (int i = 0; i < 2; i++) {
        gyre_scope shield;
        gyre_scope_begin_shielded(&shield, GYRE_NEVER);
        expect(sleeps ? sleep_for_ever(NULL) : gyre_event_wait(&(gyre_event){0}), -ECANCELED);
        gyre_scope_end(&shield);
    }
    gyre_free(memory);
    note("ended ");
    return 0;
}

static int finish_behind_a_shield(void *unused) {
    gyre_scope shield;
    gyre_event_wait(&(gyre_event){0});
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_future *soon = gyre_future_at(gyre_after(GYRE_MSEC(1)));
    expect_ok(gyre_await(soon, NULL));
    gyre_future_unref(soon);
    note("finished ");
    return gyre_scope_end(&shield);
}

static int deadlock_behind_shields(void *sleeps) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, wait_behind_two_shields, sleeps);
    gyre_spawn(&scope, finish_behind_a_shield, NULL);
    return gyre_scope_end(&scope);
}

TEST(a_shield_holds_until_nothing_could_wake_its_task) {
    expect(gyre_run(deadlock_behind_shields, NULL), -EDEADLK);
    expect(gyre_run(deadlock_behind_shields, "sleeps"), -EDEADLK);
    assert_string_equal(notes(), "finished ended finished ended ");
}
