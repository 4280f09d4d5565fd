#include "http/server/site.h"

static int show_params(gyre_http_exchange *exchange, void *label) {
    return gyre_http_respondf(exchange, 200, NULL, "%s id=%s rest=%s", (char *)label,
                              gyre_http_param(exchange, "id") ?: "-",
                              gyre_http_param(exchange, "rest") ?: "-");
}

static const gyre_http_route routes[] = {
    {"GET", "/users/me", show_params, "me"},
    {"GET", "/users/{id}", show_params, "get"},
    {"DELETE", "/users/{id}", show_params, "delete"},
    {"GET", "/users/{id}/files/{rest...}", show_params, "files"},
    {NULL, "/", show_params, "root"},
    {"OPTIONS", NULL, show_params, "options"},
    {0},
};

struct answer {
    const char *line, *body;
};

static void ask(gyre_stream *client, const char *line) {
    expect_ok(gyre_printf(client, REQUEST("%s") "\r\n", line));
}

static void expect_answers(const struct answer *answers) {
    gyre_stream *client = dial();
    for (; answers->line; answers++) {
        ask(client, answers->line);
        hear_body(client, answers->body);
    }
    site_end(client);
}

TASK_TEST(the_first_route_that_fits_gets_decoded_parameters) {
    site_begin(routes, DEFAULTS);
    expect_answers((struct answer[]){
        {"GET /users/me", "me id=- rest=-"},
        {"GET /users/%6De", "me id=- rest=-"},
        {"GET /users/7?id=8", "get id=7 rest=-"},
        {"DELETE /users/me", "delete id=me rest=-"},
        {"GET /users/a%2Fb+c%20d", "get id=a/b+c d rest=-"},
        {"GET /users/100%25%zz%4", "get id=100%%zz%4 rest=-"},
        {"GET /users/7/files/a/b%21.txt", "files id=7 rest=a/b!.txt"},
        {"GET /users/7/files/", "files id=7 rest="},
        {"BREW /", "root id=- rest=-"},
        {"GET http://test:80/users/9", "get id=9 rest=-"},
        {"GET HTTPS://test?q", "root id=- rest=-"},
        {"OPTIONS *", "options id=- rest=-"},
        {0},
    });
}

TASK_TEST(with_no_route_the_answer_is_404_or_405) {
    const gyre_http_route few[] = {routes[0], routes[1], routes[2], {0}};
    const char *unknown[] = {"GET /",         "GET /users",     "GET /users/",  "GET /users/7/",
                             "GET //users/7", "GET /users%2F7", "GET /Users/7", "CONNECT test:80"};
    site_begin(few, DEFAULTS);
    gyre_stream *client = dial();
    for (size_t i = 0; i < sizeof unknown / sizeof *unknown; i++) {
        ask(client, unknown[i]);
        hear_status(client, 404, "");
    }
    ask(client, "PUT /users/me");
    hear_status(client, 405, "Allow: GET, HEAD, DELETE\r\n");
    converse(client, REQUEST("HEAD /users/me") "\r\n", OK "Content-Length: 14\r\n\r\n");
    site_end(client);
}

TASK_TEST(a_malformed_route_is_refused) {
    const char *paths[] = {"", "users", "/{}", "/{a", "/a{b}", "/{a...}/b", "/{...}"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        site_begin((gyre_http_route[]){{"GET", paths[i], answer_hello, NULL}, {0}}, DEFAULTS);
        expect(serving_end(), -EINVAL);
    }
    site_begin((gyre_http_route[]){{"GET ", "/", answer_hello, NULL}, {0}}, DEFAULTS);
    expect(serving_end(), -EINVAL);
    site_begin(NULL, DEFAULTS);
    expect(serving_end(), -EINVAL);
}

static int show_query(gyre_http_exchange *exchange, void *unused) {
    char text[128] = "";
    const char *first = gyre_http_query(exchange, "a") ?: "-", *name, *value;
    for (size_t cursor = 0; gyre_http_next_query(exchange, &cursor, &name, &value);)
        snprintf(text + strlen(text), sizeof text - strlen(text), "[%s|%s]", name, value);
    return gyre_http_respondf(exchange, 200, NULL, "%s %s", first, text);
}

TASK_TEST(the_query_is_decoded) {
    site_begin_with(show_query, DEFAULTS);
    expect_answers((struct answer[]){
        {"GET /", "- "},
        {"GET /?", "- "},
        {"GET /?a=1&a=2", "1 [a|1][a|2]"},
        {"GET /?b&%61=x+y%2B%26%3D", "x y+&= [b|][a|x y+&=]"},
        {"GET /?&&a=&=v&c==?&", " [a|][|v][c|=?]"},
        {"GET /?a=%2500%g%", "%00%g% [a|%00%g%]"},
        {0},
    });
}

static int inspect(gyre_http_exchange *exchange, void *unused) {
    const char *token = gyre_http_request_header(exchange, "x-TOKEN");
    assert_string_equal(gyre_http_request_header(exchange, "Empty"), "");
    assert_string_equal(gyre_http_query(exchange, "q"), "!");
    assert_null(gyre_http_request_header(exchange, "X-Tok"));
    assert_null(gyre_http_param(exchange, "id"));
    assert_string_equal(token, "a  b");
    assert_string_equal(exchange->method, "PUT");
    assert_string_equal(exchange->target, "/a%20b/../c?q=%21");
    assert_string_equal(exchange->path, "/a b/../c");
    assert_string_equal(exchange->query, "q=%21");
    expect(exchange->version, 11);
    expect(exchange->length, 2);
    gyre_address peer;
    expect_ok(gyre_http_peer_address(exchange, &peer));
    expect(peer.any.sa_family, serving.address.any.sa_family);
    return answer_hello(exchange, NULL);
}

TRANSPORT_TEST(a_handler_sees_the_request_and_the_log_its_outcome) {
    site_begin((gyre_http_route[]){{NULL, NULL, inspect, NULL}, {0}}, DEFAULTS);
    gyre_stream *client = dial();
    say(client, REQUEST("PUT /a%20b/../c?q=%21"));
    converse(client, "X-Token: \t a  b \r\nEmpty:\r\nx-token: c\r\nContent-Length: 2\r\n\r\nhi",
             HELLO);
    site_end(client);
    expect(site.logged, 1);
    assert_string_equal(site.target, "/a%20b/../c?q=%21");
    expect(site.outcome.status, 200);
    expect(site.outcome.bytes, 5);
    expect(site.outcome.error, 0);
}
