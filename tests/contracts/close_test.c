/* What a write promises, and closing. */
#include <sys/mman.h>

#include "support/sockets.h"

TASK_TEST(a_flush_that_succeeds_is_with_the_kernel) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char data[8];
    expect_ok(gyre_write(stream, "abc", 3));
    expect_ok(gyre_flush(stream));
    expect(read(peer, data, sizeof data), 3); /* blocks the loop */
    expect_ok(gyre_close(stream));
    close(peer);
}

TASK_TEST(a_write_error_comes_out_of_a_later_call) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    reset(peer);
    expect_ok(gyre_write(stream, "x", 1));
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    expect(gyre_flush(stream), -ECONNRESET);
    expect(gyre_write(stream, "x", 1), -ECONNRESET);
    expect(gyre_close(stream), -ECONNRESET);
}

static void expect_pattern_then_end(gyre_stream *stream, size_t size) {
    char *all;
    expect(gyre_read_all(stream, &all, SIZE_MAX), size);
    require(matches_pattern(all, size, 0));
    gyre_free(all);
    expect_ok(gyre_close(stream));
}

static int close_in_task(void *stream) {
    return gyre_close(stream);
}

static void close_in_callback(void *stream) {
    expect_ok(gyre_close(stream));
    note("closed");
}

TASK_TEST(close_delivers_every_accepted_byte) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    size_t size = fill_until_blocked(near);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, close_in_task, near);
    expect_pattern_then_end(far, size);
    expect_ok(gyre_scope_end(&scope));
}

TASK_TEST(close_from_a_callback_returns_at_once_and_still_delivers) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    size_t size = fill_until_blocked(near);
    expect_ok(gyre_defer(close_in_callback, near));
    expect_ok(gyre_yield());
    assert_string_equal(notes(), "closed");
    expect_pattern_then_end(far, size);
}

TASK_TEST(close_in_a_cancelled_scope_resets_if_bytes_were_unsent) {
    for (int unsent = 0; unsent < 2; unsent++) {
        gyre_stream *near, *far;
        stream_pair(&near, &far);
        if (unsent) expect_ok(gyre_write(near, "x", 1));
        gyre_scope scope;
        gyre_scope_begin(&scope, 0);
        expect(gyre_close(near), unsent ? -ECANCELED : 0);
        gyre_scope_end(&scope);
        char byte;
        expect(gyre_read(far, &byte, 1), unsent ? -ECONNRESET : 0);
        expect_ok(gyre_close(far));
    }
}

LOOP_TEST(operations_in_flight_complete_once_and_the_descriptor_closes_last) {
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    int descriptors = open_descriptors();
    char byte, *large = calloc(1, 64 << 20);
    gyre_op in, out;
    struct outcome received = {0}, sent = {0};
    expect_ok(gyre_socket_recv(socket, &in, &byte, 1, record_outcome, &received));
    expect_ok(gyre_socket_send(socket, &out, large, 64 << 20, record_outcome, &sent));
    expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    gyre_socket_close(socket);
    expect(received.calls + sent.calls, 0);
    expect(open_descriptors(), descriptors);
    run_loop();
    expect(open_descriptors(), descriptors - 1);
    expect(await_outcome(&received), -EBADF);
    expect(await_outcome(&sent), -EBADF);

    size_t arrived = 0;
    for (ssize_t count; (count = read(peer, large, 1 << 20)) > 0;)
        arrived += (size_t)count;
    expect(arrived, out.sent);
    free(large);
    close(peer);
}

LOOP_TEST(a_reused_descriptor_gets_nothing_of_its_last_user) {
    for (int round = 0; round < 200; round++) {
        int old_peer, new_peer;
        gyre_socket *old = socket_with_peer(&old_peer);
        gyre_op old_in, old_out, new_in;
        struct outcome old_received = {0}, old_sent = {0}, received = {0};
        char old_data[8], data[8];
        expect_ok(gyre_socket_recv(old, &old_in, old_data, sizeof old_data, record_outcome,
                                   &old_received));
        if (round & 1) expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
        expect_ok(gyre_socket_send(old, &old_out, "old", 3, record_outcome, &old_sent));
        if (round & 2) send_text(old_peer, "stale");
        gyre_socket_close(old);
        if (round & 4) run_loop();

        gyre_socket *fresh = socket_with_peer(&new_peer);
        send_text(new_peer, "new");
        expect_ok(gyre_socket_recv(fresh, &new_in, data, sizeof data, record_outcome, &received));
        run_loop();
        expect(await_outcome(&received), 3);
        assert_memory_equal(data, "new", 3);
        expect(old_received.calls + old_sent.calls, 2);
        expect(recv(new_peer, data, sizeof data, MSG_DONTWAIT), -1);
        gyre_socket_close(fresh);
        reset(old_peer);
        reset(new_peer);
    }
}

static void count_event(void *calls, int fd, unsigned events) {
    count_call(calls);
}

