/* Fairness, bounds, threads, and what keeps a loop running. */
#include <dirent.h>
#include <pthread.h>
#include <signal.h>

#include "support/sockets.h"

static int take_turns(void *label) {
    for (int i = 0; i < 3; i++) {
        note(label);
        expect_ok(gyre_yield());
    }
    return 0;
}

TASK_TEST(ready_tasks_and_callbacks_run_in_order) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, take_turns, "a");
    expect_ok(gyre_defer(note_call, "-"));
    gyre_spawn(&scope, take_turns, "b");
    gyre_spawn(&scope, take_turns, "c");
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "a-bcabcabc");
}

static int spin(void *spins) {
    int err;
    while (!(err = gyre_yield()))
        count_call(spins);
    return err;
}

TASK_TEST(busy_tasks_do_not_keep_the_loop_from_flushing_and_polling) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    int spins = 0;
    char byte;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, spin, &spins);
    gyre_spawn(&scope, spin, &spins);
    expect_ok(gyre_write(near, "x", 1));
    expect(gyre_read(far, &byte, 1), 1);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    require(spins > 0);
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    gyre_close(near);
    gyre_close(far);
}

TASK_TEST(a_task_that_always_finds_data_yields) {
    int peer, fired = 0, reads = 0;
    gyre_stream *stream = stream_with_peer(&peer);
    const char *data;
    require(flood(peer, 0) > 20000);
    require(gyre_peek(stream, 20000, &data) >= 20000);
    gyre_timer timer = {0};
    gyre_timer_start(&timer, 0, count_call, &fired);
    for (char byte; reads < 1000; reads++)
        expect(gyre_read(stream, &byte, 1), 1);
    expect(fired, 1);
    gyre_close(stream);
    close(peer);
}

struct flooded {
    gyre_stream *stream;
    int peer;
    size_t sent, received;
};

/* Tops the peer's flood up before each read, so that there is always more. */
static int drink(void *arg) {
    struct flooded *flooded = arg;
    for (;;) {
        const char *data;
        flooded->sent += flood(flooded->peer, flooded->sent);
        ssize_t count = gyre_peek(flooded->stream, 1, &data);
        if (count < 0) return (int)count;
        require(count > 0 && matches_pattern(data, (size_t)count, flooded->received));
        flooded->received += (size_t)count;
        gyre_consume(flooded->stream, (size_t)count);
    }
}

static void ping(gyre_stream *stream, int peer) {
    char byte;
    send_text(peer, "?");
    expect(gyre_read(stream, &byte, 1), 1);
}

TASK_TEST(a_flooding_peer_does_not_starve_a_quiet_one) {
    struct flooded flooded = {0};
    flooded.stream = stream_with_peer(&flooded.peer);
    int quiet_peer;
    gyre_stream *quiet = stream_with_peer(&quiet_peer);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, drink, &flooded);
    while (flooded.received < 16 << 20) {
        size_t before = flooded.received;
        ping(quiet, quiet_peer);
        require(flooded.received - before < 5 << 20);
        expect_ok(gyre_yield());
    }
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    gyre_close(flooded.stream);
    gyre_close(quiet);
    close(flooded.peer);
    close(quiet_peer);
}

TASK_TEST(a_flood_that_nobody_reads_is_pushed_back) {
    int peer, quiet_peer;
    gyre_stream *stream = stream_with_peer(&peer), *quiet = stream_with_peer(&quiet_peer);
    ping(stream, peer);
    size_t before = bytes_allocated(), sent = 0;
    for (int refusals = 0; refusals < 5;) {
        size_t taken = flood(peer, sent);
        refusals = taken ? 0 : refusals + 1;
        sent += taken;
        require(sent < 64 << 20);
        ping(quiet, quiet_peer);
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    }
    gyre_loop_info info = gyre_loop_describe(gyre_loop_current());
    bool bounded_by_ring =
        (info.features & GYRE_FEATURE_MULTISHOT) && !(info.features & GYRE_FEATURE_RECV_LIMIT);
    require(bytes_allocated() - before < (bounded_by_ring ? 9 << 20 : 512 << 10));
    close(peer);
    char *all;
    expect(gyre_read_all(stream, &all, SIZE_MAX), sent);
    require(matches_pattern(all, sent, 0));
    gyre_free(all);
    gyre_close(stream);
    gyre_close(quiet);
    close(quiet_peer);
}

