#include "http/server/site.h"

/* A head of exactly `size` bytes, padded in the middle. */
static gyre_stream *send_padded(const char *before, const char *after, int size) {
    gyre_stream *client = dial();
    int padding = size - (int)(strlen(before) + strlen(after));
    expect_ok(gyre_printf(client, "%s%0*d%s", before, padding, 0, after));
    return client;
}

TRANSPORT_TEST(a_head_may_have_32_kib) {
    site_begin_with(NULL, DEFAULTS);
    hear_refusal(send_padded(REQUEST("GET /hello") "A: ", "\r\n\r\n", 32769), 431);
    hear_refusal(send_padded("GET /", "", 32768), 414);
    gyre_stream *client = send_padded(REQUEST("GET /hello") "A: ", "\r\n\r\n", 32768);
    hear_http(client, HELLO);
    site_end(client);
}

TASK_TEST(a_body_may_have_16_mib) {
    site_begin_with(NULL, DEFAULTS);
    hear_refusal(dial_saying(REQUEST("PUT /hello") "Content-Length: 16777217\r\n\r\n"), 413);
    hear_refusal(dial_saying(REQUEST("PUT /hello") CHUNKED "\r\n1000001\r\n"), 413);
    gyre_stream *client = dial_saying(REQUEST("PUT /hello") "Content-Length: 16777216\r\n\r\n");
    hear_http(client, HELLO);
    site_end(client);
}

TASK_TEST(chunks_count_together_toward_the_limit) {
    site_begin_with(NULL, (gyre_http_server_options){.max_body = 4});
    gyre_stream *client = dial();
    say(client, REQUEST("PUT /echo") CHUNKED "\r\n3\r\nabc\r\n1\r\nd\r\n0\r\n\r\n");
    hear_body(client, "abcd");
    say(client, REQUEST("PUT /echo") CHUNKED "\r\n3\r\nabc\r\n");
    let_others_run();
    say(client, "2\r\n");
    hear_refusal(client, 413);
    site_end(NULL);
}

static int read_little(gyre_http_exchange *exchange, void *unused) {
    char *text;
    return (int)gyre_read_all(exchange->body, &text, 2);
}

TASK_TEST(a_body_beyond_the_handlers_own_limit_gets_413) {
    site_begin_with(read_little, DEFAULTS);
    gyre_stream *client = dial_saying(REQUEST("PUT /") "Content-Length: 3\r\n\r\nabc");
    hear_status(client, 413, "");
    site_end(client);
}

/* Sends a byte much more often than the limit, until the server has had enough. */
static void trickle(const char *start) {
    gyre_stream *client = dial_saying(start);
    for (int before = site.logged; site.logged == before;) {
        say(client, "a");
        expect_ok(gyre_sleep(SHORT_LIMIT / 6));
    }
    hear_refusal(client, 408);
}

TASK_TEST(a_head_that_stalls_or_trickles_gets_408) {
    site_begin_with(NULL, (gyre_http_server_options){.head_limit = SHORT_LIMIT});
    hear_end(dial());
    expect(site.logged, 0);
    hear_refusal(dial_saying("G"), 408);
    trickle(REQUEST("GET /hello") "A: ");
    site_end(NULL);
}

TASK_TEST(a_body_that_stalls_or_trickles_gets_408) {
    site_begin_with(NULL, (gyre_http_server_options){.body_limit = SHORT_LIMIT});
    hear_refusal(dial_saying(REQUEST("PUT /echo") "Content-Length: 9\r\n\r\nabc"), 408);
    trickle(REQUEST("PUT /echo") "Content-Length: 1000000\r\n\r\n");
    gyre_stream *unread = dial_saying(REQUEST("PUT /hello") "Content-Length: 9\r\n\r\nabc");
    hear_http(unread, HELLO);
    hear_end(unread);
    site_end(NULL);
}

