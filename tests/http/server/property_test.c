/* However a run of requests is split on its way, the answers are the same. */
#include "http/server/site.h"

/* Text that a parser which had lost its place would take for framing. */
static const char *const fragments[] = {"a", "\r\n", "\r\n\r\n", "0\r\n\r\n", "\n", (GET("/x"))};

struct script {
    char requests[16384], responses[16384];
};

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static int dawdle(gyre_http_exchange *exchange, void *unused) {
    return gyre_sleep(GYRE_USEC(random_below(200))) ?: answer_hello(exchange, NULL);
}

/* The body is echoed, or left unread by a handler that parks or by one that does not. */
static void add_exchange(struct script *script) {
    static const char *const paths[] = {"/echo", "/hello", "/"};
    char body[256] = "", chunks[512] = "";
    for (uint32_t count = random_below(4); count--;) {
        const char *piece = fragments[random_below(sizeof fragments / sizeof *fragments)];
        APPEND(body, "%s", piece);
        APPEND(chunks, "%zX%s\r\n%s\r\n", strlen(piece), random_below(3) ? "" : ";a=b", piece);
    }
    uint32_t path = random_below(3);
    bool is_head = !random_below(5);
    APPEND(script->requests, "%s" REQUEST("%s %s"), random_below(5) ? "" : "\r\n",
           is_head ? "HEAD" : "POST", paths[path]);
    if (!random_below(4)) APPEND(script->requests, "Cookie: %0*d\r\n", (int)random_below(600), 0);
    if (random_below(2))
        APPEND(script->requests, "Content-Length: %zu\r\n\r\n%s", strlen(body), body);
    else
        APPEND(script->requests, CHUNKED "\r\n%s0\r\n%s\r\n", chunks,
               random_below(3) ? "" : "A: b\r\n");
    const char *answer = path ? "hello" : body;
    APPEND(script->responses, OK "Content-Length: %zu\r\n\r\n%s", strlen(answer),
           is_head ? "" : answer);
}

static struct script make_script(int exchanges) {
    struct script script = {"", ""};
    while (exchanges--)
        add_exchange(&script);
    return script;
}

/* Each piece has reached the server before the next is sent. */
static void send_piece(gyre_stream *client, const char *data, size_t size) {
    expect_ok(gyre_write(client, data, size));
    expect_ok(gyre_flush(client));
    for (int turn = 0; turn < 2; turn++)
        expect_ok(gyre_sleep(1));
}

TASK_TEST(pipelined_requests_may_be_split_at_every_byte) {
    site_begin_with(dawdle, DEFAULTS);
    gyre_stream *client = dial();
    struct script script = make_script(6);
    size_t size = strlen(script.requests);
    for (size_t split = 0; split < size; split++) {
        send_piece(client, script.requests, split);
        converse(client, script.requests + split, script.responses);
    }
    site_end(client);
    expect(site.logged, 6 * size);
}

TRANSPORT_TEST(random_pipelines_may_be_split_anywhere) {
    site_begin_with(dawdle, DEFAULTS);
    gyre_stream *client = dial();
    for (uint64_t seed = 1; seed <= 30; seed++) {
        seed_random(seed * TRANSPORTS + transport);
        struct script script = make_script(1 + (int)random_below(12));
        uint32_t largest = 8U << random_below(8);
        for (const char *rest = script.requests; *rest;) {
            size_t size = strnlen(rest, 1 + random_below(largest));
            send_piece(client, rest, size);
            rest += size;
        }
        hear_http(client, script.responses);
    }
    site_end(client);
    expect(serving.errors, 0);
}
