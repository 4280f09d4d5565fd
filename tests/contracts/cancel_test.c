/* Cancellation is sticky and loses nothing. */
#include <pthread.h>
#include <sched.h>

#include "support/sockets.h"

static int never_runs(void *unused) {
    require(false);
}

TASK_TEST(every_cancel_point_refuses_and_does_nothing) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer), *other;
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    int client = connect_plainly(gyre_listener_address(listener));
    gyre_future *ready = gyre_future_resolved("value", NULL);
    gyre_waitlist list = {0};
    gyre_address address;
    char data[8], *all;
    const char *peeked;
    void *value;
    send_text(peer, "ab\n");
    expect(gyre_peek(stream, 3, &peeked), 3);

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_scope_cancel(&scope);
    for (int again = 0; again < 2; again++) {
        const ssize_t results[] = {
            gyre_yield(),
            gyre_checkpoint(),
            gyre_sleep(0),
            gyre_await(ready, &value),
            gyre_waitlist_park(&list, NULL),
            gyre_wait_ready(peer, GYRE_WRITABLE),
            gyre_blocking(never_runs, NULL),
            gyre_read(stream, data, 1),
            gyre_read_exactly(stream, data, 1),
            gyre_read_line(stream, data, sizeof data),
            gyre_read_all(stream, &all, 9),
            gyre_peek(stream, 1, &peeked),
            gyre_write(stream, "x", 1),
            gyre_flush(stream),
            gyre_shutdown(stream),
            gyre_accept(listener, &other),
            gyre_connect(&other, "127.0.0.1:1"),
            gyre_resolve("localhost", 1, &address, 1),
        };
        for (size_t i = 0; i < sizeof results / sizeof *results; i++)
            expect(results[i], -ECANCELED);
    }
    expect_ok(gyre_scope_end(&scope));

    assert_string_equal(gyre_future_value(ready), "value");
    expect(gyre_read_line(stream, data, sizeof data), 3);
    expect_ok(gyre_accept(listener, &other));
    expect_ok(gyre_close(stream));
    expect(gyre_wait_ready(peer, GYRE_READABLE), GYRE_READABLE);
    expect(read(peer, data, sizeof data), 0);
    gyre_future_unref(ready);
    gyre_close(other);
    gyre_listener_close(listener);
    close(client);
    close(peer);
}

static void turn_a_few_times(void) {
    for (uint32_t turns = random_below(3); turns; turns--)
        require(gyre_loop_run_once(gyre_loop_current(), 0) >= 0);
}

static void race_receives(gyre_socket *socket, int peer) {
    size_t sent = 0, received = 0, won = 0, lost = 0;
    while (sent < 3000 || received < sent) {
        gyre_op op;
        struct outcome outcome = {0};
        char data[3], next = pattern_at(sent);
        expect_ok(gyre_socket_recv(socket, &op, data, sizeof data, record_outcome, &outcome));
        turn_a_few_times();
        if (sent < 3000 && random_below(2)) sent += (size_t)write(peer, &next, 1);
        turn_a_few_times();
        bool raced = !outcome.calls;
        gyre_op_cancel(&op);
        ssize_t count = await_outcome(&outcome);
        if (count == -ECANCELED) {
            lost++;
            continue;
        }
        require(count > 0 && matches_pattern(data, (size_t)count, received));
        received += (size_t)count;
        won += raced;
    }
    require(won > 0 && lost > 0);
    close(peer);
}

LOOP_TEST(a_cancel_that_races_a_receive_loses_no_byte) {
    int pair[2];
    gyre_socket *socket = socket_with_peer(&pair[1]);
    race_receives(socket, pair[1]);
    unix_pair(pair);
    expect_ok(gyre_socket_adopt(&socket, pair[0]));
    race_receives(socket, pair[1]);
}