LOOP_TEST(a_reused_watched_descriptor_gets_no_stale_event) {
    int old[2], fresh[2], calls = 0;
    gyre_watcher *watcher;
    expect_ok(pipe(old));
    expect_ok(pipe(fresh));
    int fd = dup(old[0]);
    expect_ok(gyre_watcher_start(&watcher, fd, GYRE_READABLE, count_event, &calls));
    expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    expect(write(old[1], "x", 1), 1);
    gyre_watcher_stop(watcher);
    expect(dup2(fresh[0], fd), fd);
    expect_ok(gyre_watcher_start(&watcher, fd, GYRE_READABLE, count_event, &calls));
    for (int turn = 0; turn < 5; turn++)
        expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    expect(calls, 0);
    expect(write(fresh[1], "x", 1), 1);
    run_until(&calls);
    gyre_watcher_stop(watcher);
    const int all[] = {old[0], old[1], fresh[0], fresh[1], fd};
    for (size_t i = 0; i < 5; i++)
        close(all[i]);
}

static int read_until_closed(void *stream) {
    char byte;
    expect(gyre_read(stream, &byte, 1), -EBADF);
    return 0;
}

static int write_until_closed(void *stream) {
    char *large = calloc(1, 64 << 20);
    expect(gyre_write(stream, large, 64 << 20), -EBADF);
    free(large);
    return 0;
}

static int accept_until_closed(void *listener) {
    gyre_stream *stream;
    expect(gyre_accept(listener, &stream), -EBADF);
    return 0;
}

TASK_TEST(parked_tasks_exclude_others_and_wake_when_closed) {
    for (int settle = 0; settle < 2; settle++) {
        int peer;
        gyre_stream *stream = stream_with_peer(&peer), *other;
        gyre_listener *listener;
        expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_spawn(&scope, read_until_closed, stream);
        gyre_spawn(&scope, write_until_closed, stream);
        gyre_spawn(&scope, accept_until_closed, listener);
        expect_ok(gyre_yield());
        if (settle) expect_ok(gyre_sleep(GYRE_MSEC(5)));
        char byte;
        expect(gyre_read(stream, &byte, 1), -EBUSY);
        expect(gyre_write(stream, "x", 1), -EBUSY);
        expect(gyre_accept(listener, &other), -EBUSY);
        expect(gyre_close(stream), -GYRE_EBROKEN);
        gyre_listener_close(listener);
        expect_ok(gyre_scope_end(&scope));
        close(peer);
    }
}

static void close_own_socket(void *socket, ssize_t result) {
    expect(result, -ECANCELED);
    note("cancelled");
    gyre_socket_close(socket);
}

TEST(freeing_the_loop_pays_what_it_owes) {
    gyre_loop *loop;
    expect_ok(gyre_loop_new(&loop, NULL));
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    gyre_op op;
    char byte;
    expect_ok(gyre_socket_recv(socket, &op, &byte, 1, close_own_socket, socket));
    expect(gyre_loop_run_once(loop, 0), 1);
    expect_ok(gyre_defer(note_call, "deferred "));
    gyre_loop_free(loop);
    assert_string_equal(notes(), "deferred cancelled");
    expect(read(peer, &byte, 1), 0);
    close(peer);
}

/* The default action of SIGPIPE would end the test. */
LOOP_TEST(no_way_of_sending_raises_sigpipe) {
    int pair[2], file = memfd_create("bytes", 0);
    expect(write(file, "x", 1), 1);
    unix_pair(pair);
    close(pair[1]);
    gyre_socket *socket;
    expect_ok(gyre_socket_adopt(&socket, pair[0]));
    gyre_op op;
    struct outcome outcome = {0};
    struct iovec part = {"x", 1};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    expect_ok(gyre_socket_send(socket, &op, "x", 1, record_outcome, &outcome));
    expect(await_outcome(&outcome), -EPIPE);
    expect_ok(gyre_socket_writev(socket, &op, &part, 1, record_outcome, &outcome));
    expect(await_outcome(&outcome), -EPIPE);
    expect_ok(gyre_socket_sendmsg(socket, &op, &message, record_outcome, &outcome));
    expect(await_outcome(&outcome), -EPIPE);
    expect_ok(
        gyre_socket_sendfile(socket, &op, (gyre_slice){0}, file, 0, 1, record_outcome, &outcome));
    expect(await_outcome(&outcome), -EPIPE);
    close(file);
}

static void post_again(void *calls) {
    count_call(calls);
    gyre_post(gyre_loop_current(), post_again, calls);
}

static int do_nothing(void *unused) {
    return 0;
}

TEST(freeing_the_loop_fires_no_timer_and_takes_no_new_post) {
    gyre_loop *loop;
    gyre_timer timer = {0};
    int posts = 0;
    expect_ok(gyre_loop_new(&loop, NULL));
    expect_ok(gyre_spawn(gyre_loop_scope(), do_nothing, NULL));
    run_loop();
    gyre_timer_start(&timer, 0, note_call, "fired");
    expect_ok(gyre_post(loop, post_again, &posts));
    gyre_loop_free(loop);
    assert_string_equal(notes(), "");
    expect(posts, 1);
}

LOOP_TEST(a_shutdown_cannot_overtake_a_send) {
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    gyre_op op;
    struct outcome sent = {0};
    expect_ok(gyre_socket_send(socket, &op, "x", 1, record_outcome, &sent));
    expect(gyre_socket_shutdown(socket, SHUT_WR), -EBUSY);
    expect(await_outcome(&sent), 1);
    expect_ok(gyre_socket_shutdown(socket, SHUT_WR));
    close(peer);
}
