#include "base/slice.h"
#include "base/util.h"

#include <gyre/error.h>
#include <gyre/http1.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define OK "HTTP/1.1 200 OK\r\n"
#define POST "POST / HTTP/1.1\r\nHost: h\r\n"
#define EMPTY "Content-Length: 0\r\n\r\n"
#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n"
#define HELLO "5\r\nhello\r\n0\r\n\r\n"

typedef enum message_role {
    RESPONSE,
    ANSWER_TO_HEAD,
    REQUEST
} message_role;
enum {
    CLOSE,
    KEEP
};

/* One whole message. If `error` is 0, it has this body, and this effect on the connection. */
typedef struct example {
    message_role role;
    const char *text, *body;
    int connection, error;
} example;

#define READ(role, text, body, connection)                                                         \
    { role, text, body, connection, 0 }
#define REFUSED(role, text, error)                                                                 \
    { role, text, "", CLOSE, -GYRE_EHTTP_##error }

/* clang-format off */
static const example examples[] = {
    READ(RESPONSE, OK "Content-Length: 5\r\n\r\nhello", "hello", KEEP),
    READ(RESPONSE, "\r\n\nHTTP/1.1 200\ncONTENT-lENGTH \t:2 \n\nhi", "hi", KEEP),
    READ(RESPONSE, OK "no colon\r\nX: \x01\xff\r!\r\n" EMPTY, "", KEEP),
    READ(RESPONSE, OK "Content-Length:\r\n 2\r\nX: y\r\n Content-Length: 3\r\n\r\nhi", "hi", KEEP),
    READ(RESPONSE, OK "Content-Length: 2, 2\r\nContent-Length: 02\r\n\r\nhi", "hi", KEEP),
    READ(RESPONSE, OK "Content\rLength: 1\r\nContent-Lengths: 1\r\n\r\nhi", "hi", CLOSE),
    READ(RESPONSE, OK "Content-Length: 1\r\n" CHUNKED HELLO, "hello", CLOSE),
    READ(RESPONSE, OK "Transfer-Encoding: identity, Chunked\r\n\r\n" HELLO, "hello", KEEP),
    READ(RESPONSE, OK "Transfer-Encoding: identity\r\n\r\nhi", "hi", CLOSE),
    READ(RESPONSE, OK CHUNKED "1 \nh\n0A;\x01\r\"\r\n0123456789\r\n0;x\nodd\n\n", "h0123456789", KEEP),
    READ(RESPONSE, OK "Connection: x,\tCLOSE ,keep-alive\r\n" EMPTY, "", CLOSE),
    READ(RESPONSE, OK "Connection: closed, not close\r\n" EMPTY, "", KEEP),
    READ(RESPONSE, "HTTP/1.0 200 OK\r\n" EMPTY, "", CLOSE),
    READ(RESPONSE, "HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n" EMPTY, "", KEEP),
    READ(RESPONSE, "HTTP/1.0 200 OK\r\nConnection: keep-alive\r\n" CHUNKED HELLO, "hello", CLOSE),
    READ(RESPONSE, "HTTP/1.1 101 Switching Protocols\r\n\r\n", "", CLOSE),
    READ(RESPONSE, "HTTP/1.1 103 Early Hints\r\n\r\n", "", KEEP),
    READ(RESPONSE, "HTTP/1.1 204 No Content\r\n" CHUNKED, "", KEEP),
    READ(RESPONSE, "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n", "", KEEP),
    READ(ANSWER_TO_HEAD, OK "Content-Length: 9223372036854775807\r\n\r\n", "", KEEP),
    READ(ANSWER_TO_HEAD, OK "Transfer-Encoding: gzip\r\n\r\n", "", KEEP),
    REFUSED(RESPONSE, "<", START_LINE),
    REFUSED(RESPONSE, "\r\nHTTX", START_LINE),
    REFUSED(RESPONSE, "HTTP/2", START_LINE),
    REFUSED(RESPONSE, "HTTP/1.1 20 OK\r\n", START_LINE),
    REFUSED(RESPONSE, "HTTP/1.1 2000\r\n", START_LINE),
    REFUSED(RESPONSE, "HTTP/1.1 099\r\n", START_LINE),
    REFUSED(RESPONSE, OK "Content-Length: 1\r\n" EMPTY, LENGTH),
    REFUSED(RESPONSE, OK "Content-Length: 5, 6\r\n\r\n", LENGTH),
    REFUSED(RESPONSE, OK "Content-Length: 5\r\n 5\r\n\r\n", LENGTH),
    REFUSED(RESPONSE, OK "Content-Length: +5\r\n\r\n", LENGTH),
    REFUSED(RESPONSE, OK "Content-Length:\r\n\r\n", LENGTH),
    REFUSED(RESPONSE, OK "Content-Length: 9223372036854775808\r\n\r\n", LENGTH),
    REFUSED(RESPONSE, OK "Transfer-Encoding: gzip, chunked\r\n\r\n", CODING),
    REFUSED(RESPONSE, OK CHUNKED "\r\n", CHUNK),
    REFUSED(RESPONSE, OK CHUNKED "0x5\r\n", CHUNK),
    REFUSED(RESPONSE, OK CHUNKED "5\r5\r\n", CHUNK),
    REFUSED(RESPONSE, OK CHUNKED "1\r\nhi\r\n", CHUNK),
    REFUSED(RESPONSE, OK CHUNKED "8000000000000000\r\n", CHUNK),

    READ(REQUEST, "\r\nGET /a?b HTTP/1.1\r\nhost:[::1]:80\r\nX: \xff\t\r\n\r\n", "", KEEP),
    READ(REQUEST, "GET / HTTP/1.0\r\n\r\n", "", CLOSE),
    READ(REQUEST, "GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n", "", KEEP),
    READ(REQUEST, POST "Connection: close\r\nContent-Length: 2\r\n\r\nhi", "hi", CLOSE),
    READ(REQUEST, POST CHUNKED "2 ; a = \"\\\";\" ;b;c=d\r\nhi\r\n0\r\nX: y\r\n\r\n", "hi", KEEP),
    REFUSED(REQUEST, "\x16", START_LINE),
    REFUSED(REQUEST, "\nGET", START_LINE),
    REFUSED(REQUEST, " GET", START_LINE),
    REFUSED(REQUEST, "GET  /", START_LINE),
    REFUSED(REQUEST, "GET /\r\n", START_LINE),
    REFUSED(REQUEST, "GET /\x7f", START_LINE),
    REFUSED(REQUEST, "GET / HTTP/1.1\n", START_LINE),
    REFUSED(REQUEST, "GET / HTTP/1.11", START_LINE),
    REFUSED(REQUEST, "GET / HTTP/1.1\r\n\r\n", HEADER),
    REFUSED(REQUEST, "GET / HTTP/1.1\r\nHost: a/b\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "Host: h\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X: a\r\n b\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X : a\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST ": a\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X: a\rb\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X: a\nY: b\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "X: \x01\r\n\r\n", HEADER),
    REFUSED(REQUEST, POST "\n", HEADER),
    REFUSED(REQUEST, POST "Content-Length: 0\r\n" EMPTY, LENGTH),
    REFUSED(REQUEST, POST "Content-Length: -1\r\n\r\n", LENGTH),
    REFUSED(REQUEST, POST "Content-Length: 5\r\n" CHUNKED, LENGTH),
    REFUSED(REQUEST, POST "Transfer-Encoding: identity\r\n\r\n", CODING),
    REFUSED(REQUEST, POST "Transfer-Encoding:\r\n\r\n", CODING),
    REFUSED(REQUEST, POST "Transfer-Encoding: chunked\r\n" CHUNKED, CODING),
    REFUSED(REQUEST, "POST / HTTP/1.0\r\n" CHUNKED, CODING),
    REFUSED(REQUEST, POST CHUNKED "1\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "1 \r\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "1;\r\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "1;a\rb\r\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "1;a=\"\r\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "1\r\nh\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "0\r\nGET / HTTP/1.1\r\n\r\n", CHUNK),
    REFUSED(REQUEST, POST CHUNKED "0\r\n\n", CHUNK),
};
/* clang-format on */

typedef struct outcome {
    int error;
    bool complete, keep_alive;
    size_t used, body_size;
    char body[1024];
} outcome;

static size_t random_below(size_t bound) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

static ssize_t parse_head(gyre_http1_head *head, message_role role, gyre_slice bytes, size_t seen) {
    if (role == REQUEST) return gyre_http1_parse_request(head, bytes, seen);
    return gyre_http1_parse_response(head, bytes, seen, role == ANSWER_TO_HEAD);
}

static void read_body(outcome *out, gyre_http1_body *body, gyre_slice text, size_t step_max) {
    while (out->used < text.size && (body->available || !body->done)) {
        gyre_slice piece = slice_skip(text, out->used);
        piece.size = min_size(piece.size, step_max ? 1 + random_below(step_max) : SIZE_MAX);
        ssize_t used = gyre_http1_body_advance(body, piece);
        if (used < 0) {
            out->error = (int)used;
            return;
        }
        piece = slice_skip(piece, (size_t)used);
        if (piece.size > body->available) piece.size = (size_t)body->available;
        assert_true(out->body_size + piece.size < sizeof out->body);
        slice_copy(out->body + out->body_size, piece);
        out->body_size += piece.size;
        body->available -= piece.size;
        out->used += (size_t)used + piece.size;
    }
}

/* Reads a message that arrives in pieces of up to `step_max` bytes, or whole if that is 0. The
 * text is moved to a block of its exact size, so that a sanitizer sees any read past the end. */
static outcome read_message(message_role role, gyre_slice text, size_t step_max) {
    char *copy = malloc(text.size ?: 1);
    if (!copy) abort();
    text = slice_between(copy, slice_copy(copy, text));

    gyre_http1_head head;
    ssize_t size = 0;
    for (size_t seen = 0, arrived; !size && seen < text.size; seen = arrived) {
        arrived = step_max ? min_size(text.size, seen + 1 + random_below(step_max)) : text.size;
        size = parse_head(&head, role, (gyre_slice){text.data, arrived}, seen);
    }
    outcome out = {.error = size < 0 ? (int)size : 0};
    if (size > 0) {
        for (gyre_http_header header; gyre_http1_next_header(&head.fields, &header);)
            assert_true(gyre_http_is_token(header.name));
        out.used = (size_t)size;
        out.keep_alive = head.keep_alive;
        gyre_http1_body body;
        gyre_http1_body_init(&body, &head);
        read_body(&out, &body, text, step_max);
        out.complete = body.done && (!body.available || head.framing == GYRE_HTTP1_UNTIL_CLOSE);
    }
    free(copy);
    return out;
}

static void reads_each_example_however_it_is_split(void **state) {
    for (const example *test = examples; test < examples + COUNT_OF(examples); test++) {
        gyre_slice text = slice_of(test->text);
        for (size_t step_max = 0; step_max < 40; step_max++) {
            outcome out = read_message(test->role, text, step_max);
            if (out.error != test->error) fail_msg("%s: %s", text.data, gyre_strerror(out.error));
            if (out.error) continue;
            if (!out.complete || out.used != text.size || out.keep_alive != test->connection)
                fail_msg("%s: misframed", text.data);
            assert_string_equal(out.body, test->body);
        }
    }
}

static void waits_for_the_rest_and_leaves_the_next_message(void **state) {
    for (const example *test = examples; test < examples + COUNT_OF(examples); test++) {
        if (test->connection != KEEP) continue;
        char twice[512];
        snprintf(twice, sizeof twice, "%s%s", test->text, test->text);
        size_t size = strlen(test->text);
        for (size_t cut = 0; cut <= 2 * size; cut++) {
            outcome out = read_message(test->role, (gyre_slice){twice, cut}, 0);
            assert_int_equal(out.error, 0);
            assert_true(cut < size ? !out.complete : out.complete && out.used == size);
        }
    }
}

static void expect_text(gyre_slice found, const char *expected) {
    if (!slice_equal(found, slice_of(expected)))
        fail_msg("\"%.*s\" is not \"%s\"", (int)found.size, found.data, expected);
}

static void reports_the_start_line_and_the_headers(void **state) {
    gyre_http1_head head;
    assert_true(parse_head(&head, REQUEST, SLICE("PUT /a?b HTTP/1.0\r\n\r\n"), 0) > 0);
    expect_text(head.method, "PUT");
    expect_text(head.target, "/a?b");
    assert_int_equal(head.minor_version, 0);

    gyre_slice text = SLICE("HTTP/1.1 404 Not Found\r\n stray: 1\r\nA :\t1:2 \r\nno colon\n"
                            ": nameless\nB:\r\nC: x\r\n\ty\r\n\r\n");
    assert_true(parse_head(&head, RESPONSE, text, 0) > 0);
    assert_int_equal(head.status, 404);
    assert_int_equal(head.minor_version, 1);
    expect_text(head.reason, "Not Found");
    static const char *const expected[][2] = {{"A", "1:2"}, {"B", ""}, {"C", "x\r\n\ty"}};
    gyre_http_header header;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(gyre_http1_next_header(&head.fields, &header));
        expect_text(header.name, expected[i][0]);
        expect_text(header.value, expected[i][1]);
    }
    assert_false(gyre_http1_next_header(&head.fields, &header));
}

static void knows_tokens_and_values(void **state) {
    for (int byte = 0; byte < 256; byte++) {
        gyre_slice text = {&(char){(char)byte}, 1};
        bool visible = byte > ' ' && byte < 0x7f;
        assert_true(gyre_http_is_token(text) == (visible && !strchr("\"(),/:;<=>?@[\\]{}", byte)));
        assert_true(gyre_http_is_value(text) == (byte == '\t' || (byte >= ' ' && byte != 0x7f)));
    }
    assert_false(gyre_http_is_token(SLICE("")));
    assert_true(gyre_http_is_value(SLICE("")));
    assert_false(gyre_http_is_value(SLICE("a\r\nX: b")));
}

/* Expects `error`, or a whole message, of `before`, `count` times `filler`, and `after`. */
static void expect_padded(message_role role, const char *before, char filler, size_t count,
                          const char *after, int error) {
    static char text[2 * GYRE_HTTP_HEAD_MAX];
    char *padding = memset(slice_copy(text, slice_of(before)), filler, count);
    gyre_slice message = slice_between(text, slice_copy(padding + count, slice_of(after)));
    for (size_t step_max = 0; step_max < 2; step_max++) {
        outcome out = read_message(role, message, step_max);
        assert_int_equal(out.error, error);
        assert_true(error || out.complete);
    }
}

static void bounds_all_that_is_not_body(void **state) {
    const size_t max = GYRE_HTTP_HEAD_MAX;
    size_t room = max - strlen(OK "X:\r\n\r\n");
    expect_padded(RESPONSE, OK "X:", 'a', room, "\r\n\r\n", 0);
    expect_padded(RESPONSE, OK "X:", 'a', room + 1, "\r\n\r\n", -GYRE_EHTTP_HEAD_TOO_LARGE);
    expect_padded(REQUEST, POST "X:", 'a', 20000, "\r\n\r\n", 0);
    expect_padded(REQUEST, "GET /", 'a', max, "", -GYRE_EHTTP_HEAD_TOO_LARGE);
    expect_padded(RESPONSE, "", '\n', 128, OK EMPTY, 0);
    expect_padded(RESPONSE, "", '\n', 129, "", -GYRE_EHTTP_START_LINE);

    room = max - strlen("1;\r\n");
    expect_padded(RESPONSE, OK CHUNKED "1;", 'a', room, "\r\nh\r\n" HELLO, 0);
    expect_padded(RESPONSE, OK CHUNKED "1;", 'a', room + 1, "\r\n", -GYRE_EHTTP_CHUNK);
    expect_padded(REQUEST, POST CHUNKED, '0', max + 1, "", -GYRE_EHTTP_CHUNK);
    expect_padded(REQUEST, POST CHUNKED "0\r\nX:", 'a', max, "", -GYRE_EHTTP_CHUNK);
}

/* Half the time a long header follows the first line, as long heads are read another way. */
static gyre_slice mutate(char text[static 1024], const char *original) {
    const char *newline = strchr(original, '\n');
    if (newline && random_below(2))
        snprintf(text, 1024, "%.*s\nX: %0*d\r%s", (int)(newline - original), original,
                 200 + (int)random_below(100), 0, newline);
    else
        snprintf(text, 1024, "%s", original);
    size_t size = strlen(text);
    for (size_t edits = random_below(4); edits; edits--) {
        static const char likely_bytes[] = "\r\n\r\n \t:;,\"=05";
        char *at = text + random_below(size);
        if (random_below(2)) memmove(at + 1, at, (size_t)(text + size++ - at));
        *at = likely_bytes[random_below(sizeof likely_bytes)];
        if (random_below(4) == 0) *at = (char)random_below(256);
    }
    /* A head that never ends may be refused sooner or later, depending on the split. */
    return slice_between(text, slice_copy(text + size, SLICE("\r\n\r\n")));
}

static void any_split_of_any_input_gives_the_same_result(void **state) {
    for (int round = 0; round < 100000; round++) {
        const example *test = &examples[random_below(COUNT_OF(examples))];
        char storage[1024];
        gyre_slice text = mutate(storage, test->text);
        outcome whole = read_message(test->role, text, 0);
        outcome split = read_message(test->role, text, 1 + random_below(64));
        assert_int_equal(whole.error, split.error);
        assert_string_equal(whole.body, split.body);
        assert_true(whole.complete == split.complete && whole.keep_alive == split.keep_alive);
        assert_true(whole.error ||
                    (whole.used == split.used && whole.body_size == split.body_size));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_each_example_however_it_is_split),
        cmocka_unit_test(waits_for_the_rest_and_leaves_the_next_message),
        cmocka_unit_test(reports_the_start_line_and_the_headers),
        cmocka_unit_test(knows_tokens_and_values),
        cmocka_unit_test(bounds_all_that_is_not_body),
        cmocka_unit_test(any_split_of_any_input_gives_the_same_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
