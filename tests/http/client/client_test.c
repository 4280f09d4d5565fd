#include <gyre/http_client.h>

#include "support/http_server.h"
#include "support/sockets.h"

#define OK "HTTP/1.1 200 OK\r\n"
#define CHUNKED OK "Transfer-Encoding: chunked\r\n\r\n"

static struct http_server server;
static gyre_http_client *client;

/* What `recite` answers with, and how. */
static const char *recital;
static bool hangs_up, trickles;

static bool recite(struct http_server *unused, gyre_stream *conn, const char *path) {
    if (!trickles) return gyre_write(conn, recital, strlen(recital)) == 0 && !hangs_up;
    for (const char *next = recital; *next; next++)
        if (gyre_write(conn, next, 1) || gyre_flush(conn) || gyre_sleep(0)) return false;
    return !hangs_up;
}

static void set_up(http_script script, gyre_http_client_options options) {
    hangs_up = trickles = false;
    start_http_server(&server, script);
    expect_ok(gyre_http_client_new(&client, &options));
}

static void tear_down(void) {
    gyre_http_client_free(client);
    stop_http_server(&server);
}

/* Returns the size of the body, which must be `expected` if that is given, or an error. */
static ssize_t get(const char *path, const char *expected) {
    gyre_http_response *response;
    int err = gyre_http_get(client, url_for(&server, path), &response);
    if (err) return err;
    char *body;
    ssize_t size = gyre_read_all(response->body, &body, SIZE_MAX);
    if (size >= 0) {
        require(expected ? strcmp(body, expected) == 0 : matches_pattern(body, (size_t)size, 0));
        gyre_free(body);
    }
    gyre_http_response_close(response);
    return size;
}

static int send_request(gyre_http_request request, gyre_http_response **response) {
    gyre_url *url;
    const char *text = url_for(&server, "/p a/é?q=%2F#f");
    expect_ok(gyre_url_parse(&url, text, strlen(text), NULL));
    request.url = url;
    int err = gyre_http_send(client, &request, response);
    gyre_url_free(url);
    return err;
}

TASK_TEST(responses_are_read_however_they_are_framed_and_split) {
    const struct {
        const char *response;
        bool hangs_up;
        ssize_t result;
    } cases[] = {
        {OK "Content-Length: 5\r\n\r\nhello", false, 5},
        {CHUNKED "2;x=y\r\nhe\r\n3\r\nllo\r\n0\r\nTrailer: 1\r\n\r\n", false, 5},
        {"HTTP/1.0 200 OK\r\n\r\nhello", true, 5},
        {"HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 100 Go\r\n\r\n" OK "Content-Length: 5\r\n\r\nhello",
         false, 5},
        {"HTTP/1.1 200\nno colon\nX: \x01\xff\nContent-Length: 5\n\nhello", false, 5},
        {OK "Content-Length: 6\r\n\r\nhello", true, -GYRE_EHTTP_TRUNCATED},
        {CHUNKED "5\r\nhello\r\n", true, -GYRE_EHTTP_TRUNCATED},
        {CHUNKED "5\r\nhello\r\nzz\r\n", true, -GYRE_EHTTP_CHUNK},
        {OK "Content-Le", true, -GYRE_EHTTP_TRUNCATED},
        {OK "Content-Length: 5\r\nContent-Length: 4\r\n\r\nhello", true, -GYRE_EHTTP_LENGTH},
        {"SSH-2.0-OpenSSH\r\n", false, -GYRE_EHTTP_START_LINE},
        {"", true, -GYRE_EHTTP_NO_RESPONSE},
    };
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        set_up(recite, (gyre_http_client_options){0});
        recital = cases[i / 2].response;
        hangs_up = cases[i / 2].hangs_up;
        trickles = i % 2;
        expect(get("/", "hello"), cases[i / 2].result);
        expect(get("/", "hello"), cases[i / 2].result);
        expect(server.connections, cases[i / 2].result > 0 && !hangs_up ? 1 : 2);
        tear_down();
    }
}

