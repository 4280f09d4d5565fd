/* Requests' bodies. */
#include "http/server/site.h"

#define CONTINUE "HTTP/1.1 100 Continue\r\n\r\n"
#define EXPECTING(line) REQUEST(line) "Expect: 100-Continue\r\nContent-Length: 3\r\n\r\n"

TRANSPORT_TEST(a_body_is_read_by_length_or_in_chunks) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    say(client, REQUEST("POST /echo") "Content-Length: 003\r\n\r\nabc\r\n");
    hear_body(client, "abc");
    say(client, REQUEST("POST /echo") CHUNKED
        "\r\n2;name=\"value\"\r\nab\r\n0A\r\n0123456789\r\n0\r\nTrailer: dropped\r\n\r\n");
    hear_body(client, "ab0123456789");
    say(client, REQUEST("POST /echo") "\r\n");
    hear_body(client, "");
    site_end(client);
}

TRANSPORT_TEST(both_bodies_stream_at_once) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, REQUEST("POST /relay") CHUNKED "\r\n", OK CHUNKED "\r\n");
    converse(client, "3\r\none\r\n", "3\r\none\r\n");
    converse(client, "6\r\ntwo", "3\r\ntwo\r\n");
    converse(client, "two\r\n0\r\n\r\n" GET("/hello"), "3\r\ntwo\r\n0\r\n\r\n" HELLO);
    site_end(client);
}

enum {
    BLOCK = 64 << 10,
    LARGE = 12 << 20
};

static int upload(void *client) {
    static char block[BLOCK];
    for (size_t offset = 0; offset < LARGE; offset += BLOCK) {
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = pattern_at(offset + i);
        expect_ok(gyre_write(client, block, BLOCK));
    }
    return 0;
}

TRANSPORT_TEST(a_large_body_passes_through_in_little_memory) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, REQUEST("POST /relay") "Content-Length: 12582912\r\n\r\n",
             OK "Content-Length: 12582912\r\n\r\n");
    size_t before = bytes_allocated();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, upload, client);
    for (size_t offset = 0; offset < LARGE;) {
        const char *data;
        ssize_t count = gyre_peek(client, 1, &data);
        require(count > 0 && matches_pattern(data, (size_t)count, offset));
        require(bytes_allocated() < before + LARGE / 4);
        gyre_consume(client, (size_t)count);
        offset += (size_t)count;
    }
    expect_ok(gyre_scope_end(&scope));
    site_end(client);
}

static int write_too_much(void *body) {
    static char zeros[LARGE];
    return gyre_write(body, zeros, sizeof zeros);
}

static int read_beside_writer(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *body;
    char byte;
    expect_ok(gyre_http_respond_stream(exchange, 200, NULL, -1, &body));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, write_too_much, body);
    for (int i = 0; i < 2; i++, site.waiting++)
        expect(gyre_read(exchange->body, &byte, 1), 1);
    return gyre_scope_end(&scope);
}

TRANSPORT_TEST(a_body_can_be_read_while_a_write_is_blocked) {
    site_begin_with(read_beside_writer, DEFAULTS);
    gyre_stream *client = dial();
    say(client, REQUEST("POST /") "Content-Length: 2\r\n\r\n");
    for (int i = 1; i <= 2; i++) {
        let_others_run();
        say(client, "a");
        await_count(&site.waiting, i);
    }
    hang_up(client);
    site_end(NULL);
}

TASK_TEST(an_unread_body_is_never_taken_for_a_request) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, REQUEST("POST /hello") "Content-Length: 31\r\n\r\n", HELLO);
    converse(client, GET("/x") REQUEST("POST /hello") CHUNKED "\r\n1f\r\n" GET("/x"), HELLO);
    converse(client, "\r\n0\r\n\r\n" GET("/hello"), HELLO);
    site_end(client);
    expect(site.logged, 3);
}

TASK_TEST(a_large_body_that_is_refused_is_not_waited_for) {
    site_begin_with(NULL, DEFAULTS);
    hear_refusal(dial_saying(REQUEST("POST /nowhere") "Content-Length: 1000000\r\n\r\n"), 404);
    site_end(NULL);
}

TRANSPORT_TEST(continue_is_sent_when_the_handler_reads) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/hello") EXPECTING("POST /echo"), HELLO CONTINUE);
    say(client, "abc");
    hear_body(client, "abc");
    converse(client, EXPECTING("POST /relay"), CONTINUE OK "Content-Length: 3\r\n\r\n");
    converse(client, "abc", "abc");
    site_end(client);
}

TASK_TEST(continue_is_not_sent_for_a_body_that_is_unwanted) {
    site_begin_with(NULL, (gyre_http_server_options){.max_body = 3});
    hear_refusal(dial_saying(EXPECTING("POST /nowhere")), 404);
    hear_refusal(
        dial_saying(REQUEST("POST /echo") "Expect: 100-continue\r\nContent-Length: 4\r\n\r\n"),
        413);
    gyre_stream *old =
        dial_saying("POST /echo HTTP/1.0\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n");
    let_others_run();
    converse(old, "a", OK "Content-Length: 1\r\n" CLOSE "\r\na");
    site_end(old);
}

static int read_impatiently(gyre_http_exchange *exchange, void *unused) {
    char text[4] = "";
    gyre_scope limit;
    gyre_scope_begin(&limit, gyre_after(GYRE_MSEC(1)));
    expect(gyre_read_exactly(exchange->body, text, 3), -ECANCELED);
    expect(gyre_scope_end(&limit), -ETIMEDOUT);
    expect_ok(wait_at_gate());
    expect_ok(gyre_read_exactly(exchange->body, text, 3));
    expect_ok(gyre_close(exchange->body));
    return gyre_http_respond(exchange, 200, NULL, text, 3);
}

TRANSPORT_TEST(a_cancelled_read_of_the_body_loses_nothing) {
    site_begin_with(read_impatiently, DEFAULTS);
    gyre_stream *client = dial();
    say(client, REQUEST("POST /") "Content-Length: 4\r\n\r\na");
    await_count(&site.waiting, 1);
    say(client, "bcd" GET("/hello"));
    let_others_run();
    gyre_event_set(&site.gate);
    hear_body(client, "abc");
    hear_http(client, HELLO);
    site_end(client);
}
