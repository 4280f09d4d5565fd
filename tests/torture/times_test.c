/* The default time limits, on a clock that moves a tick every few turns of the loop. What passes
 * over a Unix socket is there by the next turn, so each run sees the same times. */
#include <gyre/http_server.h>
#include <poll.h>
#include <sys/socket.h>

#include "support/test.h"

#define TICK GYRE_MSEC(50)
#define HEAD(line) line " HTTP/1.1\r\nHost: test\r\n"

enum {
    TURNS_PER_TICK = 4
};

struct trial {
    const char *request;
    int64_t limit;
    bool half_closes, stops;
};

static int64_t clock_reading;
static gyre_http_server_options options;

static int64_t read_clock(void) {
    return clock_reading;
}

static int answer(gyre_http_exchange *exchange, void *unused) {
    static const char block[100000];
    char *text = NULL;
    gyre_stream *body;
    if (strcmp(exchange->target, "/?silent") == 0) return sleep_for_ever(NULL);
    int err = (int)gyre_read_all(exchange->body, &text, 100);
    gyre_free(text);
    if (!err) err = gyre_http_respond_stream(exchange, 200, NULL, -1, &body);
    while (!err && strcmp(exchange->target, "/?endless") == 0)
        err = gyre_write(body, block, sizeof block);
    return err;
}

static int serve(void *listener) {
    static const gyre_http_route routes[] = {{NULL, "/", answer, NULL}, {0}};
    gyre_http_serve(listener, routes, &options);
    return 0;
}

static bool server_has_ended_its_side(int client) {
    struct pollfd poller = {.fd = client, .events = POLLRDHUP};
    return poll(&poller, 1, 0) == 1;
}

static void tick(int writable) {
    for (int turn = 0; turn < TURNS_PER_TICK; turn++)
        expect(gyre_wait_ready(writable, GYRE_WRITABLE), GYRE_WRITABLE);
    clock_reading += TICK;
}

static int try_limit(void *arg) {
    const struct trial *trial = arg;
    char endpoint[64];
    gyre_listener *listener;
    gyre_event stop = {0};
    snprintf(endpoint, sizeof endpoint, "unix:/tmp/gyre-times-%d", getpid());
    expect_ok(gyre_listen(&listener, endpoint));
    const gyre_address *address = gyre_listener_address(listener);
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    expect_ok(connect(client, &address->any, address->size));
    expect(write(client, trial->request, strlen(trial->request)), strlen(trial->request));
    if (trial->half_closes) expect_ok(shutdown(client, SHUT_WR));

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    options.serve.stop = &stop;
    gyre_spawn(&scope, serve, listener);
    int64_t start = clock_reading;
    while (!server_has_ended_its_side(client) && clock_reading - start < 2 * trial->limit) {
        tick(client);
        if (trial->stops) gyre_event_set(&stop);
    }
    /* A stalled write is noticed up to a quarter late. */
    expect_between(clock_reading - start, trial->limit, trial->limit + trial->limit / 4 + 8 * TICK);
    close(client);
    gyre_scope_cancel(&scope);
    return gyre_scope_end(&scope);
}

static void expect_close_after(struct trial trial) {
    gyre_system system = *gyre_system_real();
    system.monotonic_time = read_clock;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &system}, try_limit, &trial));
}

#define CLOSES_AFTER(...) expect_close_after((struct trial){__VA_ARGS__})

TEST(a_first_byte_and_a_head_may_each_take_10_s) {
    CLOSES_AFTER(.request = "", .limit = GYRE_SEC(10));
    CLOSES_AFTER(.request = HEAD("GET /"), .limit = GYRE_SEC(10));
}

TEST(a_connection_may_idle_for_60_s) {
    CLOSES_AFTER(.request = HEAD("GET /") "\r\n", .limit = GYRE_SEC(60));
}

TEST(a_body_may_stall_for_30_s) {
    CLOSES_AFTER(.request = HEAD("PUT /") "Content-Length: 9\r\n\r\n", .limit = GYRE_SEC(30));
}

TEST(a_response_may_lie_unread_for_30_s) {
    CLOSES_AFTER(.request = HEAD("GET /?endless") "\r\n", .limit = GYRE_SEC(30));
}

TEST(a_handler_may_be_silent_for_500_ms_after_its_client_has_closed) {
    CLOSES_AFTER(.request = HEAD("GET /?silent") "\r\n", .limit = GYRE_MSEC(500),
                 .half_closes = true);
}

TEST(a_graceful_stop_may_take_30_s) {
    CLOSES_AFTER(.request = HEAD("GET /?silent") "\r\n", .limit = GYRE_SEC(30), .stops = true);
}
