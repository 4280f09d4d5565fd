/* The default limits of the client and the fetch engine, each from both sides. */
#include <gyre/fetch.h>
#include <inttypes.h>

#include "support/http_server.h"
#include "torture/virtual.h"

#define OK "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"

static struct http_server server;
static gyre_http_client *client;
static int64_t asked_at[16];

static int send_interim(gyre_stream *conn, int64_t size) {
    static const char least[] = "HTTP/1.1 103 X\r\nA: \r\n\r\n";
    int err = 0;
    for (int64_t part = size / 2; !err && size; size -= part, part = size)
        err = gyre_printf(conn, "HTTP/1.1 103 X\r\nA: %0*d\r\n\r\n",
                          (int)(part - (int64_t)strlen(least)), 0);
    return err;
}

/* 1 KiB in each `time`, in four pieces so that there is no long silence. */
static int drip(gyre_stream *conn, int64_t time) {
    int err = gyre_printf(conn, "HTTP/1.1 200 OK\r\nContent-Length: 3072\r\n\r\n");
    for (int i = 0; !err && i < 12; i++)
        err = gyre_sleep(time / 4) ?: gyre_printf(conn, "%256s", "");
    return err;
}

/* The path is /MANNER/NUMBER. */
static bool follow_path(struct http_server *self, gyre_stream *conn, const char *path) {
    int64_t number = strtoll(strrchr(path, '/') + 1, NULL, 10);
    if (self->requests <= 16) asked_at[self->requests - 1] = gyre_now();
    if (strstr(path, "/drip/")) return !drip(conn, number);
    if (strstr(path, "/interim/")) return !(send_interim(conn, number) ?: gyre_printf(conn, OK));
    if (strstr(path, "/late/")) return !(gyre_sleep(number) ?: gyre_printf(conn, OK));
    if (strstr(path, "/failing/") && self->requests <= number)
        return !gyre_printf(conn, "HTTP/1.1 500 X\r\nContent-Length: 0\r\n\r\n");
    if (strstr(path, "/busy/") && self->requests == 1)
        return !gyre_printf(
            conn, "HTTP/1.1 503 X\r\nRetry-After: %" PRId64 "\r\nContent-Length: 0\r\n\r\n",
            number);
    return !gyre_printf(conn, OK);
}

static const char *url_of(const char *manner, int64_t number) {
    char path[64];
    snprintf(path, sizeof path, "/%s/%" PRId64, manner, number);
    return url_for(&server, path);
}

static int get(const char *manner, int64_t number) {
    gyre_http_page *page = NULL;
    int err = gyre_http_get_page(client, url_of(manner, number), 100, &page);
    gyre_free(page);
    return err;
}

static int get_slowly(void *unused) {
    return get("late", GYRE_SEC(1));
}

static void get_together(int count) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    while (count--)
        gyre_spawn(&scope, get_slowly, NULL);
    expect_ok(gyre_scope_end(&scope));
    expect_ok(gyre_sleep(MARGIN));
}

static void begin(size_t per_host) {
    start_http_server(&server, follow_path);
    expect_ok(gyre_http_client_new(&client, &(gyre_http_client_options){.per_host = per_host}));
}

static void end(void) {
    gyre_http_client_free(client);
    stop_http_server(&server);
}

VIRTUAL_TEST(a_client_opens_64_connections_to_an_origin) {
    begin(0);
    get_together(65);
    expect(server.connections, 64);
    end();
}

VIRTUAL_TEST(a_client_keeps_256_idle_connections_for_60_s) {
    begin(1000);
    get_together(257);
    expect(server.connections, 257);
    expect_ok(gyre_sleep(GYRE_SEC(60) - 2 * MARGIN));
    expect(server.open_connections, 256);
    expect_ok(gyre_sleep(2 * MARGIN));
    expect(server.open_connections, 0);
    end();
}

VIRTUAL_TEST(a_client_bears_30_s_of_silence) {
    begin(0);
    expect_ok(get("late", GYRE_SEC(30) - MARGIN));
    expect(get("late", GYRE_SEC(30) + MARGIN), -ETIMEDOUT);
    end();
}

VIRTUAL_TEST(interim_responses_may_have_256_kib_together) {
    begin(0);
    expect_ok(get("interim", 256 << 10));
    expect(get("interim", (256 << 10) + 1), -GYRE_EHTTP_HEAD_TOO_LARGE);
    end();
}

static int keep_error(void *error, const gyre_fetch_result *result) {
    if (result->error) *(int *)error = result->error;
    return 0;
}

/* Returns the last error of `count` URLs, whose numbers go up from `number`. */
static int fetch_many(const char *manner, int64_t number, int count, size_t per_host,
                      unsigned attempts) {
    int error = 0;
    gyre_frontier *frontier;
    start_http_server(&server, follow_path);
    expect_ok(gyre_memory_frontier_new(&frontier, per_host));
    for (int i = 0; i < count; i++) {
        const char *url = url_of(manner, number + i);
        expect_ok(frontier->ops->add(frontier, &(gyre_url_entry){.text = {url, strlen(url)}}, 1));
    }
    frontier->ops->seal(frontier);
    expect_ok(gyre_fetch(frontier, &(gyre_fetch_options){.attempts = attempts,
                                                         .on_result = keep_error,
                                                         .on_result_arg = &error}));
    gyre_frontier_free(frontier);
    stop_http_server(&server);
    return error;
}

static int fetch(const char *manner, int64_t number) {
    return fetch_many(manner, number, 1, 0, 0);
}

VIRTUAL_TEST(a_fetch_has_8_requests_to_a_host_and_256_in_all) {
    expect_ok(fetch_many("late", GYRE_SEC(1), 9, 0, 0));
    expect(server.most_connections, 8);
    expect_ok(fetch_many("late", GYRE_SEC(1), 257, 1000, 0));
    expect(server.most_connections, 256);
}

VIRTUAL_TEST(a_fetch_bears_30_s_of_silence) {
    expect_ok(fetch("late", GYRE_SEC(30) - MARGIN));
    expect(fetch("late", GYRE_SEC(30) + MARGIN), -ETIMEDOUT);
}

VIRTUAL_TEST(a_fetch_wants_1_kib_in_60_s) {
    expect_ok(fetch("drip", GYRE_SEC(60) - MARGIN));
    expect(fetch("drip", GYRE_SEC(60) + MARGIN), -GYRE_ETOO_SLOW);
}

VIRTUAL_TEST(a_fetch_tries_4_times) {
    expect_ok(fetch("failing", 3));
    expect(fetch("failing", 4), -GYRE_EHTTP_STATUS);
    expect(server.requests, 4);
}

VIRTUAL_TEST(a_pause_between_tries_doubles_from_250_ms_to_32_s) {
    expect_ok(fetch_many("failing", 15, 1, 0, 16));
    for (int i = 0; i < 15; i++) {
        int64_t most = GYRE_MSEC(250) << (i < 7 ? i : 7);
        expect_between(asked_at[i + 1] - asked_at[i], most / 2, most + MARGIN);
    }
}

VIRTUAL_TEST(a_server_may_ask_for_a_pause_of_5_minutes) {
    for (int64_t asked = 299; asked <= 301; asked++) {
        expect_ok(fetch("busy", asked));
        expect((asked_at[1] - asked_at[0]) / GYRE_SEC(1), asked < 300 ? asked : 300);
    }
}