TASK_TEST(a_peer_that_does_not_read_pushes_back_on_the_writer) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    size_t before = bytes_allocated();
    fill_until_blocked(stream);
    require(bytes_allocated() - before < 1 << 20);
    reset(peer);
    require(gyre_close(stream) < 0);
}

TASK_TEST(a_waiting_stream_holds_no_buffer) {
    enum {
        STREAMS = 200
    };
    gyre_stream *streams[STREAMS];
    int peers[STREAMS];
    size_t before = bytes_allocated();
    for (size_t i = 0; i < STREAMS; i++) {
        streams[i] = stream_with_peer(&peers[i]);
        ping(streams[i], peers[i]);
        expect_ok(gyre_write(streams[i], "!", 1) ?: gyre_flush(streams[i]));
        expect_ok(gyre_when_readable(streams[i], note_call, "never", 0));
    }
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    require((bytes_allocated() - before) / STREAMS < 500);
    for (size_t i = 0; i < STREAMS; i++) {
        gyre_close(streams[i]);
        close(peers[i]);
    }
}

LOOP_TEST(deferring_and_posting_are_bounded) {
    int calls = 0;
    for (int i = 0; i < GYRE_QUEUED_MAX; i++)
        expect_ok(gyre_defer(count_call, &calls)
                      ?: gyre_post(gyre_loop_current(), count_call, &calls));
    expect(gyre_defer(count_call, &calls), -EAGAIN);
    expect(gyre_post(gyre_loop_current(), count_call, &calls), -EAGAIN);
    run_loop();
    expect(calls, 2 * GYRE_QUEUED_MAX);
}

static int ping_often(void *unused) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    char byte;
    for (int i = 0; i < 2000; i++)
        expect_ok(gyre_write(near, "x", 1) ?: gyre_read_exactly(far, &byte, 1));
    return gyre_close(near) ?: gyre_close(far);
}

static void *run_own_loop(void *unused) {
    assert_null(gyre_loop_current());
    expect_ok(gyre_run(ping_often, NULL));
    return NULL;
}

TASK_TEST(each_thread_has_one_loop_of_its_own) {
    gyre_loop *second;
    expect(gyre_loop_new(&second, NULL), -EBUSY);
    pthread_t thread;
    expect_ok(pthread_create(&thread, NULL, run_own_loop, NULL));
    expect_ok(ping_often(NULL));
    pthread_join(thread, NULL);
}

static int check_signal_mask(void *unused) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    return sigismember(&mask, SIGINT) && sigismember(&mask, SIGPIPE) &&
           sigismember(&mask, SIGRTMAX);
}

static int pool_threads(void) {
    DIR *listing = opendir("/proc/self/task");
    require(listing);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[300], name[32];
        snprintf(path, sizeof path, "/proc/self/task/%s/comm", entry->d_name);
        FILE *file = entry->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file) continue;
        count += fgets(name, sizeof name, file) && strcmp(name, "gyre-offload\n") == 0;
        fclose(file);
    }
    closedir(listing);
    return count;
}

TASK_TEST(pool_threads_start_lazily_and_block_all_signals) {
    while (pool_threads()) /* an earlier test's, joined and not yet reaped */
        usleep(1000);
    for (int i = 0; i < 20; i++)
        expect(gyre_blocking(check_signal_mask, NULL), 1);
    expect(pool_threads(), 1);
    expect(check_signal_mask(NULL), 0);
}

static void never_signalled(void *unused, int number) {
    require(false);
}

static void never_ready(void *unused, int fd, unsigned events) {
    require(false);
}

LOOP_TEST(run_returns_when_only_unreferenced_things_remain) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    gyre_signal *signal_watcher;
    gyre_watcher *watcher;
    gyre_timer idle = {0}, awaited = {0};
    expect_ok(gyre_when_readable(stream, note_call, "readable", GYRE_UNREFERENCED));
    expect_ok(gyre_signal_start(&signal_watcher, SIGUSR2, never_signalled, NULL));
    expect_ok(gyre_watcher_start(&watcher, peer, GYRE_READABLE, never_ready, NULL));
    gyre_watcher_unref(watcher);
    gyre_timer_start(&idle, gyre_after(GYRE_SEC(1000)), note_call, "idle");
    gyre_timer_unref(&idle);
    gyre_timer_start(&awaited, gyre_after(GYRE_MSEC(2)), note_call, "awaited");
    run_loop();
    assert_string_equal(notes(), "awaited");
    gyre_timer_stop(&idle);
    gyre_watcher_stop(watcher);
    gyre_close(stream);
    close(peer);
}
