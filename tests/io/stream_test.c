#include "support/sockets.h"

TASK_TEST(lines_come_whole_however_they_arrive) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char line[8];
    send_text(peer, "one\r\n\n123456\ntoo long\n");
    expect(gyre_read_line(stream, line, sizeof line), 5);
    assert_string_equal(line, "one\r\n");
    expect(gyre_read_line(stream, line, sizeof line), 1);
    expect(gyre_read_line(stream, line, sizeof line), 7);
    assert_string_equal(line, "123456\n");
    expect(gyre_read_line(stream, line, sizeof line), -EMSGSIZE);
    expect_ok(gyre_read_exactly(stream, line, 4));
    expect(gyre_read_line(stream, line, sizeof line), 5);
    assert_string_equal(line, "long\n");
    send_text(peer, "1234567");
    close(peer);
    expect(gyre_read_line(stream, line, sizeof line), 7);
    assert_string_equal(line, "1234567");
    expect(gyre_read_line(stream, line, sizeof line), 0);
    expect_ok(gyre_close(stream));
}

TASK_TEST(a_failed_read_consumes_nothing) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char data[8], *all;
    send_text(peer, "short");
    close(peer);
    expect(gyre_read_exactly(stream, data, 6), -GYRE_EEOF);
    expect(gyre_read_all(stream, &all, 4), -EMSGSIZE);
    expect(gyre_read_all(stream, &all, 5), 5);
    assert_string_equal(all, "short");
    gyre_free(all);
    expect(gyre_read(stream, data, sizeof data), 0);
    expect_ok(gyre_close(stream));
}

TASK_TEST(peek_shows_the_bytes_in_place) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    const char *first, *again;
    expect(gyre_peek(stream, 0, &first), 0);
    send_text(peer, "abcdef");
    expect(gyre_peek(stream, 6, &first), 6);
    gyre_consume(stream, 2);
    expect(gyre_peek(stream, 1, &again), 4);
    assert_ptr_equal(again, first + 2);
    assert_memory_equal(again, "cdef", 4);
    expect_ok(gyre_close(stream));
    close(peer);
}

enum {
    TOTAL = 24 << 20
};

static int write_in_random_pieces(void *stream) {
    char *data = make_pattern(TOTAL);
    for (size_t offset = 0, size; offset < TOTAL; offset += size) {
        size = random_below(1U << random_below(20));
        if (size > TOTAL - offset) size = TOTAL - offset;
        size_t cut = random_below((uint32_t)size + 1);
        struct iovec parts[] = {{data + offset, cut}, {data + offset + cut, size - cut}};
        expect_ok(random_below(2) ? gyre_writev(stream, parts, 2)
                                  : gyre_write(stream, data + offset, size));
        if (!random_below(20)) expect_ok(gyre_flush(stream));
    }
    free(data);
    return gyre_close(stream);
}

TASK_TEST(any_mix_of_writes_and_reads_keeps_the_bytes) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_in_random_pieces, far);
    static char data[1 << 18];
    size_t offset = 0;
    for (ssize_t count = 1; count; offset += (size_t)count) {
        size_t size = 1 + random_below(1U << random_below(18));
        if (random_below(2) && size <= TOTAL - offset)
            count = gyre_read_exactly(near, data, size) ?: (ssize_t)size;
        else
            count = gyre_read(near, data, size);
        require(count >= 0 && matches_pattern(data, (size_t)count, offset));
    }
    expect(offset, TOTAL);
    expect_ok(gyre_scope_end(&scope));
    expect_ok(gyre_close(near));
}

/* Each send on this kind of socket is a packet, so they can be counted. */
TASK_TEST(small_writes_leave_as_one_send) {
    int pair[2];
    gyre_socket *socket;
    gyre_stream *stream;
    expect_ok(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair));
    expect_ok(gyre_socket_adopt(&socket, pair[0]));
    expect_ok(gyre_stream_from_socket(&stream, socket));
    for (int i = 0; i < 20; i++)
        expect_ok(gyre_printf(stream, "%02d", i));
    expect_ok(gyre_printf(stream, "%1000s", "end"));
    expect(gyre_wait_ready(pair[1], GYRE_READABLE), GYRE_READABLE);
    char data[2000];
    expect(recv(pair[1], data, sizeof data, 0), 1040);
    assert_memory_equal(data, "000102", 6);
    assert_memory_equal(data + 1037, "end", 3);
    expect_ok(gyre_close(stream));
    close(pair[1]);
}

TASK_TEST(half_close_ends_one_direction) {
    gyre_stream *near, *far;
    stream_pair(&near, &far);
    char *text;
    expect_ok(gyre_write(near, "ask", 3));
    expect_ok(gyre_shutdown(near));
    expect(gyre_write(near, "more", 4), -EPIPE);
    expect(gyre_read_all(far, &text, 100), 3);
    gyre_free(text);
    expect_ok(gyre_write(far, "answer", 6));
    expect_ok(gyre_close(far));
    expect(gyre_read_all(near, &text, 100), 6);
    gyre_free(text);
    expect_ok(gyre_close(near));
}

