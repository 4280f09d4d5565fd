/* The default limits of servers that depend on what a client does, each from both sides. */
#include <gyre/http_server.h>

#include "torture/virtual.h"

#define GET "GET / HTTP/1.1\r\nHost: test\r\n\r\n"

static gyre_scope serving;
static gyre_address address;
static gyre_http_server_options options;

static int take_body(gyre_http_exchange *exchange, void *unused) {
    char *body = NULL;
    ssize_t size = gyre_read_all(exchange->body, &body, 1 << 20);
    gyre_free(body);
    return size < 0 ? (int)size : gyre_http_respond(exchange, 204, NULL, "", 0);
}

static int serve_http(void *listener) {
    static const gyre_http_route routes[] = {{NULL, "/", take_body, NULL}, {0}};
    return gyre_http_serve(listener, routes, &options);
}

static int greet(gyre_stream *client, void *unused) {
    return gyre_printf(client, "hello\n");
}

static int serve_greetings(void *listener) {
    return gyre_serve(listener, greet, NULL, &options.serve);
}

static void begin(gyre_task_fn serve, gyre_serve_options chosen) {
    gyre_listener *listener;
    options.serve = chosen;
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    address = *gyre_listener_address(listener);
    gyre_scope_begin(&serving, GYRE_NEVER);
    gyre_spawn(&serving, serve, listener);
}

static void end(void) {
    gyre_scope_cancel(&serving);
    expect_ok(gyre_scope_end(&serving));
}

static gyre_stream *dial(void) {
    gyre_stream *stream;
    expect_ok(gyre_connect_address(&stream, &address));
    return stream;
}

static bool answers(gyre_stream *stream, const char *start) {
    char text[1000];
    return gyre_read(stream, text, sizeof text) >= (ssize_t)strlen(start) &&
           !memcmp(text, start, strlen(start));
}

static int await_a_byte(gyre_stream **stream, gyre_stream *wire, void *unused) {
    int err = gyre_read_exactly(wire, &(char){0}, 1);
    if (err) gyre_close(wire);
    *stream = wire;
    return err;
}

VIRTUAL_TEST(a_handshake_may_take_10_s) {
    begin(serve_greetings, (gyre_serve_options){.wrap = await_a_byte});
    for (int side = -1; side <= 1; side += 2) {
        gyre_stream *client = dial();
        expect_ok(gyre_sleep(GYRE_SEC(10) + side * MARGIN));
        gyre_write(client, "x", 1);
        expect(answers(client, "hello"), side < 0);
        gyre_close(client);
    }
    end();
}

VIRTUAL_TEST(a_client_may_go_on_sending_for_2_s_after_the_last_word) {
    begin(serve_greetings, (gyre_serve_options){0});
    gyre_stream *client = dial();
    require(answers(client, "hello"));
    int64_t start = gyre_now();
    while (!(gyre_write(client, "x", 1) ?: gyre_flush(client)))
        expect_ok(gyre_sleep(MARGIN / 4));
    expect_between(gyre_now() - start, GYRE_SEC(2) - MARGIN, GYRE_SEC(2) + MARGIN);
    gyre_close(client);
    end();
}

VIRTUAL_TEST(a_connection_may_idle_for_2_s_in_a_full_server) {
    begin(serve_http, (gyre_serve_options){.max_connections = 1});
    gyre_stream *client = dial();
    const int64_t pauses[] = {0, GYRE_SEC(2) - MARGIN, GYRE_SEC(2) + MARGIN};
    for (size_t i = 0; i < 3; i++) {
        expect_ok(gyre_sleep(pauses[i]));
        gyre_printf(client, GET);
        expect(answers(client, "HTTP/1.1 204"), i < 2);
    }
    gyre_close(client);
    end();
}

/* At half of the rate, a body falls behind by half of the time that it takes. */
VIRTUAL_TEST(a_body_may_fall_30_s_behind_1_kib_a_second) {
    begin(serve_http, (gyre_serve_options){0});
    for (int seconds = 58; seconds <= 62; seconds += 4) {
        gyre_stream *client = dial();
        expect_ok(gyre_printf(client, "PUT / HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n",
                              512 * seconds));
        for (int i = 0; i < seconds; i++)
            expect_ok(gyre_sleep(GYRE_SEC(1)) ?: gyre_printf(client, "%512s", ""));
        require(answers(client, seconds < 60 ? "HTTP/1.1 204" : "HTTP/1.1 408"));
        gyre_close(client);
    }
    end();
}
