/* Keeping, sharing, losing and giving away a connection. */
#include <linux/tcp.h>

#include "http/server/site.h"

TRANSPORT_TEST(a_connection_is_kept_unless_the_client_says_otherwise) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/hello"), HELLO);
    converse(client, "GET /hello HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n",
             OK "Content-Length: 5\r\nConnection: keep-alive\r\n\r\nhello");
    converse(client, REQUEST("GET /hello") "Connection: a, CLOSE\r\n\r\n" GET("/hello"),
             LAST_HELLO);
    hear_end(client);
    converse(client = dial(), "GET /hello HTTP/1.0\r\n\r\n", LAST_HELLO);
    hear_end(client);
    site_end(NULL);
    expect(site.logged, 4);
}

TASK_TEST(a_client_that_has_said_its_last_is_not_waited_for) {
    site_begin_with(NULL, (gyre_http_server_options){.serve.max_connections = 1});
    gyre_stream *first = dial();
    converse(first, REQUEST("GET /hello") CLOSE "\r\n", LAST_HELLO);
    gyre_stream *second = dial();
    gyre_stream_set_inactivity_limit(second, GYRE_MSEC(1900)); /* lingering would take longer */
    converse(second, GET("/hello"), HELLO);
    hear_end(first);
    site_end(second);
}

static unsigned segments_received(gyre_stream *client) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    expect_ok(
        gyre_socket_get_option(gyre_stream_socket(client), IPPROTO_TCP, TCP_INFO, &info, &size));
    return info.tcpi_data_segs_in;
}

TASK_TEST(pipelined_requests_are_answered_in_order_in_one_send) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial();
    for (int i = 10; i < 42; i++)
        expect_ok(gyre_printf(client, REQUEST("PUT /echo") "Content-Length: 2\r\n\r\n%d", i));
    for (int i = 10; i < 42; i++) {
        char number[12];
        snprintf(number, sizeof number, "%d", i);
        hear_body(client, number);
    }
    expect(segments_received(client), 1);
    site_end(client);
}

TRANSPORT_TEST(a_slow_handler_delays_only_what_is_behind_it) {
    site_begin_with(NULL, DEFAULTS);
    gyre_stream *client = dial(), *other = dial();
    converse(client, GET("/hello") GET("/wait") GET("/nowhere"), HELLO);
    converse(other, GET("/hello"), HELLO);
    gyre_close(other);
    expect(site.logged, 2);
    gyre_event_set(&site.gate);
    hear_http(client, HELLO);
    hear_status(client, 404, "");
    site_end(client);
}

static int answer_then_wait(gyre_http_exchange *exchange, void *unused) {
    expect_ok(gyre_sleep(GYRE_USEC(100)));
    return answer_hello(exchange, NULL) ?: wait_at_gate();
}

TRANSPORT_TEST(a_response_leaves_before_its_handler_returns) {
    site_begin_with(answer_then_wait, DEFAULTS);
    gyre_stream *client = dial();
    converse(client, GET("/"), HELLO);
    gyre_event_set(&site.gate);
    converse(client, GET("/hello"), HELLO);
    site_end(client);
}

TRANSPORT_TEST(a_handler_is_cancelled_when_its_connection_is_lost) {
    const char *requests[] = {GET("/wait"), GET("/wait") GET("/hello"),
                              REQUEST("PUT /wait") "Content-Length: 9\r\n\r\nabc"};
    site_begin_with(NULL, (gyre_http_server_options){.half_close_limit = GYRE_MSEC(5)});
    for (int i = 0; i < 6; i++) {
        gyre_stream *client = dial();
        say(client, requests[i / 2]);
        await_count(&site.waiting, i + 1);
        if (i % 2)
            hang_up(client);
        else
            gyre_close(client);
        await_count(&site.cancelled, i + 1);
    }
    site_end(NULL);
    expect(site.logged, 6);
    expect(site.outcome.status, 0);
    expect(serving.errors, 0);
}