TRANSPORT_TEST(an_idle_client_is_closed_without_a_word) {
    site_begin_with(NULL, (gyre_http_server_options){.serve.idle_limit = SHORT_LIMIT});
    gyre_stream *client = dial();
    converse(client, GET("/hello"), HELLO);
    hear_end(client);
    site_end(NULL);
}

TASK_TEST(no_limit_runs_against_a_handler_that_takes_its_time) {
    const int64_t limit = SHORT_LIMIT;
    site_begin_with(NULL, (gyre_http_server_options){.head_limit = limit,
                                                     .body_limit = limit,
                                                     .half_close_limit = limit,
                                                     .serve.idle_limit = limit});
    gyre_stream *client = dial_saying(GET("/wait"));
    expect_ok(gyre_sleep(3 * limit));
    gyre_event_set(&site.gate);
    hear_http(client, HELLO);
    site_end(client);
}

static int pour(gyre_http_exchange *exchange, void *unused) {
    static const char block[100000];
    gyre_stream *body;
    int err = gyre_http_respond_stream(exchange, 200, NULL, -1, &body);
    for (size_t size = strtoul(exchange->query, NULL, 10); !err;)
        err = gyre_write(body, block, size);
    return err;
}

TASK_TEST(a_client_that_does_not_read_is_dropped) {
    site_begin_with(pour, (gyre_http_server_options){.send_limit = SHORT_LIMIT});
    gyre_stream *small = dial(), *large = dial();
    size_t before = bytes_allocated();
    say(small, GET("/?1000"));
    say(large, GET("/?100000"));
    for (int i = 1; i <= 2; i++) {
        await_count(&site.logged, i);
        expect(site.outcome.error, -ETIMEDOUT);
        require(bytes_allocated() < before + (2 << 20));
    }
    site_end(NULL);
    hear_out(small);
    hear_out(large);
}

TASK_TEST(a_client_that_only_sends_requests_is_pushed_back_and_dropped) {
    site_begin_with(NULL, (gyre_http_server_options){.send_limit = SHORT_LIMIT});
    gyre_stream *client = dial();
    size_t before = bytes_allocated();
    int err = 0;
    while (!err && bytes_allocated() < before + (2 << 20))
        err = gyre_write(client, GET("/x"), strlen(GET("/x")));
    require(err == -ECONNRESET || err == -EPIPE);
    site_end(client);
}

TASK_TEST(a_senseless_limit_is_refused) {
    const gyre_http_server_options bad[] = {{.head_limit = -1},
                                            {.send_limit = -1},
                                            {.body_limit = -1},
                                            {.half_close_limit = -1},
                                            {.max_head = GYRE_HTTP_HEAD_MAX + 1}};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        site_begin_with(NULL, bad[i]);
        expect(serving_end(), -EINVAL);
    }
}

/* The client allocates nothing, so that each failure is the server's. */
static int serve_short_of_memory(void *nth) {
    site_begin_with(NULL, DEFAULTS);
    let_others_run();
    int client = connect_plainly(&serving.address);
    send_text(client, REQUEST("PUT /echo") CHUNKED "\r\n1\r\na\r\n0\r\n\r\n" REQUEST("PUT /relay")
                          CLOSE "Content-Length: 1\r\n\r\nb");
    fail_allocation(*(size_t *)nth);
    char text[512];
    for (ssize_t count; (count = recv(client, text, sizeof text, MSG_DONTWAIT));)
        if (count < 0 && errno != EAGAIN)
            break;
        else
            let_others_run();
    fail_allocation(0);
    close(client);
    gyre_stream *next = dial_saying(GET("/hello"));
    hear_http(next, HELLO);
    site_end(next);
    return 0;
}

TEST(a_shortage_of_memory_costs_one_connection_at_most) {
    size_t nth = 0;
    do {
        nth++;
        expect_ok(gyre_run(serve_short_of_memory, &nth));
        expect(bytes_allocated(), 0);
    } while (allocation_failed());
    require(nth > 3);
}
