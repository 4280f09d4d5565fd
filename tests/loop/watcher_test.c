#include <fcntl.h>

#include "support/sockets.h"

struct seen {
    gyre_watcher *watcher;
    int calls;
    unsigned events;
};

static void see(void *arg, int fd, unsigned events) {
    ((struct seen *)arg)->calls++;
    ((struct seen *)arg)->events = events;
}

static unsigned next_events(struct seen *seen) {
    seen->calls = 0;
    run_until(&seen->calls);
    return seen->events;
}

static void expect_silence(struct seen *seen) {
    seen->calls = 0;
    for (int turn = 0; turn < 5; turn++)
        require(gyre_loop_run_once(gyre_loop_current(), 0) >= 0);
    expect(seen->calls, 0);
}

LOOP_TEST(a_watcher_is_level_triggered_and_can_be_modified) {
    int pair[2];
    unix_pair(pair);
    struct seen seen = {0};
    expect_ok(gyre_watcher_start(&seen.watcher, pair[0], GYRE_READABLE, see, &seen));
    expect_silence(&seen);
    expect_ok(gyre_watcher_modify(seen.watcher, GYRE_WRITABLE));
    expect(next_events(&seen), GYRE_WRITABLE);
    expect_ok(gyre_watcher_modify(seen.watcher, GYRE_READABLE));
    expect_silence(&seen);
    send_text(pair[1], "x");
    for (int i = 0; i < 3; i++)
        expect(next_events(&seen), GYRE_READABLE);

    expect_ok(gyre_watcher_modify(seen.watcher, 0));
    close(pair[1]);
    expect_silence(&seen);
    run_loop();
    expect_ok(gyre_watcher_modify(seen.watcher, GYRE_READABLE | GYRE_WRITABLE));
    expect(next_events(&seen), GYRE_READABLE | GYRE_WRITABLE);
    gyre_watcher_stop(seen.watcher);
    expect_silence(&seen);
    expect_ok(close(pair[0]));
}

LOOP_TEST(a_hang_up_wakes_a_reader) {
    int ends[2];
    expect_ok(pipe(ends));
    struct seen seen = {0};
    expect_ok(gyre_watcher_start(&seen.watcher, ends[0], GYRE_READABLE, see, &seen));
    expect_silence(&seen);
    close(ends[1]);
    expect(next_events(&seen), GYRE_READABLE);
    gyre_watcher_stop(seen.watcher);
    close(ends[0]);
}

LOOP_TEST(files_are_always_ready) {
    const char *paths[] = {"/dev/null", "/proc/self/exe"};
    for (size_t i = 0; i < 2; i++) {
        int fd = open(paths[i], O_RDONLY);
        struct seen seen = {0};
        expect_ok(gyre_watcher_start(&seen.watcher, fd, GYRE_READABLE, see, &seen));
        expect(next_events(&seen), GYRE_READABLE);
        gyre_watcher_stop(seen.watcher);
        close(fd);
    }
}

LOOP_TEST(bad_watchers_are_refused) {
    gyre_watcher *first, *second;
    expect(gyre_watcher_start(&first, -1, GYRE_READABLE, see, NULL), -EBADF);
    expect(gyre_watcher_start(&first, STDERR_FILENO, 64, see, NULL), -EINVAL);
    expect_ok(gyre_watcher_start(&first, STDERR_FILENO, 0, see, NULL));
    expect(gyre_watcher_start(&second, STDERR_FILENO, 0, see, NULL), -EEXIST);
}

/* More than a submission queue holds, and more than one wait returns. */
LOOP_TEST(many_descriptors_are_all_served) {
    enum {
        COUNT = 900
    };
    static struct seen seen[COUNT];
    int ends[2], copies[COUNT];
    expect_ok(pipe(ends));
    for (size_t i = 0; i < COUNT; i++)
        expect_ok(gyre_watcher_start(&seen[i].watcher, copies[i] = dup(ends[0]), GYRE_READABLE, see,
                                     &seen[i]));
    expect(write(ends[1], "x", 1), 1);
    for (size_t i = 0; i < COUNT; i++)
        run_until(&seen[i].calls);
    for (size_t i = 0; i < COUNT; i++) {
        gyre_watcher_stop(seen[i].watcher);
        close(copies[i]);
    }
    close(ends[0]);
    close(ends[1]);
}

LOOP_TEST(an_unreferenced_watcher_of_a_file_lets_the_run_end) {
    int fd = open("/dev/null", O_RDONLY);
    struct seen seen = {0};
    expect_ok(gyre_watcher_start(&seen.watcher, fd, GYRE_READABLE, see, &seen));
    gyre_watcher_unref(seen.watcher);
    run_loop();
    gyre_watcher_stop(seen.watcher);
    close(fd);
}
