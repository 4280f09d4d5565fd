#include <gyre/http_client.h>

#include "support/certificates.h"
#include "support/http2_server.h"
#include "support/sockets.h"

static struct http2_server server;
static gyre_http_client *client;

static void set_up(struct http2_server settings, gyre_http_client_options options) {
    server = settings;
    start_http2_server(&server);
    options.tls.ca_file = options.tls.ca_file ?: certificate_file(AUTHORITY);
    expect_ok(gyre_http_client_new(&client, &options));
}

static void tear_down(void) {
    gyre_http_client_free(client);
    stop_http2_server(&server);
}

static int send_to(const char *path, gyre_http_request request, gyre_http_response **response) {
    char text[128];
    gyre_url *url;
    expect_ok(gyre_url_parse(&url, text,
                             (size_t)snprintf(text, sizeof text, "%s%s", server.url, path), NULL));
    request.url = url;
    int err = gyre_http_send(client, &request, response);
    gyre_url_free(url);
    return err;
}

static int read_pattern(gyre_http_response *response) {
    char *body;
    ssize_t size = gyre_read_all(response->body, &body, SIZE_MAX);
    if (size >= 0) {
        require(matches_pattern(body, (size_t)size, 0));
        gyre_free(body);
    }
    gyre_http_response_close(response);
    return (int)size;
}

static int get(void *path) {
    gyre_http_response *response;
    return send_to(path, (gyre_http_request){0}, &response) ?: read_pattern(response);
}

static int run_many(int count, gyre_task_fn fn, void *arg) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < count; i++)
        gyre_spawn(&scope, fn, arg);
    return gyre_scope_end(&scope);
}

TASK_TEST(requests_share_one_connection) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    expect_ok(run_many(90, get, "/30000"));
    expect(get("/0"), 0);
    expect(get("/20000000"), 20000000);
    gyre_http_response *response;
    expect_ok(send_to(
        "/hints",
        (gyre_http_request){.headers = (const char *[]){"Connection: close", "X-Up: 1", NULL}},
        &response));
    expect(response->status, 200);
    expect(response->version, 20);
    expect(gyre_http_response_header(response, "Server").size, 4);
    assert_null(gyre_http_response_header(response, "link").data);
    expect(read_pattern(response), 10);
    expect(server.connections, 1);
    tear_down();
}

TASK_TEST(a_reader_that_stalls_holds_up_only_its_own_stream) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    gyre_http_response *stalled;
    expect_ok(send_to("/9000000", (gyre_http_request){0}, &stalled));
    expect(get("/5000000"), 5000000);
    require(server.bytes_sent - 5000000 <= 128 * 1024);
    expect(read_pattern(stalled), 9000000);
    expect(server.connections, 1);
    tear_down();
}

TASK_TEST(refused_requests_and_those_behind_a_goaway_are_sent_again) {
    set_up((struct http2_server){.requests_per_connection = 20}, (gyre_http_client_options){0});
    expect_ok(run_many(300, get, "/100"));
    expect(server.requests, 300);
    require(server.connections >= 15);
    gyre_http_response *response;
    expect_ok(send_to("/refuse", (gyre_http_request){.method = "POST"}, &response));
    expect(read_pattern(response), 10);
    expect(server.refusals, 2);
    tear_down();
}

TASK_TEST(the_servers_limit_on_streams_is_kept) {
    set_up((struct http2_server){.max_streams = 3}, (gyre_http_client_options){.per_host = 2});
    expect_ok(run_many(100, get, "/200000"));
    expect(server.requests, 100);
    expect(server.connections, 2);
    tear_down();
}

TASK_TEST(a_body_without_its_end_is_truncated) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    expect(get("/cut"), -GYRE_EHTTP_TRUNCATED);
    expect(get("/drop"), -GYRE_EHTTP_TRUNCATED);
    expect(server.connections, 1);
    expect(get("/5"), 5);
    tear_down();
}

