/* Each way to fail is counted as its own kind, or ends the run. */
#include "http/load/fixture.h"
#include "support/certificates.h"

TASK_TEST(bad_answers_are_counted_by_kind) {
    const struct {
        const char *answer;
        unsigned manner;
        gyre_load_failure kind;
        uint64_t responses;
    } cases[] = {
        {"HTTP/1.1 400 No\r\nContent-Length: 0\r\n\r\n", STAYING, GYRE_LOAD_HTTP, 3},
        {"HTTP/1.1 999 No\r\nContent-Length: 0\r\n\r\n", STAYING, GYRE_LOAD_HTTP, 3},
        {"", HANGING_UP, GYRE_LOAD_CLOSED, 0},
        {OK "Content-", HANGING_UP, GYRE_LOAD_CLOSED, 0},
        {OK "Content-Length: 5\r\n\r\nhell", HANGING_UP, GYRE_LOAD_CLOSED, 0},
        {"220 mail ready\r\n\r\n", STAYING, GYRE_LOAD_PROTOCOL, 0},
        {OK "Transfer-Encoding: chunked\r\n\r\nzz\r\n", STAYING, GYRE_LOAD_PROTOCOL, 0},
        {HELLO HELLO, STAYING, GYRE_LOAD_PROTOCOL, 3},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        start_reciting(cases[i].answer, cases[i].manner);
        expect_ok(run_load((gyre_load_options){.requests = 3, .connections = 3}));
        stop_http_server(&server);
        expect_failures(cases[i].kind, 3);
        expect(results.responses, cases[i].responses);
        expect(results.latency.count, cases[i].responses);
    }
}

TASK_TEST(an_echo_that_differs_is_a_failure) {
    start_reciting(HELLO, STAYING);
    char url[80];
    snprintf(url, sizeof url, "tcp%s", server.url + strlen("http"));
    const char message[] = "GET / HTTP/1.1\r\n\r\n";
    expect_ok(run_load(
        (gyre_load_options){.url = url, .body = {message, sizeof message - 1}, .requests = 1}));
    stop_http_server(&server);
    expect_failures(GYRE_LOAD_PROTOCOL, 1);
}

TASK_TEST(a_response_that_never_ends_times_out_and_counts_in_the_latency) {
    start_reciting(OK "Content-Length: 1000\r\n\r\n", STAYING);
    expect_ok(run_load((gyre_load_options){
        .requests = 4, .connections = 1, .pipeline = 4, .timeout = GYRE_MSEC(200)}));
    stop_http_server(&server);
    expect_failures(GYRE_LOAD_TIMEOUT, 4);
    expect(results.latency.count, 4);
    require(results.latency.min >= GYRE_MSEC(200));
}

static int greet(gyre_stream *conn, void *unused) {
    char line[128];
    while (gyre_read_line(conn, line, sizeof line) > 0)
        if (line[0] == '\r') say(conn, HELLO);
    return 0;
}

/* The load does not start until the second handshake is over, by when the first has been closed. */
static int greet_all_but_the_first(gyre_stream *conn, void *count) {
    return ++*(int *)count == 1 ? 0 : greet(conn, NULL);
}

static int serve_impatiently(void *listener) {
    gyre_tls *tls;
    int count = 0;
    expect_ok(gyre_tls_server_new(
        &tls, &(gyre_tls_options){.certificate_file = certificate_file(VALID)}));
    int err = gyre_serve(listener, greet_all_but_the_first, &count,
                         &(gyre_serve_options){.wrap = gyre_tls_wrap, .wrap_arg = tls});
    gyre_tls_free(tls);
    return err;
}

TASK_TEST(a_connection_that_is_closed_before_the_start_is_no_failure) {
    gyre_listener *listener;
    char url[64];
    expect_ok(gyre_listen(&listener, "127.0.0.1:0"));
    snprintf(url, sizeof url, "https://127.0.0.1:%u",
             gyre_address_port(gyre_listener_address(listener)));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, serve_impatiently, listener);
    expect_ok(run_load(
        (gyre_load_options){.url = url, .tls.insecure = true, .connections = 2, .requests = 4}));
    gyre_scope_cancel(&scope);
    gyre_scope_end(&scope);
    expect(results.errors, 0);
    expect(results.responses, 4);
}

/* Returns a socket that keeps the port from going to anyone else. */
static int stop_and_keep_port(void) {
    gyre_address address = *gyre_listener_address(server.listener);
    int on = 1, holder = socket(AF_INET, SOCK_STREAM, 0);
    require(holder >= 0);
    expect_ok(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on));
    stop_http_server(&server);
    while (bind(holder, &address.any, sizeof(struct sockaddr_in)) != 0) {
        expect(errno, EADDRINUSE); /* the listener closes in a later turn */
        expect_ok(gyre_sleep(0));
    }
    return holder;
}

TASK_TEST(a_first_connection_that_fails_ends_the_run) {
    start_reciting(HELLO, STAYING);
    int holder = stop_and_keep_port();
    expect(run_load((gyre_load_options){0}), -ECONNREFUSED);
    close(holder);
    expect_failures(GYRE_LOAD_CONNECT, 1);
    expect(results.started, 0);
}

