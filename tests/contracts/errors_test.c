/* Errors, and calls that fail or call back. */
#include <signal.h>
#include <sys/resource.h>

#include "support/sockets.h"
#include "torture/valgrind.h"

TEST(every_error_has_a_name) {
    const int ranges[][2] = {
        {GYRE_EEOF, GYRE_ELEAK},
        {GYRE_EDNS_NOT_FOUND, GYRE_EDNS_FAILED},
        {GYRE_EURL_RELATIVE, GYRE_EURL_TOO_LONG},
        {GYRE_EHTTP_START_LINE, GYRE_ETOO_LARGE},
        {GYRE_ETLS_EXPIRED, GYRE_ETLS_TRUNCATED},
        {GYRE_ELIST_ENCODING, GYRE_ELIST_SKIPPED},
        {GYRE_ETOO_SLOW, GYRE_ERECORD_NEWER},
        {GYRE_ECRAWL_DAMAGED, GYRE_EFRAGMENT},
        {GYRE_EREDIS_ABSENT, GYRE_EREDIS_FORGOT},
        {EPERM, ERANGE},
    };
    assert_string_equal(gyre_strerror(INT32_MIN), "Unknown error");
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++)
        for (int code = ranges[i][0]; code <= ranges[i][1]; code++)
            assert_string_not_equal(gyre_strerror(-code), "Unknown error");
}

static int echo_once(void *listener) {
    gyre_stream *stream;
    int err = gyre_accept(listener, &stream);
    if (err) return err;
    char *text;
    ssize_t size = gyre_read_all(stream, &text, 1 << 20);
    if (size >= 0) {
        err = gyre_write(stream, text, (size_t)size);
        gyre_free(text);
    }
    int close_err = gyre_close(stream);
    return size < 0 ? (int)size : err ?: close_err;
}

static int ask_echo(void *listener) {
    static char sent[50000], received[sizeof sent];
    gyre_stream *stream;
    int err = gyre_connect_address(&stream, gyre_listener_address(listener));
    if (err) return err;
    err = gyre_write(stream, "x", 1) ?: gyre_write(stream, sent, sizeof sent) ?: gyre_shutdown(stream) ?:
          gyre_read_exactly(stream, received, sizeof received);
    gyre_close(stream);
    return err;
}

static int echo_scenario(void *unused) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, "127.0.0.1:0");
    if (err) return err;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *sides[] = {gyre_async(&scope, echo_once, listener),
                            gyre_async(&scope, ask_echo, listener)};
    gyre_future *both = gyre_future_all(sides, 2);
    gyre_scope_fail(&scope, gyre_await(both, NULL));
    gyre_future_unref(both);
    gyre_future_unref(sides[0]);
    gyre_future_unref(sides[1]);
    err = gyre_scope_end(&scope);
    gyre_listener_close(listener);
    return err;
}

TEST(out_of_memory_anywhere_is_an_error_like_any_other) {
    int descriptors = open_descriptors();
    for (size_t nth = 1;; nth++) {
        fail_allocation(nth);
        int err = gyre_run(echo_scenario, NULL);
        fail_allocation(0);
        expect(bytes_allocated(), 0);
        expect(open_descriptors(), descriptors);
        if (allocation_failed()) continue;
        expect_ok(err);
        require(nth > 15);
        return;
    }
}

static size_t refusals;

static int accept_until_success(void *listener) {
    gyre_stream *stream;
    int err;
    while ((err = gyre_accept(listener, &stream)) == -EMFILE)
        refusals++;
    if (err) return err;
    char line[16];
    expect(gyre_read_line(stream, line, sizeof line), 7);
    return gyre_close(stream);
}

TASK_TEST(accept_at_the_descriptor_limit_keeps_the_client_and_does_not_spin) {
    if (skipped_under_valgrind("drops a client at the descriptor limit")) return;
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    int client = connect_plainly(gyre_listener_address(listener));
    send_text(client, "queued\n");
    struct rlimit before;
    expect_ok(getrlimit(RLIMIT_NOFILE, &before));
    int last = dup(client);
    expect_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)last + 1, before.rlim_max}));

    gyre_stream *stream;
    int64_t started = gyre_now();
    expect(gyre_accept(listener, &stream), -EMFILE);
    expect(gyre_connect_address(&stream, gyre_listener_address(listener)), -EMFILE);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, accept_until_success, listener);
    while (refusals < 3)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    /* A slow machine can only lower the count. */
    require((int64_t)refusals <= (gyre_now() - started) / GYRE_MSEC(10));
    close(last);
    expect_ok(gyre_scope_end(&scope));

    expect_ok(setrlimit(RLIMIT_NOFILE, &before));
    gyre_listener_close(listener);
    close(client);
}

