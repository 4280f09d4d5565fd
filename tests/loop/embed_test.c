/* Gyre inside other loops. The hosts never wake by themselves, so a missed event is a hang. */
#include <poll.h>
#include <pthread.h>

#include "support/sockets.h"

#ifdef WITH_LIBUV
#include <uv.h>
#endif

static gyre_loop *loop;

static void open_embedded(void) {
    expect_ok(gyre_loop_new(&loop, &(gyre_loop_options){.embedded = true}));
}

static bool wants_a_step(int timeout_ms) {
    return poll(&(struct pollfd){.fd = gyre_loop_fd(loop), .events = POLLIN}, 1, timeout_ms) > 0;
}

static void host_until(const int *flag) {
    while (!*flag)
        if (wants_a_step(-1)) require(gyre_loop_step(loop) >= 0);
}

static void host_until_quiet(void) {
    for (int steps = 0; wants_a_step(0); steps++)
        require(steps < 10 && gyre_loop_step(loop) >= 0);
}

static int count_in_task(void *counter) {
    for (int i = 0; i < 2000; i++)
        expect_ok(gyre_yield());
    count_call(counter);
    return 0;
}

static int wait_for_event(void *event) {
    return gyre_event_wait(event) ?: (note("set"), 0);
}

static void *post_from_thread(void *counter) {
    expect_ok(gyre_post(loop, count_call, counter));
    return NULL;
}

TEST(the_descriptor_covers_every_kind_of_work_and_is_otherwise_quiet) {
    open_embedded();
    int calls[5] = {0}, peer;
    gyre_timer timer = {0};
    host_until_quiet();
    gyre_timer_start(&timer, gyre_after(GYRE_MSEC(30)), count_call, &calls[0]);
    host_until(&calls[0]);
    host_until_quiet();
    expect_ok(gyre_defer(count_call, &calls[1]));
    host_until(&calls[1]);
    host_until_quiet();
    expect_ok(gyre_spawn(gyre_loop_scope(), count_in_task, &calls[2]));
    host_until(&calls[2]);

    pthread_t thread;
    host_until_quiet();
    expect_ok(pthread_create(&thread, NULL, post_from_thread, &calls[3]));
    host_until(&calls[3]);
    pthread_join(thread, NULL);

    gyre_stream *stream = stream_with_peer(&peer);
    expect_ok(gyre_when_readable(stream, count_call, &calls[4], 0));
    host_until_quiet();
    send_text(peer, "x");
    host_until(&calls[4]);

    gyre_event event = {0};
    expect_ok(gyre_spawn(gyre_loop_scope(), wait_for_event, &event));
    host_until_quiet();
    gyre_event_set(&event);
    host_until_quiet();
    assert_string_equal(notes(), "set");
    gyre_close(stream);
    close(peer);
    gyre_loop_free(loop);
}

LOOP_TEST(a_loop_that_is_not_embedded_has_no_descriptor) {
    expect(gyre_loop_fd(gyre_loop_current()), -EINVAL);
}

#ifdef WITH_LIBUV

static uv_poll_t gyre_watcher_in_uv;
static uv_timer_t uv_timer;
static gyre_channel *from_uv;
static int peer, sum;

/* Each number goes from a libuv timer through a channel, a Gyre timer and a socket. */
static int add_numbers(void *unused) {
    gyre_stream *stream = stream_with_peer(&peer);
    for (char number; gyre_channel_recv(from_uv, &number) == 0; sum += number) {
        expect_ok(gyre_sleep(GYRE_MSEC(2)));
        expect(write(peer, &number, 1), 1);
        expect(gyre_read(stream, &number, 1), 1);
    }
    close(peer);
    uv_close((uv_handle_t *)&gyre_watcher_in_uv, NULL);
    return gyre_close(stream);
}

static void send_number(uv_timer_t *timer) {
    static char number;
    expect_ok(gyre_channel_try_send(from_uv, &(char){++number}));
    if (number < 5) return;
    gyre_channel_close(from_uv);
    uv_close((uv_handle_t *)timer, NULL);
}

static void step_gyre(uv_poll_t *watcher, int status, int events) {
    require(gyre_loop_step(loop) >= 0);
}

/* libuv keeps a pipe of its own from its first loop on, which is no leak of ours. */
__attribute__((constructor)) static void warm_up_libuv(void) {
    uv_loop_t host;
    if (uv_loop_init(&host) == 0) uv_loop_close(&host);
}

TEST(gyre_runs_inside_libuv) {
    uv_loop_t host;
    expect_ok(uv_loop_init(&host));
    open_embedded();
    expect_ok(uv_poll_init(&host, &gyre_watcher_in_uv, gyre_loop_fd(loop)));
    expect_ok(uv_poll_start(&gyre_watcher_in_uv, UV_READABLE, step_gyre));

    expect_ok(gyre_channel_new(&from_uv, 1, GYRE_UNBOUNDED));
    expect_ok(gyre_spawn(gyre_loop_scope(), add_numbers, NULL));
    expect_ok(uv_timer_init(&host, &uv_timer));
    expect_ok(uv_timer_start(&uv_timer, send_number, 5, 5));
    expect_ok(uv_run(&host, UV_RUN_DEFAULT));
    expect(sum, 15);

    gyre_channel_free(from_uv);
    gyre_loop_free(loop);
    expect_ok(uv_loop_close(&host));
}

#else

TEST(gyre_runs_inside_libuv) {
    print_message("skipped: libuv was not found\n");
    skip();
}

#endif
