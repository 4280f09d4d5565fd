#define ZLIB_CONST

#include <brotli/encode.h>
#include <gyre/decode.h>
#include <gyre/memory.h>
#include <zlib.h>
#include <zstd.h>

#include "support/sockets.h"

enum format {
    GZIP,
    ZLIB,
    BARE_DEFLATE,
    BROTLI,
    ZSTD,
    FORMATS
};

static const gyre_coding codings[] = {GYRE_CODING_GZIP, GYRE_CODING_DEFLATE, GYRE_CODING_DEFLATE,
                                      GYRE_CODING_BROTLI, GYRE_CODING_ZSTD};

static char packed[2 << 20];

/* Encodes into `packed` at `offset`, and returns the end. */
static size_t pack(enum format format, const char *data, size_t size, size_t offset) {
    uint8_t *out = (uint8_t *)packed + offset;
    size_t room = sizeof packed - offset;
    if (format == ZSTD) return offset + ZSTD_compress(out, room, data, size, 1);
    if (format == BROTLI) {
        require(BrotliEncoderCompress(2, 18, BROTLI_MODE_GENERIC, size, (const uint8_t *)data,
                                      &room, out));
        return offset + room;
    }
    static const int bits[] = {31, 15, -15};
    z_stream zlib = {.next_in = (const Bytef *)data,
                     .avail_in = (uInt)size,
                     .next_out = out,
                     .avail_out = (uInt)room};
    expect(deflateInit2(&zlib, 1, Z_DEFLATED, bits[format], 8, Z_DEFAULT_STRATEGY), Z_OK);
    expect(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return offset + zlib.total_out;
}

static size_t pack_pattern(enum format format, size_t size) {
    char *data = make_pattern(size);
    size_t end = pack(format, data, size, 0);
    free(data);
    return end;
}

/* Gives the start of `packed` in pieces of random size, and then `ending`. */
static struct source {
    gyre_stream base;
    size_t start, arrived, size;
    uint32_t largest_piece;
    int ending, closes;
    bool parks, ended;
} source;

static ssize_t fill_source(gyre_stream *stream, size_t min, const char **data) {
    while (source.arrived - source.start < min && source.arrived < source.size) {
        int err = source.parks ? gyre_yield() : 0;
        if (err) return err;
        source.arrived += 1 + random_below(source.largest_piece);
        if (source.arrived > source.size) source.arrived = source.size;
    }
    *data = packed + source.start;
    if (source.arrived - source.start < min) source.ended = true;
    return source.ended ? source.ending : (ssize_t)(source.arrived - source.start);
}

static void consume_source(gyre_stream *stream, size_t size) {
    source.start += size;
}

static int close_source(gyre_stream *stream) {
    source.closes++;
    return 0;
}

static void destroy_source(gyre_stream *stream) {
}

static gyre_stream *open_source(size_t size, uint32_t largest_piece) {
    static const gyre_stream_ops ops = {.fill = fill_source,
                                        .consume = consume_source,
                                        .close = close_source,
                                        .destroy = destroy_source};
    source = (struct source){.base.ops = &ops, .size = size, .largest_piece = largest_piece};
    return &source.base;
}

static gyre_stream *open_decoder(enum format format, size_t size, uint32_t largest_piece) {
    gyre_stream *stream;
    expect_ok(gyre_decode(&stream, open_source(size, largest_piece), codings[format], NULL));
    return stream;
}

/* Reads the pattern in random amounts, and closes. Returns its length or the error. */
static ssize_t read_pattern(gyre_stream *stream) {
    const char *data;
    ssize_t count, total = 0;
    while ((count = gyre_peek(stream, 1 + random_below(random_below(8) ? 9 : 99999), &data)) > 0) {
        size_t used = 1 + random_below((uint32_t)count);
        require(matches_pattern(data, used, (size_t)total));
        gyre_consume(stream, used);
        total += (ssize_t)used;
    }
    expect_ok(gyre_close(stream));
    expect(source.closes, 1);
    return count ?: total;
}

TEST(codings_are_named_in_any_case) {
    gyre_coding coding;
    require(gyre_coding_parse(&coding, (gyre_slice){"X-GZip", 6}) && coding == GYRE_CODING_GZIP);
    require(gyre_coding_parse(&coding, (gyre_slice){"br", 2}) && coding == GYRE_CODING_BROTLI);
    require(!gyre_coding_parse(&coding, (gyre_slice){"none", 4}));
}

TASK_TEST(any_split_decodes_the_same) {
    static const size_t sizes[] = {0, 1, 1000, 65536, 131072, 300001};
    for (enum format format = 0; format < FORMATS; format++) {
        for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
            size_t size = pack_pattern(format, sizes[i]);
            for (uint32_t piece = 1; piece < 1000000; piece *= 15) {
                expect(read_pattern(open_decoder(format, size, piece)), sizes[i]);
                require(source.ended);
            }
        }
    }
}