static bool send_random_chunks(struct http_server *unused, gyre_stream *conn, const char *path) {
    size_t total = strtoul(path + 1, NULL, 10);
    char *body = make_pattern(total);
    expect_ok(gyre_printf(conn, CHUNKED));
    for (size_t offset = 0, size; offset < total; offset += size) {
        size = 1 + random_below(1U << random_below(17));
        if (size > total - offset) size = total - offset;
        expect_ok(gyre_printf(conn, "%zx\r\n", size) ?: gyre_write(conn, body + offset, size) ?: gyre_printf(conn, "\r\n"));
    }
    free(body);
    return gyre_printf(conn, "0\r\n\r\n") == 0;
}

TASK_TEST(a_chunked_body_is_a_stream_like_any_other) {
    enum {
        TOTAL = 8000000
    };
    set_up(send_random_chunks, (gyre_http_client_options){0});
    gyre_http_response *response;
    expect_ok(gyre_http_get(client, url_for(&server, "/8000000"), &response));
    expect(response->length, -1);
    size_t offset = 0;
    for (size_t size = 1; size; offset += size) {
        const char *data;
        size_t min = 1 + random_below(1U << random_below(17));
        gyre_scope sometimes_too_short;
        gyre_scope_begin(&sometimes_too_short, gyre_after(GYRE_USEC(50)));
        ssize_t count = gyre_peek(response->body, min, &data);
        if (gyre_scope_end(&sometimes_too_short)) count = gyre_peek(response->body, min, &data);
        require(count >= (ssize_t)min || offset + (size_t)count == TOTAL);
        size = count ? 1 + random_below((uint32_t)count) : 0;
        require(matches_pattern(data, size, offset));
        gyre_consume(response->body, size);
    }
    expect(offset, TOTAL);
    gyre_http_response_close(response);
    expect(get("/1000", NULL), 1000);
    expect(server.connections, 1);
    tear_down();
}

TASK_TEST(a_request_goes_out_as_given) {
    set_up(recite, (gyre_http_client_options){.user_agent = "tester"});
    recital = "HTTP/1.1 404 Not Here\r\nX-Answer:  42 \r\nContent-Length: 0\r\n\r\n";
    const char *headers[] = {"accept: text/plain", "X-Extra: 1", NULL};
    gyre_http_response *response;
    expect_ok(send_request(
        (gyre_http_request){.method = "POST", .headers = headers, .body = {"body", 4}}, &response));
    char expected[256];
    snprintf(expected, sizeof expected,
             "POST /p%%20a/%%C3%%A9?q=%%2F HTTP/1.1\r\nHost: %s\r\nUser-Agent: tester\r\n"
             "Accept-Encoding: gzip, deflate, br, zstd\r\n"
             "accept: text/plain\r\nX-Extra: 1\r\nContent-Length: 4\r\n\r\n",
             server.url + strlen("http://"));
    assert_string_equal(server.last_request, expected);
    expect(response->status, 404);
    assert_memory_equal(response->reason.data, "Not Here", 8);
    expect(gyre_http_response_header(response, "x-answer").size, 2);
    assert_null(gyre_http_response_header(response, "x-absent").data);
    gyre_http_response_close(response);

    const char *bad[] = {"X: a\r\nY: b", "no colon", "Bad Name: 1", "Content-Length: 3"};
    for (size_t i = 0; i < 4; i++)
        expect(
            send_request((gyre_http_request){.headers = (const char *[]){bad[i], NULL}}, &response),
            -EINVAL);
    expect(send_request((gyre_http_request){.method = "GET /x"}, &response), -EINVAL);
    expect(gyre_http_get(client, "localhost", &response), -GYRE_EURL_RELATIVE);
    expect(server.requests, 1);
    tear_down();
}

TASK_TEST(an_answer_to_head_has_no_body) {
    set_up(recite, (gyre_http_client_options){0});
    recital = OK "Content-Length: 500\r\n\r\n";
    for (int i = 0; i < 2; i++) {
        gyre_http_response *response;
        char byte;
        expect_ok(send_request((gyre_http_request){.method = "HEAD"}, &response));
        expect(gyre_read(response->body, &byte, 1), 0);
        gyre_http_response_close(response);
    }
    expect(server.connections, 1);
    tear_down();
}

static bool drop_every_second_request(struct http_server *self, gyre_stream *conn,
                                      const char *path) {
    return self->requests % 2 && serve_pattern(self, conn, "/10");
}

