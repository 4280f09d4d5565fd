/* Loads at a fixed rate. Only bounds that a slow machine cannot break are asserted. */
#include "http/load/fixture.h"

static int64_t arrivals[50];

static bool note_arrival(struct http_server *self, gyre_stream *conn, const char *path) {
    arrivals[self->requests - 1] = gyre_now();
    return say(conn, HELLO);
}

TASK_TEST(no_request_goes_before_it_is_due) {
    start_http_server(&server, note_arrival);
    expect_ok(run_load((gyre_load_options){.rate = 1000, .duration = GYRE_MSEC(50)}));
    stop_http_server(&server);
    expect(results.responses, 50);
    for (int i = 0; i < 50; i++)
        require(arrivals[i] >= results.started + GYRE_MSEC(i));
    require(results.ended - results.started >= GYRE_MSEC(50));
}

static bool stall_at_first(struct http_server *self, gyre_stream *conn, const char *path) {
    return (self->requests > 1 || gyre_sleep(GYRE_MSEC(100)) == 0) && say(conn, HELLO);
}

TASK_TEST(a_stall_counts_for_every_request_that_it_held_up) {
    start_http_server(&server, stall_at_first);
    expect_ok(run_load((gyre_load_options){.rate = 1000, .requests = 100, .connections = 1}));
    stop_http_server(&server);
    expect(results.responses, 100);
    for (int percent = 1; percent <= 100; percent++)
        require(gyre_histogram_percentile(&results.latency, percent) >= GYRE_MSEC(percent));
}

static bool never_answer(struct http_server *self, gyre_stream *conn, const char *path) {
    return outwait_client(conn);
}

TASK_TEST(a_backlog_of_millions_is_written_off_with_its_waits) {
    start_http_server(&server, never_answer);
    expect_ok(run_load((gyre_load_options){
        .rate = 1e9, .duration = GYRE_MSEC(20), .timeout = GYRE_MSEC(200), .connections = 2}));
    stop_http_server(&server);
    expect(results.latency.count, 20000000);
    expect(results.failures[GYRE_LOAD_UNSENT].count + results.failures[GYRE_LOAD_TIMEOUT].count,
           20000000);
    expect_between(results.failures[GYRE_LOAD_TIMEOUT].count, 0, 4);
    require(results.latency.min >= GYRE_MSEC(200));
}

static bool leave_once_idle(struct http_server *self, gyre_stream *conn, const char *farewell) {
    bool says_408 = strcmp(farewell, "/408") == 0;
    say(conn, says_408 ? HELLO "HTTP/1.1 408 Idle\r\nContent-Length: 0\r\n\r\n" : HELLO);
    return false;
}

static int stop_at_second_connection(void *scope) {
    while (server.connections < 2)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    gyre_scope_cancel(scope);
    return 0;
}

TASK_TEST(an_idle_connection_that_the_server_closes_is_no_failure) {
    const char *farewells[] = {"/silent", "/408"};
    for (size_t i = 0; i < 2; i++) {
        start_http_server(&server, leave_once_idle);
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_spawn(&scope, stop_at_second_connection, &scope);
        const gyre_load_options options = {
            .url = url_for(&server, farewells[i]), .rate = 0.001, .requests = 2, .connections = 1};
        expect(run_load(options), -ECANCELED);
        expect_ok(gyre_scope_end(&scope));
        stop_http_server(&server);
        expect(results.responses, 1);
        expect(results.errors, 0);
    }
}
