/* What the seed decides, and what it leaves alone. */
#include <pthread.h>
#include <signal.h>

#include "sim/simulated.h"

struct race {
    gyre_task_fn runner;
    double shuffle;
    int order, finished; /* the runners' numbers, as digits */
    bool seen[322];
};

static struct race race;

static int finish(void *number) {
    race.order = 10 * race.order + (int)(uintptr_t)number;
    return 0;
}

static int finish_in_a_job(void *number) {
    return gyre_blocking(finish, number);
}

static int finish_after_a_datagram(void *number) {
    gyre_udp *udp;
    expect_ok(gyre_udp_open(&udp, "127.0.0.1:0"));
    expect_ok(gyre_udp_send(udp, "", 0, gyre_udp_address(udp)));
    expect_ok(gyre_udp_recv(udp, &(char){0}, 1, NULL));
    gyre_udp_close(udp);
    return finish(number);
}

static int run_race(void *unused) {
    set_conditions(.latency = race.runner == finish_in_a_job ? GYRE_MSEC(1) : 0,
                   .shuffle = race.shuffle);
    race.order = 0;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (uintptr_t number = 1; number <= 3; number++)
        gyre_spawn(&scope, race.runner, (void *)number);
    expect_ok(gyre_scope_end(&scope));
    race.seen[race.order] = true;
    race.finished = (31 * race.finished + race.order) % 1000003;
    return 0;
}

static int count_orders(gyre_task_fn runner, double shuffle) {
    int outcomes[2], count = 0;
    for (size_t again = 0; again < 2; again++) {
        race = (struct race){.runner = runner, .shuffle = shuffle};
        expect_ok(gyre_explore(&(gyre_trial_options){.seeds = 80}, run_race, NULL, NULL));
        outcomes[again] = race.finished;
    }
    expect(outcomes[0], outcomes[1]);
    for (size_t i = 0; i < sizeof race.seen; i++)
        count += race.seen[i];
    return count;
}

TEST(completions_and_jobs_come_in_every_order_and_repeatably) {
    expect(count_orders(finish_after_a_datagram, 0), 6);
    expect(count_orders(finish_in_a_job, 0), 6);
}

TEST(ready_tasks_keep_their_order_unless_shuffled) {
    expect(count_orders(finish, 0), 1);
    expect(count_orders(finish, 1), 6);
}

static int work(void *done) {
    count_call(done);
    return 0;
}

static void record_result(void *result, int value) {
    *(int *)result += value ? 10 : 100;
}

static int race_a_job(void *outcomes) {
    gyre_job job;
    int marks = 0;
    expect_ok(gyre_offload(&job, work, record_result, &marks));
    expect_ok(gyre_sleep(GYRE_USEC(400)));
    gyre_job_cancel(&job);
    expect_ok(gyre_sleep(GYRE_SEC(1)));
    require(marks == 10 || marks == 101);
    ((int *)outcomes)[marks == 10]++;
    return 0;
}

TEST(a_cancel_may_come_before_a_job_starts_or_too_late) {
    int outcomes[2] = {0};
    expect_ok(gyre_explore(&(gyre_trial_options){.seeds = 30}, race_a_job, outcomes, NULL));
    require(outcomes[0] && outcomes[1]);
}

SIM_TEST(the_clock_moves_under_code_that_never_sleeps, 1) {
    int64_t began = gyre_now();
    expect(gyre_now(), began);
    for (int64_t end = gyre_after(GYRE_MSEC(5)); gyre_now() < end;)
        continue;
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(5)));
    while (gyre_yield() == 0)
        continue;
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    expect((gyre_now() - began) / GYRE_MSEC(5), 2);
    expect(gyre_wall_time() / GYRE_SEC(1), 2000001000);
}

static int accept_nobody(void *unused) {
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    int err = gyre_accept(listener, &(gyre_stream *){0});
    gyre_listener_close(listener);
    return err;
}

static const gyre_loop_options simulated = {.backend = GYRE_BACKEND_SIM};

TEST(waiting_for_what_cannot_come_is_a_deadlock) {
    expect(gyre_run_with(&simulated, accept_nobody, NULL), -EDEADLK);
    require(strstr(gyre_deadlock_dump(), "main"));
}

static void *signal_soon(void *unused) {
    usleep(2000);
    kill(getpid(), SIGUSR1);
    return NULL;
}

static void stop_waiting(void *scope, int number) {
    gyre_scope_cancel(scope);
}

static int accept_until_signalled(void *unused) {
    gyre_scope scope;
    gyre_signal *watcher;
    pthread_t thread;
    gyre_scope_begin(&scope, GYRE_NEVER);
    expect_ok(gyre_signal_start(&watcher, SIGUSR1, stop_waiting, &scope));
    expect_ok(pthread_create(&thread, NULL, signal_soon, NULL));
    expect(accept_nobody(NULL), -ECANCELED);
    pthread_join(thread, NULL);
    gyre_signal_stop(watcher);
    return gyre_scope_end(&scope);
}

TEST(an_idle_loop_still_hears_a_signal) {
    expect_ok(gyre_run_with(&simulated, accept_until_signalled, NULL));
}

static int describe(void *report) {
    return gyre_sim_describe(report);
}

static int run_under(const char *variable, const char *value, gyre_sim_report *report) {
    setenv(variable, value, 1);
    int err = gyre_run_with(&simulated, describe, report);
    unsetenv(variable);
    return err;
}

TEST(settings_are_read_or_refused) {
    gyre_sim_report report;
    expect_ok(run_under("GYRE_SEED", "18446744073709551615", &report));
    require(report.seed == UINT64_MAX);
    expect_ok(run_under("GYRE_SIM", "latency=1.5ms, outage=2,resets=.5,window=100", &report));
    expect(run_under("GYRE_FAULT", "allocation:1", &report), -ENOMEM);
    const char *const bad[][2] = {
        {"GYRE_SEED", "0"},
        {"GYRE_SEED", "-1"},
        {"GYRE_SEED", "18446744073709551616"},
        {"GYRE_SIM", "resets=2"},
        {"GYRE_SIM", "resets="},
        {"GYRE_SIM", "latency=1h"},
        {"GYRE_SIM", "latency=1mss"},
        {"GYRE_SIM", "window=0.5"},
        {"GYRE_SIM", "earthquakes"},
        {"GYRE_DISABLE", "brakes"},
        {"GYRE_FAULT", "cancel"},
        {"GYRE_FAULT", "cancel:0"},
        {"GYRE_FAULT", "none:1"},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        expect(run_under(bad[i][0], bad[i][1], &report), -GYRE_ESETTING);
        const char *text = gyre_strerror(-GYRE_ESETTING);
        require(strstr(text, bad[i][0]) == text && strstr(strchr(text, '\''), bad[i][1]));
    }
    expect(run_under("GYRE_SIM", "trace,outage=\x1b[2J456789012345678901234567890", &report),
           -GYRE_ESETTING);
    assert_string_equal(gyre_strerror(-GYRE_ESETTING),
                        "GYRE_SIM takes a time in us, ms or s there, of at most a year, "
                        "not 'outage=?[2J456789012345678901234...'");
    expect(gyre_run_with(&(gyre_loop_options){.backend = GYRE_BACKEND_EPOLL}, describe, &report),
           -ENOTSUP);
    expect(gyre_run_with(&(gyre_loop_options){.backend = GYRE_BACKEND_SIM, .embedded = true},
                         describe, &report),
           -ENOTSUP);
}