TASK_TEST(a_stale_connection_is_replaced_only_for_an_idempotent_request) {
    set_up(drop_every_second_request, (gyre_http_client_options){.per_host = 1});
    expect(get("/", NULL), 10);
    expect(get("/", NULL), 10);
    expect(server.connections, 2);
    gyre_http_response *response;
    expect(send_request((gyre_http_request){.method = "POST"}, &response), -GYRE_EHTTP_NO_RESPONSE);
    expect(server.requests, 4);
    tear_down();
}

TASK_TEST(bytes_past_a_response_never_answer_the_next_request) {
    set_up(recite, (gyre_http_client_options){0});
    recital = OK "Content-Length: 4\r\n\r\nreal" OK "Content-Length: 4\r\n\r\nfake";
    expect(get("/", "real"), 4);
    expect(get("/", "real"), 4);
    expect(server.connections, 2);
    tear_down();
}

static int get_some(void *unused) {
    return (int)get("/3000", NULL);
}

TASK_TEST(requests_share_a_bounded_pool) {
    set_up(serve_pattern, (gyre_http_client_options){.per_host = 3});
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 200; i++)
        gyre_spawn(&scope, get_some, NULL);
    expect_ok(gyre_scope_end(&scope));
    expect(server.requests, 200);
    expect(server.connections, 3);
    tear_down();
}

static int get_under_short_deadline(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_USEC(random_below(5000))));
    ssize_t size = get("/100000", NULL);
    require(size == 100000 || size == -ECANCELED);
    gyre_scope_end(&scope);
    return 0;
}

TASK_TEST(cancelled_requests_lose_no_place_in_the_pool) {
    set_up(serve_pattern, (gyre_http_client_options){.per_host = 2});
    for (int round = 0; round < 30; round++) {
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        for (int i = 0; i < 10; i++)
            gyre_spawn(&scope, get_under_short_deadline, NULL);
        expect_ok(gyre_scope_end(&scope));
    }
    gyre_http_response *held;
    expect_ok(gyre_http_get(client, url_for(&server, "/9000000"), &held));
    expect(get("/5", NULL), 5);
    gyre_http_response_close(held);
    tear_down();
}

static void await_no_connection(void) {
    while (server.open_connections)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
}

TASK_TEST(idle_connections_expire_and_notice_their_end) {
    set_up(serve_pattern, (gyre_http_client_options){.idle_limit = GYRE_MSEC(5)});
    expect(get("/1", NULL), 1);
    await_no_connection();
    tear_down();

    set_up(recite, (gyre_http_client_options){0});
    recital = OK "Content-Length: 0\r\n\r\n";
    hangs_up = true;
    int descriptors = open_descriptors();
    expect(get("/", ""), 0);
    while (open_descriptors() > descriptors)
        expect_ok(gyre_sleep(GYRE_MSEC(1)));
    tear_down();
}

TASK_TEST(a_silent_server_meets_the_limit) {
    set_up(recite, (gyre_http_client_options){.inactivity_limit = GYRE_MSEC(30)});
    const char *beginnings[] = {"", OK, OK "Content-Length: 5\r\n\r\nhe"};
    for (size_t i = 0; i < 3; i++) {
        recital = beginnings[i];
        expect(get("/", NULL), -ETIMEDOUT);
    }
    tear_down();
}

static int wait_in_vain(void *unused) {
    expect(get("/", NULL), -EBADF);
    return 0;
}

static int read_in_vain(void *response) {
    char data[8];
    expect(gyre_read_exactly(((gyre_http_response *)response)->body, data, 5), -EBADF);
    return 0;
}

TASK_TEST(freeing_and_closing_wake_those_who_wait) {
    set_up(recite, (gyre_http_client_options){.per_host = 1});
    recital = OK "Content-Length: 5\r\n\r\nhe";
    gyre_http_response *response;
    expect_ok(gyre_http_get(client, url_for(&server, "/"), &response));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, wait_in_vain, NULL);
    expect_ok(gyre_yield());
    gyre_http_client_free(client);
    char byte;
    expect(gyre_read(response->body, &byte, 1), 1);
    gyre_spawn(&scope, read_in_vain, response);
    expect_ok(gyre_yield());
    gyre_http_response_close(response);
    expect_ok(gyre_scope_end(&scope));
    stop_http_server(&server);
}

