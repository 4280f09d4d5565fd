/* Counters, stalls and traces, on a clock that moves only when a test says so. */
#include <jansson.h>
#include <sys/socket.h>

#include "support/test.h"

static int64_t clock_reading;

static int64_t read_clock(void) {
    return clock_reading;
}

static void run_on_test_clock(gyre_task_fn fn, void *arg) {
    gyre_system system = *gyre_system_real();
    system.monotonic_time = read_clock;
    clock_reading = GYRE_SEC(1);
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &system}, fn, arg));
}

static void take_30_ms(void *unused) {
    clock_reading += GYRE_MSEC(30);
}

static int take_twice(void *milliseconds) {
    clock_reading += GYRE_MSEC((intptr_t)milliseconds);
    gyre_yield();
    clock_reading += GYRE_MSEC((intptr_t)milliseconds);
    return 0;
}

static int run_mixed_work(void) {
    gyre_scope scope;
    gyre_timer timer = {0};
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn_named(&scope, "brisk", take_twice, (void *)10);
    gyre_spawn_named(&scope, "slow\"", take_twice, (void *)11);
    expect_ok(gyre_defer(take_30_ms, NULL));
    expect_ok(gyre_scope_end(&scope));
    gyre_timer_start(&timer, gyre_now() - GYRE_MSEC(1), take_30_ms, NULL);
    return gyre_sleep_until(gyre_now() - GYRE_MSEC(1));
}

static void note_stall(void *unused, const gyre_stall *stall) {
    char text[100];
    require(!gyre_task_name());
    snprintf(text, sizeof text, "%s#%d:%d ", stall->name, (int)stall->task_id,
             (int)(stall->duration / GYRE_MSEC(1)));
    note(text);
}

static int watch_for_stalls(void *unused) {
    fail_allocation(1);
    expect(gyre_on_stall(GYRE_MSEC(10), note_stall, NULL), -ENOMEM);
    expect_ok(gyre_on_stall(GYRE_MSEC(10), note_stall, NULL));
    return run_mixed_work() ?: gyre_on_stall(0, NULL, NULL) ?: run_mixed_work();
}

TEST(a_stall_is_laid_to_the_task_or_callback_that_caused_it) {
    run_on_test_clock(watch_for_stalls, NULL);
    assert_string_equal(notes(), "slow?#3:11 take_30_ms#0:30 slow?#3:11 take_30_ms#0:30 ");
}

LOOP_TEST(a_stall_hook_may_come_before_any_task) {
    expect_ok(gyre_on_stall(-1, note_stall, NULL));
    gyre_spawn_named(gyre_loop_scope(), "one", take_twice, NULL);
    gyre_spawn_named(gyre_loop_scope(), "two", take_twice, NULL);
    run_loop();
    require(strstr(notes(), "one#1:") && strstr(notes(), "two#2:"));
}

static int trace_to_the_end(void *out) {
    expect_ok(gyre_trace_start(out));
    expect(gyre_trace_start(out), -EBUSY);
    return run_mixed_work();
}

TEST(a_trace_is_json_with_a_slice_for_each_run) {
    FILE *file = tmpfile();
    require(file);
    run_on_test_clock(trace_to_the_end, file);
    rewind(file);
    json_t *events = json_loadf(file, 0, NULL), *event;
    fclose(file);
    size_t index;
    double clock = 1e6;
    json_array_foreach (events, index, event) {
        const char *name, *then = "";
        double start, duration;
        if (index < 2) {
            expect_ok(json_unpack(event, "{s:{s:s}}", "args", "name", &name));
            assert_string_equal(name, index ? "gyre loop" : "inspect_test");
            continue;
        }
        expect_ok(json_unpack(event, "{s:s, s:F, s:F, s?{s:s}}", "name", &name, "ts", &start, "dur",
                              &duration, "args", "then", &then));
        require(start == clock);
        clock += duration;
        note(name), note(">"), note(then), note(" ");
    }
    json_decref(events);
    require(clock == 1e6 + 102e3);
    assert_string_equal(notes(), "brisk>ready slow?>ready take_30_ms> brisk>ended slow?>ended "
                                 "main>gyre_sleep_until take_30_ms> wake_up> main>ended ");
}

TASK_TEST(a_trace_reports_a_full_disk) {
    FILE *full = fopen("/dev/full", "w");
    require(full);
    expect_ok(gyre_trace_start(full));
    gyre_yield();
    expect(gyre_trace_stop(), -ENOSPC);
    fclose(full);
    gyre_yield();
    expect_ok(gyre_trace_stop());
}

static int wait_for_ever(void *unused) {
    return gyre_event_wait(&(gyre_event){0});
}

static int count_work(void *unused) {
    gyre_spawn(gyre_loop_scope(), wait_for_ever, NULL);
    expect_ok(run_mixed_work());
    gyre_counters counters = gyre_loop_counters();
    expect(counters.tasks, 2);
    expect(counters.spawned, 4);
    expect(counters.turns, 1);
    expect(counters.lag, GYRE_MSEC(72));
    expect_ok(gyre_sleep_until(0));
    counters = gyre_loop_counters();
    expect(counters.lag, GYRE_MSEC(30));
    expect(counters.max_lag, GYRE_MSEC(72));
    expect(counters.busy, GYRE_MSEC(102));

    char text[4096];
    FILE *out = fmemopen(text, sizeof text, "w");
    expect_ok(gyre_dump(out));
    fclose(out);
    require(strstr(text, "'wait_for_ever': has waited 0.102 s"));
    return 0;
}

TEST(counters_follow_turns_tasks_and_lag) {
    run_on_test_clock(count_work, NULL);
}

TASK_TEST(each_wait_counts_a_few_system_calls) {
    int ends[2];
    expect_ok(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    gyre_counters before = gyre_loop_counters();
    for (int i = 0; i < 10; i++)
        expect(gyre_wait_ready(ends[0], GYRE_WRITABLE), GYRE_WRITABLE);
    uint64_t calls = gyre_loop_counters().system_calls - before.system_calls;
    require(calls >= 10 && calls <= 40);
    close(ends[0]);
    close(ends[1]);
}