LOOP_TEST(a_cancel_that_races_an_accept_loses_no_descriptor) {
    gyre_address address;
    gyre_socket *listener;
    expect_ok(gyre_socket_adopt(&listener, listen_plainly(&address)));
    int connected = 0, accepted = 0, won = 0, lost = 0;
    while (connected < 500 || accepted < connected) {
        gyre_op op;
        struct outcome outcome = {0};
        gyre_socket *socket = NULL;
        expect_ok(gyre_socket_accept(listener, &op, &socket, record_outcome, &outcome));
        turn_a_few_times();
        if (connected < 500 && random_below(2)) {
            reset(connect_plainly(&address));
            connected++;
        }
        turn_a_few_times();
        bool raced = !outcome.calls;
        gyre_op_cancel(&op);
        ssize_t result = await_outcome(&outcome);
        expect(result, socket ? 0 : -ECANCELED);
        accepted += socket != NULL;
        won += socket && raced;
        lost += !socket;
        gyre_socket_close(socket);
    }
    require(won > 0 && lost > 0);
}

enum {
    LINES = 3000
};

static void *trickle_lines(void *peer) {
    for (int i = 0; i < LINES; i++) {
        dprintf(*(int *)peer, "%04d", i);
        if (i % 5 == 0) usleep(100);
        dprintf(*(int *)peer, "-%04d\n", i);
    }
    close(*(int *)peer);
    return NULL;
}

TASK_TEST(deadlines_that_race_a_live_peer_lose_no_byte) {
    int peer, timeouts = 0;
    gyre_stream *stream = stream_with_peer(&peer);
    pthread_t thread;
    expect_ok(pthread_create(&thread, NULL, trickle_lines, &peer));
    for (int i = 0; i < LINES;) {
        char line[32] = "", expected[32];
        gyre_scope scope;
        gyre_scope_begin(&scope, gyre_after(GYRE_USEC(random_below(100))));
        ssize_t result =
            i % 2 ? gyre_read_line(stream, line, sizeof line) : gyre_read_exactly(stream, line, 10);
        expect(gyre_scope_end(&scope), result < 0 ? -ETIMEDOUT : 0);
        timeouts += result < 0;
        if (result < 0) continue;
        snprintf(expected, sizeof expected, "%04d-%04d\n", i, i);
        assert_string_equal(line, expected);
        i++;
    }
    require(timeouts > 0);
    pthread_join(thread, NULL);
    expect_ok(gyre_close(stream));
}

static volatile int job_started, job_released;

static int write_to_task_memory(void *result) {
    job_started = 1;
    while (!job_released)
        sched_yield();
    return *(int *)result = 9;
}

static int run_job(void *unused) {
    int result = 0;
    expect(gyre_blocking(write_to_task_memory, &result), 9);
    note("returned");
    return 0;
}

TASK_TEST(a_task_stays_parked_until_its_job_lets_go) {
    gyre_scope scope, shield;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, run_job, NULL);
    await_flag((const int *)&job_started);
    gyre_scope_cancel(&scope);
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    expect_ok(gyre_sleep(GYRE_MSEC(3)));
    expect_ok(gyre_scope_end(&shield));
    assert_string_equal(notes(), "");
    job_released = 1;
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "returned");
}

TASK_TEST(a_write_cut_part_way_breaks_the_stream) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char *large = calloc(1, 64 << 20);
    gyre_scope scope;
    gyre_timer timer = {0};
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_timer_start(&timer, gyre_after(GYRE_MSEC(10)), cancel_scope, &scope);
    expect(gyre_write(stream, large, 64 << 20), -ECANCELED);
    expect_ok(gyre_scope_end(&scope));
    expect(gyre_write(stream, "x", 1), -GYRE_EBROKEN);
    expect(gyre_flush(stream), -GYRE_EBROKEN);
    expect(gyre_close(stream), -GYRE_EBROKEN);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    while (read(peer, large, 1 << 20) > 0)
        continue;
    expect(errno, ECONNRESET);
    free(large);
    close(peer);
}
