/* A graceful stop drops no request that had begun. */
#include "http/server/site.h"

TRANSPORT_TEST(a_stop_finishes_requests_at_every_stage) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *idle = dial(), *in_head = dial(), *in_body = dial(), *handled = dial();
    converse(idle, GET("/hello"), HELLO);
    say(in_head, "GET /hel");
    say(in_body, REQUEST("PUT /echo") "Content-Length: 5\r\n\r\nhel");
    say(handled, GET("/wait") GET("/hello") "GET /hel");
    await_count(&site.waiting, 1);
    gyre_event_set(&serving.stop);
    hear_end(idle);
    converse(in_head, REQUEST("lo") "\r\n", LAST_HELLO);
    hear_end(in_head);
    converse(in_body, "lo", LAST_HELLO);
    hear_end(in_body);
    gyre_event_set(&site.gate);
    hear_http(handled, HELLO HELLO);
    converse(handled, REQUEST("lo") "\r\n", LAST_HELLO);
    hear_end(handled);
    site_end(NULL);
}

TASK_TEST(a_stop_answers_requests_that_the_server_has_yet_to_see) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *silent = dial(), *queued = dial_saying(GET("/hello"));
    gyre_event_set(&serving.stop);
    hear_http(queued, LAST_HELLO);
    hear_end(queued);
    converse(silent, GET("/hello"), LAST_HELLO);
    site_end(silent);
}

TASK_TEST(a_stop_cancels_what_outlasts_the_grace) {
    site_begin_with(NULL, (gyre_http_server_options){.serve.grace = SHORT_LIMIT});
    gyre_stream *client = dial_saying(GET("/wait"));
    await_count(&site.waiting, 1);
    expect(serving_end(), -ETIMEDOUT);
    expect(site.cancelled, 1);
    hear_out(client);
}

static int asked;

static int ask_until_told_to_go(void *client) {
    for (char line[64] = ""; strcmp(line, CLOSE) != 0; asked++) {
        converse(client, GET("/hello"), OK "Content-Length: 5\r\n");
        require(gyre_read_line(client, line, sizeof line) > 0);
        hear(client, strcmp(line, CLOSE) == 0 ? "\r\nhello" : "hello");
    }
    hear_end(client);
    return 0;
}

TRANSPORT_TEST(a_stop_under_load_tells_every_client_in_time) {
    site_begin_with(NULL, DEFAULTS);
    asked = 0;
    gyre_scope clients;
    gyre_scope_begin(&clients, GYRE_NEVER);
    for (int i = 0; i < 20; i++)
        gyre_spawn(&clients, ask_until_told_to_go, dial());
    await_count(&asked, asked + 500);
    gyre_event_set(&serving.stop);
    expect_ok(gyre_scope_end(&clients));
    site_end(NULL);
    expect(site.logged, asked);
}
