/* Reads of 64 KiB and more go straight to the caller's memory, under the same contracts. */
#include <fcntl.h>

#include "support/sockets.h"

enum {
    LARGE = 128 * 1024,
    FILE_SIZE = 8 * LARGE + 1234
};

static char data[LARGE];

static int read_within(gyre_stream *stream, bool exactly, int64_t duration) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(duration));
    int result =
        exactly ? gyre_read_exactly(stream, data, LARGE) : (int)gyre_read(stream, data, LARGE);
    gyre_scope_end(&scope);
    return result;
}

static void write_part(gyre_stream *stream, size_t offset, size_t size) {
    char *pattern = make_pattern(offset + size);
    expect_ok(gyre_write(stream, pattern + offset, size) ?: gyre_flush(stream));
    free(pattern);
}

static int write_the_rest(void *stream) {
    write_part(stream, 3000, LARGE - 2000);
    return gyre_close(stream);
}

TASK_TEST(a_large_read_that_fails_consumes_nothing) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    expect(read_within(near, false, GYRE_MSEC(1)), -ECANCELED);
    write_part(far, 0, 1000);
    expect_ok(gyre_read_exactly(near, data, 100));
    write_part(far, 1000, 1000);
    expect(read_within(near, true, GYRE_MSEC(2)), -ECANCELED);
    write_part(far, 2000, 1000);
    gyre_stream_set_inactivity_limit(near, GYRE_MSEC(2));
    expect(gyre_read_exactly(near, data, LARGE), -ETIMEDOUT);
    gyre_stream_set_inactivity_limit(near, 0);

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_the_rest, far);
    expect_ok(gyre_read_exactly(near, data, LARGE));
    require(matches_pattern(data, LARGE, 100));
    expect(gyre_read_exactly(near, data, LARGE), -GYRE_EEOF);
    expect(gyre_read(near, data, LARGE), 900);
    require(matches_pattern(data, 900, LARGE + 100));
    expect(gyre_read(near, data, LARGE), 0);
    expect_ok(gyre_scope_end(&scope));
    expect_ok(gyre_close(near));
}

static int read_until_closed(void *stream) {
    expect(gyre_read_exactly(stream, data, LARGE), -EBADF);
    return 0;
}

TASK_TEST(a_large_read_has_the_stream_to_itself_and_ends_with_it) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    send_text(peer, "a start");
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, read_until_closed, stream);
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    expect(gyre_read(stream, data, LARGE), -EBUSY);
    expect(gyre_read(stream, data, 1), -EBUSY);
    expect_ok(gyre_close(stream));
    expect_ok(gyre_scope_end(&scope));
    close(peer);
}

TASK_TEST(a_large_read_does_not_take_a_reset_for_the_end) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    reset(peer);
    expect_ok(gyre_write(stream, "x", 1));
    expect(gyre_flush(stream), -ECONNRESET);
    expect(gyre_read(stream, data, LARGE), -ECONNRESET);
    expect(gyre_read_exactly(stream, data, LARGE), -ECONNRESET);
    gyre_close(stream);
}

static int file_of_pattern(void) {
    int fd = gyre_file_open("/tmp", O_RDWR | O_TMPFILE, 0600);
    char *pattern = make_pattern(FILE_SIZE);
    expect_ok(gyre_file_write(fd, pattern, FILE_SIZE, 0) ?: gyre_file_fsync(fd));
    free(pattern);
    return fd;
}

static void evict_a_part(int fd) {
    expect_ok(
        posix_fadvise(fd, random_below(FILE_SIZE), random_below(FILE_SIZE), POSIX_FADV_DONTNEED));
}

TASK_TEST(a_file_reads_the_same_whatever_part_is_cached) {
    int fd = file_of_pattern();
    expect_ok(posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
    for (int i = 0; i < 40; i++) {
        evict_a_part(fd);
        size_t offset = random_below(FILE_SIZE), left = FILE_SIZE - offset;
        ssize_t count = gyre_file_read(fd, data, LARGE, (off_t)offset);
        expect(count, left < LARGE ? left : LARGE);
        require(matches_pattern(data, (size_t)count, offset));
    }
    expect(gyre_file_read(fd, data, LARGE, FILE_SIZE), 0);
    expect(gyre_file_read(fd, data, LARGE, -1), -EINVAL);

    gyre_stream *stream;
    expect_ok(gyre_stream_from_fd(&stream, fd));
    size_t offset = 0;
    for (ssize_t count = 1; count; offset += (size_t)count) {
        evict_a_part(fd);
        count = gyre_read(stream, data, random_below(2) ? LARGE : 1 + random_below(LARGE / 2));
        require(count >= 0 && matches_pattern(data, (size_t)count, offset));
    }
    expect(offset, FILE_SIZE);
    expect_ok(gyre_close(stream));
}

TASK_TEST(reads_from_the_cache_share_the_loop_and_can_be_cancelled) {
    int fd = file_of_pattern(), reads = 0;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    uint64_t turn = gyre_loop_counters().turns;
    for (; gyre_loop_counters().turns == turn; reads++)
        expect(gyre_file_read(fd, data, LARGE, 0), LARGE);
    require(reads <= 16);
    gyre_scope_cancel(&scope);
    expect(gyre_file_read(fd, data, LARGE, 0), -ECANCELED);
    gyre_scope_end(&scope);
    expect_ok(gyre_file_close(fd));
}
