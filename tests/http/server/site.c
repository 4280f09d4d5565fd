#include "http/server/site.h"

struct site site;

static const gyre_http_route *site_routes;
static gyre_http_server_options site_options;

int answer_hello(gyre_http_exchange *exchange, void *unused) {
    return gyre_http_respond(exchange, 200, NULL, "hello", 5);
}

int wait_at_gate(void) {
    site.waiting++;
    int err = gyre_event_wait(&site.gate);
    site.cancelled += err == -ECANCELED;
    return err;
}

static int answer_later(gyre_http_exchange *exchange, void *unused) {
    return wait_at_gate() ?: answer_hello(exchange, NULL);
}

static int echo(gyre_http_exchange *exchange, void *unused) {
    char *body;
    ssize_t size = gyre_read_all(exchange->body, &body, 1 << 20);
    if (size < 0) return (int)size;
    int err = gyre_http_respond(exchange, 200, NULL, body, (size_t)size);
    gyre_free(body);
    return err;
}

static int relay(gyre_http_exchange *exchange, void *unused) {
    gyre_stream *body;
    int err = gyre_http_respond_stream(exchange, 200, NULL, exchange->length, &body);
    ssize_t count = err ?: gyre_copy(exchange->body, body);
    return count < 0 ? (int)count : 0;
}

static void record(void *unused, const gyre_http_exchange *exchange,
                   const gyre_http_outcome *outcome) {
    site.logged++;
    site.outcome = *outcome;
    snprintf(site.target, sizeof site.target, "%s", exchange->target);
}

static int serve(gyre_listener *listener) {
    return gyre_http_serve(listener, site_routes, &site_options);
}

void site_begin(const gyre_http_route *routes, gyre_http_server_options options) {
    site = (struct site){0};
    site_routes = routes;
    site_options = options;
    site_options.log = record;
    serving_begin(serve, &site_options.serve);
}

void site_begin_with(gyre_http_handler handler, gyre_http_server_options options) {
    static gyre_http_route routes[] = {
        {NULL, "/hello", answer_hello, NULL},
        {NULL, "/wait", answer_later, NULL},
        {NULL, "/echo", echo, NULL},
        {NULL, "/relay", relay, NULL},
        {NULL, "/", NULL, NULL},
        {0},
    };
    routes[4].handler = handler;
    site_begin(routes, options);
}

void site_end(gyre_stream *client) {
    gyre_close(client);
    expect_ok(serving_end());
}

static void hear_date(gyre_stream *client) {
    char date[GYRE_HTTP_DATE_SIZE - 1];
    int64_t seconds;
    hear(client, "Date: ");
    expect_ok(gyre_read_exactly(client, date, sizeof date));
    require(gyre_http_date_parse(&seconds, (gyre_slice){date, sizeof date}));
    require(llabs(gyre_wall_time() / GYRE_SEC(1) - seconds) < 120);
    hear(client, "\r\n");
}

void hear_http(gyre_stream *client, const char *responses) {
    for (const char *start; (start = strstr(responses, "HTTP/1.1 "));) {
        const char *end = strchr(start, '\n') + 1;
        char *text = strndup(responses, (size_t)(end - responses));
        hear(client, text);
        free(text);
        if (strncmp(start, "HTTP/1.1 100", 12) != 0) hear_date(client);
        responses = end;
    }
    hear(client, responses);
}

void converse(gyre_stream *client, const char *requests, const char *responses) {
    say(client, requests);
    hear_http(client, responses);
}

void hear_body(gyre_stream *client, const char *body) {
    char head[64];
    snprintf(head, sizeof head, OK "Content-Length: %zu\r\n\r\n", strlen(body));
    hear_http(client, head);
    hear(client, body);
}

void hear_status(gyre_stream *client, int status, const char *headers) {
    char text[512];
    const char *reason = gyre_http_reason(status);
    snprintf(text, sizeof text,
             "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s\r\n%d %s\n", status,
             reason, GYRE_HTTP_TEXT, strlen(reason) + 5, headers, status, reason);
    hear_http(client, text);
}

void hear_refusal(gyre_stream *client, int status) {
    hear_status(client, status, CLOSE);
    hear_end(client);
}