// NOLINTNEXTLINE(misc-no-recursion)
__attribute__((noinline)) static int recurse(volatile char *above, size_t depth) {
    volatile char frame[700];
    frame[0] = above[0];
    return depth ? recurse(frame, depth - 1) + frame[0] : 0;
}

static int bottomless(void *unused) {
    return recurse((char[]){0}, SIZE_MAX);
}

static int huge_frame(void *unused) {
    volatile char frame[4 << 20];
    frame[0] = 1;
    return recurse(frame, 0);
}

static int run_child(gyre_task_fn fn, const char *name) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 30; i++)
        gyre_spawn(&scope, sleep_for_ever, NULL);
    gyre_spawn_named(&scope, name, fn, NULL);
    return gyre_scope_end(&scope);
}

static int overflow_by_recursion(void *unused) {
    return run_child(bottomless, "bottomless");
}

static int overflow_by_one_frame(void *unused) {
    return run_child(huge_frame, "huge_frame");
}

static int leave_scope_open(void *unused) {
    static gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    return 0;
}

static void sleep_in_callback(void *unused) {
    gyre_sleep(1);
}

static int park_outside_task(void *unused) {
    return gyre_defer(sleep_in_callback, NULL);
}

static int run_a_tasks_future(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future_run(gyre_async(&scope, park_outside_task, NULL), NULL, park_outside_task, NULL);
    return gyre_scope_end(&scope);
}

static int fault_elsewhere(void *unused) {
    return raise(SIGSEGV);
}

TEST(misuse_that_would_corrupt_memory_aborts_with_its_name) {
    expect_death(overflow_by_recursion, SIGABRT, "stack overflow in task 'bottomless'");
    expect_death(overflow_by_one_frame, SIGABRT, "stack overflow in task 'huge_frame'");
    expect_death(leave_scope_open, SIGABRT, "task 'main' returned with a scope still open");
    expect_death(park_outside_task, SIGABRT, "outside a task");
    expect_death(run_a_tasks_future, SIGABRT, "needs a future from gyre_future_new");
    expect_death(fault_elsewhere, SIGSEGV, "");
}

LOOP_TEST(a_call_that_fails_starts_nothing) {
    int peer, calls = 0;
    gyre_socket *socket = socket_with_peer(&peer);
    gyre_op op, refused_op;
    struct outcome outcome = {0}, refused = {0};
    char byte;
    expect_ok(gyre_socket_recv(socket, &op, &byte, 1, record_outcome, &outcome));
    expect(gyre_socket_recv(socket, &refused_op, &byte, 1, record_outcome, &refused), -EBUSY);
    fail_allocation(1);
    expect(gyre_defer(count_call, &calls), -ENOMEM);
    send_text(peer, "xy");
    run_loop();
    expect(outcome.calls, 1);
    expect(refused.calls + calls, 0);
    close(peer);
}

LOOP_TEST(a_callback_fires_once_and_never_inside_its_call) {
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    gyre_op in, out;
    struct outcome received = {0}, sent = {0};
    char byte;
    send_text(peer, "x");
    expect_ok(gyre_socket_recv(socket, &in, &byte, 1, record_outcome, &received));
    expect_ok(gyre_socket_send(socket, &out, "y", 1, record_outcome, &sent));
    gyre_op_cancel(&in);
    gyre_op_cancel(&in);
    expect(received.calls + sent.calls, 0);
    run_loop();
    gyre_op_cancel(&in);
    run_loop();
    expect(received.calls, 1);
    expect(sent.calls, 1);
    close(peer);
}

static gyre_timer timers[2];
static gyre_watcher *watchers[2];

static void stop_both_timers(void *calls) {
    count_call(calls);
    gyre_timer_stop(&timers[0]);
    gyre_timer_stop(&timers[1]);
}

static void stop_both_watchers(void *calls, int fd, unsigned events) {
    count_call(calls);
    gyre_watcher_stop(watchers[0]);
    gyre_watcher_stop(watchers[1]);
}

LOOP_TEST(stopped_timers_and_watchers_never_fire_even_if_due) {
    int pair[2], timer_calls = 0, watcher_calls = 0;
    unix_pair(pair);
    for (size_t i = 0; i < 2; i++) {
        gyre_timer_start(&timers[i], 0, stop_both_timers, &timer_calls);
        expect_ok(gyre_watcher_start(&watchers[i], pair[i], GYRE_WRITABLE, stop_both_watchers,
                                     &watcher_calls));
    }
    run_loop();
    expect(timer_calls, 1);
    expect(watcher_calls, 1);
    close(pair[0]);
    close(pair[1]);
}
