/* Redirects, credentials, uploads, proxies and the one-call forms. */
#include <gyre/http_client.h>

#include "support/http_server.h"

static struct http_server home, abroad;
static gyre_http_client *client;
static char uploaded[64];

/* "/NNN/rest" redirects with that status to "rest", "/NNN/abroad" to the other server, and
 * "/NNN/" to itself. Anything else sets a cookie and answers with its own path. */
static bool redirect(struct http_server *server, gyre_stream *conn, const char *path) {
    const char *length = strstr(server->last_request, "Content-Length: ");
    memset(uploaded, 0, sizeof uploaded);
    if (length && gyre_read_exactly(conn, uploaded, strtoul(length + 16, NULL, 10)) != 0)
        return false;
    for (bool more = strstr(server->last_request, "chunked"); more;
         more = !strstr(uploaded, "0\r\n\r\n"))
        if (gyre_read_line(conn, uploaded + strlen(uploaded), 20) <= 0) return false;
    if (path[1] != '3')
        return gyre_printf(conn,
                           "HTTP/1.1 200 OK\r\nSet-Cookie: seen=1\r\nContent-Length: %zu\r\n\r\n%s",
                           strlen(path), path) == 0;
    const char *to = strcmp(path + 4, "/abroad") == 0 ? url_for(&abroad, "/there")
                     : path[5]                        ? path + 4
                                                      : path;
    if (strcmp(path + 4, "/ftp") == 0) to = "ftp://localhost/";
    if (strcmp(path + 4, "/latin") == 0) to = "/caf\xe9 x";
    return gyre_printf(conn, "HTTP/1.1 %.3s Moved\r\nlocation: %s\r\nContent-Length: 0\r\n\r\n",
                       path + 1, to) == 0;
}

static void set_up(gyre_http_client_options options) {
    start_http_server(&home, redirect);
    start_http_server(&abroad, redirect);
    expect_ok(gyre_http_client_new(&client, &options));
}

static void tear_down(void) {
    gyre_http_client_free(client);
    stop_http_server(&home);
    stop_http_server(&abroad);
}

/* Returns the status, or an error. */
static int send_url(const char *text, gyre_http_request request) {
    gyre_url *url;
    gyre_http_response *response;
    expect_ok(gyre_url_parse(&url, text, strlen(text), NULL));
    request.url = url;
    int result = gyre_http_send(client, &request, &response);
    if (!result) {
        result = response->status;
        gyre_http_response_close(response);
    }
    gyre_url_free(url);
    return result;
}

static int send_home(const char *path, gyre_http_request request) {
    return send_url(url_for(&home, path), request);
}

static bool sent(const struct http_server *server, const char *text) {
    return strstr(server->last_request, text);
}

TASK_TEST(redirects_are_followed_as_a_browser_does) {
    set_up((gyre_http_client_options){0});
    gyre_http_page *page;
    expect_ok(gyre_http_get_page(client, url_for(&home, "/301/302/303/307/308/end"), 100, &page));
    assert_string_equal(page->body.data, "/end");
    assert_string_equal(page->url.data, url_for(&home, "/end"));
    gyre_free(page);
    expect(home.connections, 1);
    expect(send_home("/302/latin", (gyre_http_request){0}), 200);
    require(sent(&home, "GET /caf%E9%20x "));
    expect(send_home("/302/end", (gyre_http_request){.no_redirects = true}), 302);
    expect(send_home("/302/ftp", (gyre_http_request){.no_redirects = true}), 302);
    expect(send_home("/302/ftp", (gyre_http_request){0}), -GYRE_EHTTP_LOCATION);
    home.requests = 0;
    expect(send_home("/302/", (gyre_http_request){0}), -GYRE_EHTTP_REDIRECTS);
    expect(home.requests, 21);

    const gyre_http_request post = {.method = "POST", .body = {"form", 4}};
    expect(send_home("/302/end", post), 200);
    require(sent(&home, "GET /end ") && !uploaded[0]);
    expect(send_home("/307/end", post), 200);
    require(sent(&home, "POST /end "));
    assert_string_equal(uploaded, "form");
    tear_down();
}