TASK_TEST(a_connection_that_has_gone_silent_is_not_used_again) {
    set_up((struct http2_server){0}, (gyre_http_client_options){.inactivity_limit = GYRE_SEC(1)});
    expect(get("/silent"), -ETIMEDOUT);
    expect(get("/5"), 5);
    expect(server.connections, 2);
    tear_down();
}

static int get_under_short_deadline(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_USEC(random_below(8000))));
    int size = get("/300000");
    require(size == 300000 || size == -ECANCELED);
    gyre_scope_end(&scope);
    return 0;
}

TASK_TEST(cancelled_requests_leave_the_connection_sound) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    expect_ok(run_many(20, get_under_short_deadline, NULL));
    expect(get("/5"), 5);
    int connections = server.connections;
    for (int round = 0; round < 20; round++)
        expect_ok(run_many(10, get_under_short_deadline, NULL));
    gyre_http_response *abandoned;
    expect_ok(send_to("/9000000", (gyre_http_request){0}, &abandoned));
    gyre_http_response_close(abandoned);
    expect(get("/5"), 5);
    require(server.resets > 0);
    expect(server.connections, connections);
    tear_down();
}

static int feed(void *stream) {
    char *data = make_pattern(700000);
    int err = gyre_write(stream, data, 700000);
    free(data);
    return gyre_close(stream) ?: err;
}

static void expect_upload(gyre_http_request request, const char *size) {
    gyre_http_response *response;
    char line[16];
    expect_ok(send_to("/upload", request, &response));
    require(gyre_read_line(response->body, line, sizeof line) > 0);
    assert_string_equal(line, size);
    gyre_http_response_close(response);
}

TASK_TEST(bodies_go_up_from_memory_and_from_streams) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    char *data = make_pattern(3000000);
    expect_upload((gyre_http_request){.method = "PUT", .body = {data, 3000000}}, "3000000");
    gyre_stream *reader, *writer;
    expect_ok(gyre_pipe(&reader, &writer));
    gyre_spawn(gyre_loop_scope(), feed, writer);
    expect_upload((gyre_http_request){.method = "POST", .body_stream = reader}, "700000");
    gyre_close(reader);

    gyre_http_response *response;
    expect_ok(send_to("/early", (gyre_http_request){.method = "PUT", .body = {data, 3000000}},
                      &response));
    free(data);
    expect(response->status, 413);
    gyre_http_response_close(response);
    expect(get("/5"), 5);
    expect(server.connections, 1);
    tear_down();
}

static int expect_untrusted(void *unused) {
    expect(get("/1"), -GYRE_ETLS_UNTRUSTED);
    return 0;
}

TASK_TEST(those_who_wait_for_one_dial_share_its_failure) {
    set_up((struct http2_server){0},
           (gyre_http_client_options){.tls.ca_file = certificate_file(SELF_SIGNED)});
    expect_ok(run_many(10, expect_untrusted, NULL));
    expect(server.connections, 1);
    tear_down();
}

TASK_TEST(a_response_outlives_its_client_and_then_the_connection_closes) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    gyre_http_response *response;
    expect_ok(send_to("/1000000", (gyre_http_request){0}, &response));
    gyre_http_client_free(client);
    expect(read_pattern(response), 1000000);
    while (server.open_connections)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    stop_http2_server(&server);
}

TASK_TEST(a_server_that_serves_nobody_is_not_hammered) {
    set_up((struct http2_server){.draining = true}, (gyre_http_client_options){0});
    expect(get("/1"), -GYRE_EHTTP_REFUSED);
    expect(server.connections, 3);
    tear_down();
}

TASK_TEST(a_slow_reader_gets_no_wider_window) {
    set_up((struct http2_server){0}, (gyre_http_client_options){0});
    gyre_http_response *response;
    expect_ok(send_to("/9000000", (gyre_http_request){0}, &response));
    static char data[65536];
    for (size_t taken = sizeof data; taken < 2000000; taken += sizeof data) {
        expect_ok(gyre_read_exactly(response->body, data, sizeof data));
        expect(get("/0") + get("/0"), 0); /* by then all that the window allows has come */
        require(server.bytes_sent - taken <= 512 * 1024);
    }
    gyre_http_response_close(response);
    tear_down();
}