TASK_TEST(any_cut_is_reported) {
    for (enum format format = 0; format < FORMATS; format++) {
        size_t size = pack_pattern(format, 600);
        expect(read_pattern(open_decoder(format, 0, 1)), 0);
        for (size_t cut = 1; cut < size; cut++)
            expect(read_pattern(open_decoder(format, cut, 50)), -GYRE_EHTTP_TRUNCATED);
    }
}

TASK_TEST(members_and_frames_are_joined) {
    char *data = make_pattern(300);
    for (enum format format = GZIP; format <= ZSTD; format += ZSTD - GZIP) {
        size_t first = pack(format, data, 100, 0), size = pack(format, data + 100, 200, first);
        for (uint32_t piece = 1; piece < 1000; piece *= 3)
            expect(read_pattern(open_decoder(format, size, piece)), 300);
        for (size_t cut = first + 1; cut < size; cut++)
            expect(read_pattern(open_decoder(format, cut, 50)), -GYRE_EHTTP_TRUNCATED);
    }
    free(data);
}

TASK_TEST(garbage_after_the_end_is_passed_over_within_a_bound) {
    for (enum format format = 0; format < FORMATS; format++) {
        size_t size = pack_pattern(format, 100);
        memset(packed + size, 0, sizeof packed - size);
        packed[size] = 0x1f;
        expect(read_pattern(open_decoder(format, size + 9, 1)),
               format == ZSTD ? -GYRE_EHTTP_CORRUPT : 100);
        expect(read_pattern(open_decoder(format, sizeof packed, 9999)), -GYRE_EHTTP_CORRUPT);
    }
}

TASK_TEST(damage_and_a_wide_zstd_window_are_refused) {
    size_t size = pack_pattern(GZIP, 100);
    packed[size - 6] ^= 1;
    expect(read_pattern(open_decoder(GZIP, size, 9)), -GYRE_EHTTP_CORRUPT);
    static const uint8_t empty_frame[] = {0x28, 0xb5, 0x2f, 0xfd, 0, (23 - 10) << 3, 1, 0, 0};
    memcpy(packed, empty_frame, sizeof empty_frame);
    expect(read_pattern(open_decoder(ZSTD, sizeof empty_frame, 1)), 0);
    packed[5]++;
    expect(read_pattern(open_decoder(ZSTD, sizeof empty_frame, 1)), -GYRE_EHTTP_CORRUPT);
}

/* An input that has all arrived is decoded by other means, which must come to the same end. */
TASK_TEST(damage_anywhere_ends_the_same_whole_or_in_pieces) {
    char *data = make_pattern(400);
    for (enum format format = GZIP; format <= ZSTD; format += ZSTD - GZIP) {
        size_t size = pack(format, data, 100, pack(format, data + 100, 300, 0));
        for (size_t bit = 0; bit < 8 * size; bit += 1 + random_below(4)) {
            packed[bit / 8] = (char)(packed[bit / 8] ^ 1 << bit % 8);
            char *whole = NULL, *pieced = NULL;
            gyre_stream *stream = open_decoder(format, size, 1);
            ssize_t result = gyre_read_all(stream, &pieced, 1 << 20);
            gyre_close(stream);
            stream = open_decoder(format, size, 1);
            source.arrived = size;
            expect(gyre_read_all(stream, &whole, 1 << 20), result);
            gyre_close(stream);
            require(result < 0 || memcmp(whole, pieced, (size_t)result) == 0);
            gyre_free(whole);
            gyre_free(pieced);
            packed[bit / 8] = (char)(packed[bit / 8] ^ 1 << bit % 8);
        }
    }
    free(data);
}

TASK_TEST(an_input_of_known_size_is_awaited_whole_but_not_for_long) {
    const size_t size = pack_pattern(GZIP, 200000);
    const gyre_decode_limits limits = {.input_size = size};
    gyre_stream *stream;
    const char *data;
    expect_ok(gyre_decode(&stream, open_source(size, 99), GYRE_CODING_GZIP, &limits));
    expect(gyre_peek(stream, 1, &data), 200000);
    expect(read_pattern(stream), 200000);

    int peer;
    expect_ok(gyre_decode(&stream, stream_with_peer(&peer), GYRE_CODING_GZIP, &limits));
    expect(write(peer, packed, size / 2), size / 2);
    ssize_t count = gyre_peek(stream, 1, &data);
    require(count > 0 && matches_pattern(data, (size_t)count, 0));
    gyre_close(stream);
    close(peer);
}