static int stop_server_after_a_request(void *holder) {
    await_flag(&server.requests);
    *(int *)holder = stop_and_keep_port();
    return 0;
}

TASK_TEST(a_counted_run_gives_up_on_a_server_that_has_gone) {
    start_reciting(HELLO, STAYING);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    int holder = -1;
    gyre_spawn(&scope, stop_server_after_a_request, &holder);
    expect(run_load((gyre_load_options){
               .requests = UINT64_MAX, .connections = 1, .timeout = GYRE_MSEC(200)}),
           -ECONNREFUSED);
    expect_ok(gyre_scope_end(&scope));
    close(holder);
    expect_between(results.failures[GYRE_LOAD_CONNECT].count, 1, 5);
}

static gyre_scope run_scope;

static bool cancel_at_the_sixth(struct http_server *self, gyre_stream *conn, const char *path) {
    if (self->requests == 6) gyre_scope_cancel(&run_scope);
    return true;
}

TASK_TEST(cancelling_counts_what_was_unanswered) {
    start_http_server(&server, cancel_at_the_sixth);
    gyre_scope_begin(&run_scope, GYRE_NEVER);
    expect(run_load((gyre_load_options){.connections = 3, .pipeline = 2}), -ECANCELED);
    expect_ok(gyre_scope_end(&run_scope));
    stop_http_server(&server);
    expect_failures(GYRE_LOAD_INTERRUPTED, 6);
}

static int sockets_left, shortage;

static int rationed_socket(int family, int type, int protocol) {
    if (sockets_left-- > 0) return gyre_system_real()->socket(family, type, protocol);
    errno = shortage;
    return -1;
}

static int run_short_of_sockets(void *unused) {
    start_reciting(HELLO, STAYING);
    expect(run_load((gyre_load_options){.connections = 20}), -shortage);
    stop_http_server(&server);
    expect_between(results.most_open, 1, 4);
    return 0;
}

TEST(a_shortage_on_this_machine_ends_the_run) {
    const int shortages[] = {EMFILE, ENFILE, EADDRNOTAVAIL, ENOBUFS};
    gyre_system system = *gyre_system_real();
    system.socket = rationed_socket;
    for (size_t i = 0; i < sizeof shortages / sizeof *shortages; i++) {
        gyre_loop *loop;
        expect_ok(gyre_loop_new(&loop, &(gyre_loop_options){.system = &system}));
        sockets_left = 5;
        shortage = shortages[i];
        expect_ok(gyre_spawn(gyre_loop_scope(), run_short_of_sockets, NULL));
        expect_ok(gyre_loop_run(loop));
        gyre_loop_free(loop);
    }
}

/* The server shares the allocator, so its failures reach the load as closed connections. */
TASK_TEST(any_allocation_may_fail) {
    start_reciting(HELLO, STAYING);
    for (size_t nth = 1;; nth++) {
        fail_allocation(nth);
        int err = run_load((gyre_load_options){
            .requests = 4, .connections = 2, .pipeline = 2, .rate = nth % 2 ? 0 : 1e6});
        bool failed = allocation_failed();
        fail_allocation(0);
        require(err == -ENOMEM || (!err && results.responses + results.errors >= 4));
        if (!failed) break;
    }
    expect(results.responses, 4);
    stop_http_server(&server);
}

TASK_TEST(unusable_options_are_refused) {
    const char *const url = "http://127.0.0.1:1/";
    const struct {
        gyre_load_options options;
        int error;
    } cases[] = {
        {{0}, -GYRE_EURL_RELATIVE},
        {{.url = "ftp://127.0.0.1/"}, -GYRE_EURL_SCHEME},
        {{.url = "tcp://127.0.0.1"}, -GYRE_EURL_PORT},
        {{.url = "tcp://127.0.0.1:80"}, 0},
        {{.url = "TCP://127.0.0.1:443"}, 0},
        {{.url = "tcp://127.0.0.1:7", .method = "GET"}, -EINVAL},
        {{.url = url, .method = "GET /x"}, -EINVAL},
        {{.url = url, .headers = (const char *[]){"A: b\r\nC: d", NULL}}, -EINVAL},
        {{.url = url, .headers = (const char *[]){"Content-Length: 1", NULL}}, -EINVAL},
        {{.url = url, .pipeline = GYRE_LOAD_PIPELINE_MAX + 1}, -ERANGE},
        {{.url = url, .duration = -1}, -ERANGE},
        {{.url = url, .timeout = -1}, -ERANGE},
        {{.url = url, .rate = -1}, -ERANGE},
        {{.url = url, .rate = __builtin_nan("")}, -ERANGE},
        {{.url = url, .rate = 1e-9, .requests = 1000}, -ERANGE},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        gyre_load *load = NULL;
        expect(gyre_load_new(&load, &cases[i].options), cases[i].error);
        gyre_load_free(load);
    }
}