TASK_TEST(a_reset_is_never_taken_for_the_end) {
    for (int write_first = 0; write_first < 2; write_first++) {
        int peer;
        gyre_stream *stream = stream_with_peer(&peer);
        reset(peer);
        if (write_first) {
            expect_ok(gyre_write(stream, "x", 1));
            expect(gyre_flush(stream), -ECONNRESET);
        }
        char byte;
        expect(gyre_read(stream, &byte, 1), -ECONNRESET);
        expect(gyre_read(stream, &byte, 1), -ECONNRESET);
        gyre_close(stream);
    }
}

TASK_TEST(when_readable_waits_without_a_task) {
    int peer, calls = 0;
    gyre_stream *stream = stream_with_peer(&peer);
    char byte;
    expect_ok(gyre_when_readable(stream, count_call, &calls, 0));
    expect(gyre_when_readable(stream, count_call, &calls, 0), -EBUSY);
    expect(gyre_read(stream, &byte, 1), -EBUSY);
    send_text(peer, "ab");
    await_flag(&calls);
    expect(gyre_read(stream, &byte, 1), 1);

    calls = 0;
    expect_ok(gyre_when_readable(stream, count_call, &calls, 0));
    expect(calls, 0);
    await_flag(&calls);

    expect_ok(gyre_when_readable(stream, count_call, &calls, 0));
    expect_ok(gyre_when_readable(stream, NULL, NULL, 0));
    expect(gyre_read(stream, &byte, 1), 1);
    expect_ok(gyre_when_readable(stream, count_call, &calls, 0));
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    expect_ok(gyre_close(stream));
    close(peer);
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    expect(calls, 1);
}

struct text_stream {
    gyre_stream base;
    const char *rest;
};

static ssize_t fill_text(gyre_stream *stream, size_t min, const char **data) {
    return (ssize_t)strlen(*data = ((struct text_stream *)stream)->rest);
}

static void consume_text(gyre_stream *stream, size_t size) {
    ((struct text_stream *)stream)->rest += size;
}

static int close_text(gyre_stream *stream) {
    note("close ");
    return 0;
}

static void destroy_text(gyre_stream *stream) {
    note("destroy");
}

TASK_TEST(a_user_can_write_a_stream) {
    static const gyre_stream_ops ops = {
        .fill = fill_text, .consume = consume_text, .close = close_text, .destroy = destroy_text};
    struct text_stream text = {{.ops = &ops}, "a\nb"};
    char line[8];
    expect(gyre_read_line(&text.base, line, sizeof line), 2);
    expect(gyre_read_line(&text.base, line, sizeof line), 1);
    expect(gyre_write(&text.base, "x", 1), -ENOTSUP);
    assert_null(gyre_stream_socket(&text.base));
    expect_ok(gyre_close(&text.base));
    assert_string_equal(notes(), "close destroy");
}

TASK_TEST(peeked_bytes_stay_put_while_more_arrive) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    const char *data;
    send_text(peer, "abc");
    expect(gyre_peek(stream, 3, &data), 3);
    flood(peer, 0);
    gyre_stream_set_inactivity_limit(stream, 1);
    gyre_peek(stream, SIZE_MAX, &data); /* the cancel of its receive may come too late */
    require(gyre_peek(stream, 1, &data) >= 3);
    flood(peer, 0);
    expect_ok(gyre_sleep(GYRE_MSEC(2)));
    gyre_buffer *reuse = gyre_buffer_new(3);
    memset(reuse->data, 0, 3);
    assert_memory_equal(data, "abc", 3);
    gyre_buffer_free(reuse);
    gyre_close(stream);
    close(peer);
}

static int copy_until_closed(void *streams) {
    gyre_stream **pair = streams;
    expect(gyre_copy(pair[0], pair[1]), -EBADF);
    return 0;
}

TASK_TEST(a_copy_survives_its_source_being_closed_under_a_write) {
    int source_peer;
    gyre_stream *streams[2] = {stream_with_peer(&source_peer)}, *far;
    stream_pair(&streams[1], &far);
    size_t filled = fill_until_blocked(streams[1]);
    flood(source_peer, filled);
    const char *data;
    require(gyre_peek(streams[0], 40000, &data) >= 40000); /* too much to be gathered */
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, copy_until_closed, streams);
    expect_ok(gyre_yield());
    gyre_close(streams[0]);
    require(gyre_peek(far, filled + 1, &data) > (ssize_t)filled);
    require(matches_pattern(data, filled + 1, 0));
    expect_ok(gyre_scope_end(&scope));
    gyre_close_now(streams[1]);
    gyre_close(far);
    close(source_peer);
}

static int sip(void *peer) {
    static char data[16384];
    while (gyre_sleep(GYRE_MSEC(10)) == 0)
        require(recv(*(int *)peer, data, sizeof data, 0) > 0);
    return 0;
}

TASK_TEST(a_peer_that_reads_slowly_is_not_inactive) {
    int peer;
    gyre_stream *stream = stream_with_peer(&peer);
    char *large = calloc(1, 64 << 20);
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(400));
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(1000)));
    gyre_spawn(&scope, sip, &peer);
    expect(gyre_write(stream, large, 64 << 20), -ECANCELED);
    gyre_scope_end(&scope);
    free(large);
    gyre_close(stream);
    close(peer);
}
