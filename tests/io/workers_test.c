/* The ways in which workers fail. tests/cli/test_serve_process.py has them serving. */
#include "support/sockets.h"

#include <netinet/tcp.h>
#include <signal.h>

#define ANY_PORT "127.0.0.1:0"

enum {
    MAX_ENDS = 8
};

struct history {
    gyre_worker_end ends[MAX_ENDS];
    size_t count;
    pid_t supervisor;
};

static void record_end(void *arg, const gyre_worker_end *end) {
    struct history *history = arg;
    require(history->count < MAX_ENDS);
    history->ends[history->count++] = *end;
}

static int run(gyre_worker_fn fn, unsigned count, struct history *history) {
    *history = (struct history){.supervisor = getpid()};
    const gyre_workers_options options = {
        .count = count, .grace = GYRE_MSEC(10), .on_worker_end = record_end};
    return gyre_workers_run(ANY_PORT, fn, history, &options);
}

static int fail_at_once(gyre_listener *listener, gyre_event *stop, void *unused) {
    gyre_listener_close(listener);
    return -GYRE_EHTTP_CHUNK; /* too large for an exit status */
}

static int ignore_the_stop(gyre_listener *listener, gyre_event *stop, void *history) {
    gyre_listener_close(listener);
    kill(((struct history *)history)->supervisor, SIGTERM);
    return sleep_for_ever(NULL);
}

static int block_the_loop(gyre_listener *listener, gyre_event *stop, void *history) {
    kill(((struct history *)history)->supervisor, SIGTERM);
    while (pause())
        continue;
    return 0;
}

TEST(workers_that_cannot_start_are_tried_ever_more_slowly_and_given_up) {
    struct history history;
    expect(run(fail_at_once, 1, &history), -GYRE_EHTTP_CHUNK);
    expect(history.count, 5);
    for (size_t i = 0; i < history.count; i++) {
        expect(history.ends[i].error, -GYRE_EHTTP_CHUNK);
        expect(history.ends[i].restart, i < 4 ? GYRE_MSEC(25) << i : GYRE_NEVER);
    }
}

TEST(without_workers_an_error_is_the_result) {
    struct history history;
    expect(run(fail_at_once, 0, &history), -GYRE_EHTTP_CHUNK);
    expect(history.count, 0);
}

TEST(work_that_outlasts_the_grace_is_cancelled) {
    struct history history;
    expect(run(ignore_the_stop, 0, &history), -ETIMEDOUT);
    expect(run(ignore_the_stop, 2, &history), -ETIMEDOUT);
}

TEST(a_worker_that_is_stuck_is_killed_and_signals_are_left_as_they_were) {
    struct history history;
    sigset_t blocked;
    expect(run(block_the_loop, 1, &history), -ETIMEDOUT);
    expect_ok(pthread_sigmask(SIG_BLOCK, NULL, &blocked));
    require(!sigismember(&blocked, SIGTERM) && !sigismember(&blocked, SIGCHLD));
}

static void connect_at_once(void *client, const gyre_address *address) {
    *(int *)client = connect_plainly(address);
}

static int expect_no_delay(gyre_listener *listener, gyre_event *stop, void *unused) {
    gyre_stream *client;
    int enabled;
    expect_ok(gyre_accept(listener, &client));
    expect_ok(gyre_socket_get_option(gyre_stream_socket(client), IPPROTO_TCP, TCP_NODELAY, &enabled,
                                     &(socklen_t){sizeof enabled}));
    gyre_close(client);
    gyre_listener_close(listener);
    return enabled ? 0 : -EINVAL;
}

TEST(a_client_that_comes_before_the_work_has_begun_gets_no_nagle_delay) {
    int client;
    expect_ok(gyre_workers_run(ANY_PORT, expect_no_delay, &client,
                               &(gyre_workers_options){.on_listening = connect_at_once}));
    close(client);
}

TEST(wrong_calls_start_no_worker) {
    struct history history;
    expect(run(fail_at_once, GYRE_WORKERS_MAX + 1, &history), -EINVAL);
    expect(gyre_workers_run("no port", fail_at_once, NULL, NULL), -GYRE_EADDRESS);
}

LOOP_TEST(workers_cannot_be_forked_from_a_loop) {
    expect(gyre_workers_run(ANY_PORT, fail_at_once, NULL, NULL), -EBUSY);
}

static int take_with(const char *count) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("LISTEN_PID", pid, 1);
    setenv("LISTEN_FDS", count, 1);
    return gyre_workers_run(ANY_PORT, fail_at_once, NULL, NULL);
}

TEST(activation_is_checked_and_hidden_from_children) {
    expect(take_with("-1"), -EINVAL);
    expect(take_with("1x"), -EINVAL);
    expect(take_with("999999999"), -EBADF);
    require(!getenv("LISTEN_PID") && !getenv("LISTEN_FDS"));
}