TASK_TEST(headers_and_credentials_stay_with_their_origin) {
    gyre_cookies *jar;
    expect_ok(gyre_cookies_new(&jar));
    set_up((gyre_http_client_options){.cookies = jar});
    const gyre_http_request request = {
        .headers = (const char *[]){"X-Secret: 1", "Cookie: given=1",
                                    "Accept:", "Proxy-Authorization: x", NULL},
        .portable_headers = (const char *[]){"Range: bytes=0-", NULL},
        .credentials = "user:pass",
    };
    expect(send_home("/302/end", request), 200);
    require(sent(&home, "X-Secret: 1\r\n") &&
            sent(&home, "Authorization: Basic dXNlcjpwYXNz\r\n") && !sent(&home, "Accept:"));
    require(!sent(&home, "Proxy-"));
    expect(send_home("/end", (gyre_http_request){0}), 200);
    expect(send_home("/end", (gyre_http_request){.headers = (const char *[]){"Cookie:", NULL}}),
           200);
    require(!sent(&home, "Cookie"));
    expect(send_home("/end", request), 200);
    require(sent(&home, "Cookie: given=1; seen=1\r\n"));
    expect(send_home("/302/abroad", request), 200);
    require(sent(&abroad, "Range: bytes=0-\r\n") && !sent(&abroad, "Secret") &&
            !sent(&abroad, "Authorization") && !sent(&abroad, "given"));

    char url[128];
    snprintf(url, sizeof url, "http://a%%40b:c@%s/302/abroad", home.url + strlen("http://"));
    expect(send_url(url, request), 200);
    require(sent(&home, "Authorization: Basic YUBiOmM=\r\n") && !sent(&abroad, "Authorization"));
    tear_down();
    gyre_cookies_free(jar);
}

static int upload(const char *path, uint64_t announced) {
    gyre_stream *reader, *writer;
    expect_ok(gyre_pipe(&reader, &writer));
    expect_ok(gyre_write(writer, "stream", 6) ?: gyre_close(writer));
    int result = send_home(
        path,
        (gyre_http_request){.method = "PUT", .body_stream = reader, .body_stream_size = announced});
    gyre_close(reader);
    return result;
}

TASK_TEST(a_body_stream_is_sent_once_and_held_to_its_size) {
    set_up((gyre_http_client_options){0});
    expect(upload("/end", 0), 200);
    assert_string_equal(uploaded, "6\r\nstream\r\n0\r\n\r\n");
    expect(upload("/end", 6), 200);
    assert_string_equal(uploaded, "stream");
    expect(upload("/307/end", 6), 307);
    expect(upload("/end", 7), -GYRE_EEOF);
    expect(upload("/end", 5), -EMSGSIZE);
    tear_down();
}

/* Returns whether the request went to the proxy. */
static bool is_proxied(const char *no_proxy, const char *host) {
    char url[128];
    gyre_http_client_free(client);
    setenv("no_proxy", no_proxy, 1);
    expect_ok(gyre_http_client_new(&client, NULL));
    snprintf(url, sizeof url, "http://%s%s/end", host, strrchr(home.url, ':'));
    int before = abroad.requests;
    expect(send_url(url, (gyre_http_request){0}), 200);
    return abroad.requests > before;
}

TASK_TEST(the_environment_names_a_proxy_and_its_exceptions) {
    set_up((gyre_http_client_options){0});
    char proxy[128];
    snprintf(proxy, sizeof proxy, "user:pass@%s", abroad.url + strlen("http://"));
    setenv("http_proxy", proxy, 1);
    require(is_proxied("", "localhost"));
    require(sent(&abroad, "GET http://localhost:") &&
            sent(&abroad, "Proxy-Authorization: Basic dXNlcjpwYXNz\r\n"));
    require(is_proxied("calhost,127.0.0.2,0.0.1,128.0.0.0/1", "localhost") &&
            is_proxied("0.0.1,128.0.0.0/1,10.0.0.0/,10.0.0.0/x", "127.0.0.1"));
    require(!is_proxied("*", "localhost") && !is_proxied("other, .LocalHost", "app.localhost"));
    require(!is_proxied("127.0.0.1", "127.0.0.1") && !is_proxied("126.0.0.0/7", "127.0.0.1"));
    require(!sent(&home, "Proxy-"));
    unsetenv("no_proxy");

    gyre_http_page *page;
    gyre_http_client *refused;
    setenv("http_proxy", "socks5://127.0.0.1:1", 1);
    expect(gyre_http_get_page(NULL, url_for(&home, "/end"), 100, &page), -GYRE_EPROXY_URL);
    expect(gyre_http_client_new(&refused, &(gyre_http_client_options){.proxy = "socks5://x"}),
           -GYRE_EPROXY_URL);
    unsetenv("http_proxy");
    tear_down();
}

TASK_TEST(a_page_comes_in_one_call_or_as_a_future) {
    set_up((gyre_http_client_options){0});
    gyre_http_page *page;
    expect(gyre_http_get_page(NULL, url_for(&home, "/end"), 3, &page), -EMSGSIZE);
    gyre_future *future = gyre_http_get_future(client, url_for(&home, "/end"), 4);
    expect_ok(gyre_await(future, NULL));
    page = gyre_future_value(future);
    expect(page->status, 200);
    assert_string_equal(page->body.data, "/end");
    require(strstr(page->fields.data, "Set-Cookie"));
    gyre_future_unref(future);

    future = gyre_http_get_future(client, url_for(&home, "/end"), 4);
    gyre_future_cancel(future);
    expect(gyre_await(future, NULL), -ECANCELED);
    gyre_future_unref(future);
    tear_down();
}