TASK_TEST(a_reset_is_seen_behind_a_body_that_nobody_reads) {
    site_begin_with(NULL, (gyre_http_server_options){.half_close_limit = GYRE_MSEC(5)});
    int client = connect_plainly(&serving.address);
    send_text(client, REQUEST("PUT /wait") "Content-Length: 16000000\r\n\r\n");
    await_count(&site.waiting, 1);
    size_t before = bytes_allocated();
    for (; flood(client, 0); let_others_run())
        require(bytes_allocated() < before + (4 << 20));
    reset(client);
    await_count(&site.cancelled, 1);
    site_end(NULL);
}

TRANSPORT_TEST(a_client_that_only_stops_sending_is_answered) {
    site_begin_with(NULL, (gyre_http_server_options){.half_close_limit = GYRE_NEVER});
    gyre_stream *client = dial();
    say(client, GET("/wait") GET("/hello"));
    expect_ok(gyre_shutdown(client));
    await_count(&site.waiting, 1);
    let_others_run();
    gyre_event_set(&site.gate);
    hear_http(client, HELLO HELLO);
    hear_end(client);
    site_end(NULL);
}

static int take_over(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *stream;
    expect_ok(gyre_sleep(GYRE_USEC(100)));
    gyre_http_add_header(exchange, "Key", "value");
    int err = gyre_http_upgrade(exchange, "echo", &stream);
    if (err == -EPROTO) return gyre_http_respond_status(exchange, 426);
    expect_ok(err);
    expect(stream->inactivity_limit, 0);
    require(gyre_copy(stream, stream) > 0);
    return *exchange->query ? gyre_close(stream) : 0;
}

#define UPGRADE "Connection: keep-alive, Upgrade\r\nUpgrade: other, ECHO\r\n"

TRANSPORT_TEST(an_upgrade_takes_over_the_connection) {
    site_begin_with(take_over, DEFAULTS);
    for (int closes = 0; closes < 2; closes++) {
        gyre_stream *client = dial();
        expect_ok(gyre_printf(client, GET("/hello") REQUEST("GET /%s") UPGRADE "\r\nearly",
                              closes ? "?close" : ""));
        hear_http(client, HELLO "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\n"
                                "Upgrade: echo\r\nKey: value\r\n\r\nearly");
        say(client, GET("/hello"));
        expect_ok(gyre_shutdown(client));
        hear(client, GET("/hello"));
        hear_end(client);
    }
    site_end(NULL);
    expect(site.outcome.status, 101);
}

TASK_TEST(an_upgrade_must_be_asked_for) {
    const char *headers[] = {"Upgrade: echo\r\n\r\n",
                             "Connection: upgrade\r\nUpgrade: echoes\r\n\r\n",
                             UPGRADE "Content-Length: 1\r\n\r\nx"};
    site_begin_with(take_over, DEFAULTS);
    gyre_stream *client = dial();
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        expect_ok(gyre_printf(client, REQUEST("GET /") "%s", headers[i]));
        hear_status(client, 426, "Key: value\r\n");
    }
    site_end(client);
}

static uintptr_t last_frame;
static int stack_changes;

static int note_stack(gyre_http_exchange *exchange, void *unused) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    stack_changes += frame != last_frame;
    last_frame = frame;
    return answer_hello(exchange, NULL);
}

TASK_TEST(an_idle_connection_holds_no_stack_and_no_buffer) {
    enum {
        COUNT = 300,
        WARM = 20
    };
    int clients[COUNT];
    size_t before = 0;
    site_begin_with(note_stack, DEFAULTS);
    for (int i = 0; i < COUNT; i++) {
        if (i == WARM) before = bytes_allocated();
        send_text(clients[i] = connect_plainly(&serving.address), GET("/"));
        while (site.logged <= i)
            expect_ok(gyre_sleep(GYRE_USEC(1)));
    }
    require((bytes_allocated() - before) / (COUNT - WARM) < 300);
    require(stack_changes < WARM);
    for (int i = 0; i < COUNT; i++)
        close(clients[i]);
    site_end(NULL);
}