TASK_TEST(the_source_s_error_shows_after_a_whole_body) {
    for (enum format format = 0; format < FORMATS; format++) {
        gyre_stream *stream = open_decoder(format, pack_pattern(format, 100), 9);
        source.ending = -ECONNRESET;
        expect(read_pattern(stream), -ECONNRESET);
    }
}

TASK_TEST(a_bomb_is_stopped_in_flat_memory_while_the_loop_runs) {
    const size_t size = 16 << 20;
    char *zeros = calloc(1, size);
    for (enum format format = 0; format < FORMATS; format++) {
        gyre_stream *stream;
        const gyre_decode_limits limits = {.size = size / 2, .ratio = 20};
        expect_ok(gyre_decode(&stream, open_source(pack(format, zeros, size, 0), 1 << 20),
                              codings[format], &limits));
        gyre_timer timer = {0};
        int fired = 0;
        gyre_timer_start(&timer, gyre_now(), count_call, &fired);
        size_t before = bytes_allocated(), total = 0;
        const char *data;
        ssize_t count;
        for (; (count = gyre_peek(stream, 1, &data)) > 0; total += (size_t)count) {
            require(bytes_allocated() < before + (1 << 20));
            gyre_consume(stream, (size_t)count);
        }
        expect(count, -GYRE_EHTTP_BOMB);
        require(fired && total > size / 2 && total < size);
        gyre_close(stream);
    }
    free(zeros);
}

TASK_TEST(stacked_codings_share_one_ratio) {
    const size_t size = 4 << 20;
    char *data = calloc(1, size), *inner;
    size_t once = pack(GZIP, data, size, 0);
    gyre_stream *stream = open_decoder(GZIP, pack(GZIP, memcpy(data, packed, once), once, 0), 999);
    const gyre_decode_limits limits = {.size = 1, .ratio = 2000}; /* beyond one gzip's reach */
    expect_ok(gyre_decode(&stream, stream, GYRE_CODING_GZIP, &limits));
    expect(gyre_read_all(stream, &inner, size), -GYRE_EHTTP_BOMB);
    gyre_close(stream);
    free(data);
}

static int cancel_soon(void *scope) {
    for (uint32_t turns = random_below(6); turns; turns--)
        gyre_yield();
    gyre_scope_cancel(scope);
    return 0;
}

TASK_TEST(a_cancelled_read_loses_nothing) {
    for (enum format format = 0; format < FORMATS; format++) {
        gyre_stream *stream = open_decoder(format, pack_pattern(format, 20000), 20);
        source.parks = true;
        for (size_t total = 0; total < 20000;) {
            char data[1000];
            gyre_scope scope;
            gyre_scope_begin(&scope, GYRE_NEVER);
            gyre_spawn(&scope, cancel_soon, &scope);
            int err = gyre_read_exactly(stream, data, sizeof data);
            expect_ok(gyre_scope_end(&scope));
            if (err == -ECANCELED) continue;
            require(!err && matches_pattern(data, sizeof data, total));
            total += sizeof data;
        }
        expect(read_pattern(stream), 0);
    }
}

TASK_TEST(any_allocation_may_fail) {
    for (enum format format = 0; format < FORMATS; format++) {
        size_t size = pack_pattern(format, 100000), nth = 1;
        for (bool failed = true; failed; nth++) {
            gyre_stream *stream;
            fail_allocation(nth);
            ssize_t result = gyre_decode(&stream, open_source(size, 999), codings[format], NULL)
                                 ?: read_pattern(stream);
            failed = allocation_failed();
            fail_allocation(0);
            require(result == 100000 || (failed && result == -ENOMEM));
            expect(source.closes, 1);
        }
    }
}

static int read_until_closed(void *stream) {
    expect(gyre_read(stream, &(char){0}, 1), -EBADF);
    return 0;
}

TASK_TEST(a_wait_ends_at_the_limit_or_on_close) {
    int peer;
    gyre_stream *stream;
    const char *data;
    expect_ok(gyre_decode(&stream, stream_with_peer(&peer), GYRE_CODING_GZIP, NULL));
    expect(gyre_peek(stream, 0, &data), 0);
    gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(1));
    expect(gyre_peek(stream, 1, &data), -ETIMEDOUT);
    gyre_stream_set_inactivity_limit(stream, 0);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, read_until_closed, stream);
    expect_ok(gyre_yield());
    expect_ok(gyre_close(stream));
    expect_ok(gyre_scope_end(&scope));
    close(peer);
}
