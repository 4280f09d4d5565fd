#include <pthread.h>
#include <sched.h>
#include <signal.h>

#include "support/test.h"

static void defer_more(void *unused) {
    note("a");
    expect_ok(gyre_defer(note_call, "c"));
}

LOOP_TEST(deferred_calls_run_in_order_and_flushes_last) {
    gyre_call flush;
    gyre_schedule_before_poll(&flush, note_call, "!");
    expect_ok(gyre_defer(defer_more, NULL));
    expect_ok(gyre_defer(note_call, "b"));
    assert_string_equal(notes(), "");
    run_loop();
    assert_string_equal(notes(), "abc!");
}

static void stop_loop(void *unused) {
    expect(gyre_loop_run(gyre_loop_current()), -EBUSY);
    gyre_loop_stop(gyre_loop_current());
}

LOOP_TEST(stop_leaves_pending_work_for_the_next_run) {
    gyre_timer timer = {0};
    gyre_timer_start(&timer, gyre_after(GYRE_SEC(1000)), note_call, "fired");
    expect_ok(gyre_defer(stop_loop, NULL));
    run_loop();
    require(gyre_timer_running(&timer));
    gyre_timer_start(&timer, 0, note_call, "fired");
    run_loop();
    assert_string_equal(notes(), "fired");
}

LOOP_TEST(run_once_says_whether_work_remains) {
    gyre_loop *loop = gyre_loop_current();
    expect(gyre_loop_run_once(loop, GYRE_NEVER), 0);
    gyre_timer timer = {0};
    gyre_timer_start(&timer, gyre_after(GYRE_SEC(1000)), note_call, "late");
    expect(gyre_loop_run_once(loop, 0), 1);
    expect(gyre_loop_run_once(loop, gyre_after(GYRE_MSEC(2))), 1);
    gyre_timer_start(&timer, 0, note_call, "now");
    expect(gyre_loop_run_once(loop, GYRE_NEVER), 0);
    assert_string_equal(notes(), "now");
}

TEST(attachments_are_destroyed_newest_first) {
    static const char first, second;
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, NULL));
    expect_ok(gyre_loop_attach(&first, "1", note_call));
    expect_ok(gyre_loop_attach(&second, "2", note_call));
    assert_string_equal(gyre_loop_attached(&first), "1");
    assert_null(gyre_loop_attached(&loop));
    gyre_loop_free(loop);
    assert_string_equal(notes(), "21");
}

enum {
    POSTERS = 4,
    POSTS = 20000
};

static gyre_loop *target;
static size_t next_post[POSTERS];

static void receive_post(void *arg) {
    size_t poster = (uintptr_t)arg / POSTS, number = (uintptr_t)arg % POSTS;
    expect(number, next_post[poster]++);
    if (number == POSTS - 1) gyre_loop_unref(gyre_loop_current());
}

static void *post_many(void *poster) {
    for (uintptr_t i = 0; i < POSTS; i++)
        expect_ok(gyre_post(target, receive_post, (void *)((uintptr_t)poster * POSTS + i)));
    return NULL;
}

LOOP_TEST(posts_from_many_threads_arrive_once_and_in_order) {
    target = gyre_loop_current();
    pthread_t threads[POSTERS];
    for (uintptr_t i = 0; i < POSTERS; i++) {
        gyre_loop_ref(target);
        expect_ok(pthread_create(&threads[i], NULL, post_many, (void *)i));
    }
    run_loop();
    for (size_t i = 0; i < POSTERS; i++) {
        pthread_join(threads[i], NULL);
        expect(next_post[i], POSTS);
    }
}

struct work {
    gyre_job job;
    _Atomic int started, released;
    int ended, result;
};

static int wait_for_release(void *arg) {
    struct work *work = arg;
    work->started = 1;
    while (!work->released)
        sched_yield();
    return 7;
}

static void work_ended(void *arg, int result) {
    ((struct work *)arg)->ended++;
    ((struct work *)arg)->result = result;
}

TEST(only_a_job_that_has_not_started_can_be_cancelled) {
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, &(gyre_loop_options){.offload_threads = 1}));
    struct work running = {0}, waiting = {0};
    expect_ok(gyre_offload(&running.job, wait_for_release, work_ended, &running));
    expect_ok(gyre_offload(&waiting.job, wait_for_release, work_ended, &waiting));
    while (!running.started)
        sched_yield();
    gyre_job_cancel(&running.job);
    gyre_job_cancel(&waiting.job);
    expect(waiting.ended, 0);
    run_until(&waiting.ended);
    expect(waiting.result, -ECANCELED);
    expect(running.ended, 0);
    running.released = 1;
    gyre_loop_free(loop);
    expect(running.ended, 1);
    expect(running.result, 7);
    expect(waiting.started, 0);
}

LOOP_TEST(jobs_run_side_by_side) {
    struct work works[4] = {0};
    for (size_t i = 0; i < 4; i++)
        expect_ok(gyre_offload(&works[i].job, wait_for_release, work_ended, &works[i]));
    for (size_t i = 0; i < 4; i++)
        while (!works[i].started)
            sched_yield();
    for (size_t i = 0; i < 4; i++)
        works[i].released = 1;
    run_loop();
    for (size_t i = 0; i < 4; i++)
        expect(works[i].ended, 1);
}

static gyre_signal *watchers[2];

static void stop_both(void *calls, int number) {
    expect(number, SIGUSR1);
    count_call(calls);
    gyre_signal_stop(watchers[0]);
    gyre_signal_stop(watchers[1]);
}

static void count_signal(void *calls, int number) {
    count_call(calls);
}

LOOP_TEST(signals_become_callbacks) {
    int first = 0, second = 0;
    signal(SIGUSR1, SIG_IGN);
    expect(gyre_signal_start(&watchers[0], SIGKILL, count_signal, NULL), -EINVAL);
    expect_ok(gyre_signal_start(&watchers[0], SIGUSR1, count_signal, &first));
    expect_ok(gyre_signal_start(&watchers[1], SIGUSR1, stop_both, &second));
    gyre_loop_ref(gyre_loop_current());
    raise(SIGUSR1);
    expect(first, 0);
    run_until(&second);
    expect(first, 1);
    require(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
}

LOOP_TEST(a_stopped_signal_watcher_never_fires) {
    int calls = 0;
    expect_ok(gyre_signal_start(&watchers[0], SIGUSR1, stop_both, &calls));
    expect_ok(gyre_signal_start(&watchers[1], SIGUSR1, stop_both, &calls));
    gyre_loop_ref(gyre_loop_current());
    raise(SIGUSR1);
    run_until(&calls);
    expect(calls, 1);
}

LOOP_TEST(a_loop_that_lingers_in_vain_goes_back_to_sleep) {
    int fired = 0, turns = 0;
    gyre_timer timer = {0};
    int64_t due = gyre_after(GYRE_MSEC(30));
    gyre_timer_start(&timer, due, count_call, &fired);
    while (!fired) {
        turns++;
        gyre_loop_linger(0.01F);
        require(gyre_loop_run_once(gyre_loop_current(), GYRE_NEVER) >= 0);
    }
    require(gyre_now() >= due);
    require(turns < 20);
}
