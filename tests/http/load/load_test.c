/* Loads in which all goes well. */
#include "http/load/fixture.h"

#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

TASK_TEST(exactly_so_many_requests_are_sent) {
    for (int round = 0; round < 30; round++) {
        const gyre_load_options options = {.requests = 1 + random_below(500),
                                           .connections = 1 + random_below(80),
                                           .pipeline = 1 + random_below(round % 2 ? 4 : 300)};
        start_reciting(HELLO, STAYING);
        expect_ok(run_load(options));
        stop_http_server(&server);
        expect(server.requests, options.requests);
        expect(results.responses, options.requests);
        expect(results.statuses[200], options.requests);
        expect(results.latency.count, options.requests);
        expect(results.bytes, options.requests * strlen(HELLO));
        expect(results.connects, options.connections);
        expect(results.most_open, options.connections);
        expect(results.errors, 0);
    }
}

TASK_TEST(a_timed_run_lasts_its_time_and_abandons_nothing) {
    start_reciting(HELLO, STAYING);
    expect_ok(run_load((gyre_load_options){.duration = GYRE_MSEC(30), .pipeline = 3}));
    stop_http_server(&server);
    require(results.ended - results.started >= GYRE_MSEC(30));
    expect(results.responses, server.requests);
    expect(results.connects, 10);
    expect(results.errors, 0);
}

TASK_TEST(responses_are_counted_however_they_are_framed_and_split) {
    const struct {
        const char *method, *answer;
        unsigned manner;
        int status;
    } cases[] = {
        {NULL, HELLO, STAYING, 200},
        {NULL, CHUNKED "2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n", STAYING, 200},
        {NULL, "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 100 Go\r\n\r\n" HELLO, STAYING, 200},
        {NULL, "HTTP/1.1 204 None\r\n\r\n", STAYING, 204},
        {NULL, "HTTP/1.1 304 Same\r\nContent-Length: 5\r\n\r\n", STAYING, 304},
        {"HEAD", OK "Content-Length: 5\r\n\r\n", STAYING, 200},
        {NULL, LAST_HELLO, HANGING_UP, 200},
        {NULL, "HTTP/1.0 200 OK\r\n\r\nhello", HANGING_UP, 200},
    };
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        start_reciting(cases[i / 2].answer, cases[i / 2].manner | (i % 2 ? TRICKLING : 0));
        expect_ok(run_load(
            (gyre_load_options){.method = cases[i / 2].method, .requests = 3, .connections = 1}));
        stop_http_server(&server);
        expect(results.statuses[cases[i / 2].status], 3);
        expect(results.bytes, 3 * strlen(cases[i / 2].answer));
        expect(results.connects, cases[i / 2].manner == HANGING_UP ? 3 : 1);
        expect(results.errors, 0);
    }
}

static bool answer_every_fourth(struct http_server *self, gyre_stream *conn, const char *path) {
    return self->requests % 4 || say(conn, HELLO HELLO HELLO HELLO);
}

TASK_TEST(a_pipeline_does_not_wait_for_answers) {
    for (int rate = 0; rate <= 2000; rate += 2000) {
        start_http_server(&server, answer_every_fourth);
        expect_ok(run_load(
            (gyre_load_options){.requests = 20, .connections = 1, .pipeline = 4, .rate = rate}));
        stop_http_server(&server);
        expect(results.responses, 20);
    }
}

static bool close_at_every_third(struct http_server *self, gyre_stream *conn, const char *path) {
    if (self->requests % 3) return say(conn, HELLO);
    return say(conn, LAST_HELLO) && outwait_client(conn);
}

TASK_TEST(requests_behind_a_last_response_go_again) {
    for (int rate = 0; rate <= 5000; rate += 5000) {
        start_http_server(&server, close_at_every_third);
        expect_ok(run_load(
            (gyre_load_options){.requests = 29, .connections = 1, .pipeline = 8, .rate = rate}));
        stop_http_server(&server);
        expect(results.responses, 29);
        expect(server.requests, 29);
        expect(results.connects, 10);
        expect(results.errors, 0);
    }
}

TASK_TEST(asking_to_close_takes_a_connection_for_each_request) {
    start_reciting(HELLO, STAYING);
    expect_ok(run_load((gyre_load_options){.headers = (const char *[]){"Connection: close", NULL},
                                           .requests = 7,
                                           .connections = 1,
                                           .pipeline = 4}));
    stop_http_server(&server);
    expect(server.requests, 7);
    expect(results.connects, 7);
}

static bool expect_body(struct http_server *self, gyre_stream *conn, const char *path) {
    char body[5] = "";
    expect_ok(gyre_read_exactly(conn, body, 4));
    assert_string_equal(body, "body");
    return say(conn, HELLO);
}

TASK_TEST(the_request_is_as_it_was_described) {
    start_http_server(&server, expect_body);
    const char *headers[] = {"Host: other", "User-Agent:", "X-Empty;", "X-One: 1", NULL};
    expect_ok(run_load((gyre_load_options){.url = url_for(&server, "/a b?c#d"),
                                           .headers = headers,
                                           .body = {"body", 4},
                                           .requests = 6,
                                           .pipeline = 3}));
    stop_http_server(&server);
    assert_string_equal(server.last_request,
                        "POST /a%20b?c HTTP/1.1\r\nAccept: */*\r\nHost: other\r\nX-Empty: \r\n"
                        "X-One: 1\r\nContent-Length: 4\r\n\r\n");
    expect(results.responses, 6);
}

static int echo_one_client(void *listener) {
    gyre_stream *conn;
    expect_ok(gyre_accept(listener, &conn));
    gyre_copy(conn, conn);
    gyre_close(conn);
    return 0;
}

TASK_TEST(an_echo_larger_than_every_buffer_does_not_deadlock) {
    const size_t sizes[] = {0, 1, 5000, 12 << 20};
    char *pattern = make_pattern(12 << 20), url[64];
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    snprintf(url, sizeof url, "tcp://127.0.0.1:%u",
             gyre_address_port(gyre_listener_address(listener)));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_spawn(&scope, echo_one_client, listener);
        expect_ok(run_load((gyre_load_options){.url = url,
                                               .body = {pattern, sizes[i]},
                                               .requests = 3,
                                               .connections = 1,
                                               .pipeline = 2,
                                               .timeout = GYRE_NEVER}));
        expect_ok(gyre_scope_end(&scope));
        expect(results.responses, 3);
        expect(results.bytes, 3 * (sizes[i] ?: 64));
        expect(results.errors, 0);
    }
    gyre_listener_close(listener);
    free(pattern);
}

TASK_TEST(a_load_runs_once) {
    start_reciting(HELLO, STAYING);
    gyre_load *load;
    expect_ok(gyre_load_new(&load, &(gyre_load_options){.url = server.url, .requests = 1}));
    expect_ok(gyre_load_run(load));
    expect(gyre_load_run(load), -EALREADY);
    gyre_load_free(load);
    stop_http_server(&server);
}