static int answer_and_stay(void *listener) {
    int *fd = listener, conn = accept(*fd, NULL, NULL);
    char request[512];
    require(read(conn, request, sizeof request) > 0);
    send_text(conn, OK "Content-Length: 0\r\n\r\n");
    close(*fd);
    *fd = conn;
    return 0;
}

static void answered(void *unused, int result) {
    expect_ok(result);
}

static int get_once(void *url) {
    gyre_http_response *response;
    expect_ok(gyre_http_get(client, url, &response));
    gyre_http_response_close(response);
    return 0;
}

LOOP_TEST(an_idle_connection_does_not_keep_the_loop_running) {
    gyre_address address;
    gyre_job job;
    int fd = listen_plainly(&address);
    char url[64];
    snprintf(url, sizeof url, "http://127.0.0.1:%u/", gyre_address_port(&address));
    expect_ok(gyre_http_client_new(&client, &(gyre_http_client_options){.idle_limit = GYRE_NEVER}));
    expect_ok(gyre_offload(&job, answer_and_stay, answered, &fd));
    expect_ok(gyre_spawn(gyre_loop_scope(), get_once, url));
    run_loop();
    expect(recv(fd, url, 1, MSG_DONTWAIT), -1); /* still open */
    gyre_http_client_free(client);
    close(fd);
}

TASK_TEST(a_connection_that_is_known_to_be_finished_is_not_reused) {
    set_up(recite, (gyre_http_client_options){0});
    recital = OK "Content-Length: 0\r\n\r\n";
    gyre_http_response *response;
    for (int i = 0; i < 2; i++) {
        expect_ok(send_request(
            (gyre_http_request){.headers = (const char *[]){"Connection: Close", NULL}},
            &response));
        gyre_http_response_close(response);
    }
    expect(server.connections, 2);

    recital = OK "Content-Length: 1\r\n\r\nx";
    hangs_up = true;
    for (int i = 0; i < 4; i++) {
        expect_ok(send_request((gyre_http_request){.method = "POST"}, &response));
        expect_ok(gyre_sleep(GYRE_MSEC(2)) ?: gyre_sleep(GYRE_MSEC(2))); /* its end comes unseen */
        gyre_http_response_close(response);
    }
    tear_down();
}

static bool refuse_and_stop_reading(struct http_server *unused, gyre_stream *conn,
                                    const char *path) {
    expect_ok(gyre_printf(conn, "HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n"));
    return sleep_for_ever(NULL) == 0;
}

TASK_TEST(an_answer_to_an_upload_that_stalls_is_not_lost) {
    set_up(refuse_and_stop_reading, (gyre_http_client_options){.inactivity_limit = GYRE_MSEC(200)});
    char *large = calloc(1, 64 << 20);
    gyre_http_response *response;
    expect_ok(
        send_request((gyre_http_request){.method = "PUT", .body = {large, 64 << 20}}, &response));
    expect(response->status, 413);
    gyre_http_response_close(response);
    free(large);
    tear_down();
}

static bool redirect_to_coded_blob(struct http_server *unused, gyre_stream *conn,
                                   const char *path) {
    if (strcmp(path, "/blob") != 0)
        return gyre_printf(
                   conn, "HTTP/1.1 302 Found\r\nLocation: /blob\r\nContent-Length: 0\r\n\r\n") == 0;
    return gyre_printf(conn, OK "Content-Encoding: gzip\r\nContent-Length: 7\r\n\r\nas sent") == 0;
}

TASK_TEST(an_archive_stays_as_sent_through_a_redirect) {
    set_up(redirect_to_coded_blob, (gyre_http_client_options){0});
    expect(get("/x.tar.gz", "as sent"), 7);
    expect(get("/x.html", NULL), -GYRE_EHTTP_CORRUPT);
    tear_down();
}

TASK_TEST(a_408_is_a_posts_answer) {
    set_up(recite, (gyre_http_client_options){0});
    recital = OK "Content-Length: 0\r\n\r\n";
    expect(get("/", ""), 0);
    recital = "HTTP/1.1 408 Late\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
    gyre_http_response *response;
    expect_ok(send_request((gyre_http_request){.method = "POST"}, &response));
    expect(response->status, 408);
    gyre_http_response_close(response);
    tear_down();
}
