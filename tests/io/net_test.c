#include "support/sockets.h"

TEST(addresses_print_as_they_parse) {
    const char *good[] = {"127.0.0.1:80",  "0.0.0.0:0",   "[::1]:65535",
                          "[fe80::1%1]:1", "unix:/tmp/a", "unix:@b"};
    const char *bad[] = {"",
                         ":80",
                         "127.0.0.1",
                         "127.0.0.1:",
                         "127.0.0.1:65536",
                         "127.0.0.1:-1",
                         "127.0.0.1:8x",
                         "::1:80",
                         "[::1]",
                         "[::1:80",
                         "1.2.3:4",
                         "name:80",
                         "unix:"};
    gyre_address address;
    char text[GYRE_ADDRESS_TEXT_SIZE + 1];
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        expect_ok(gyre_address_parse(&address, good[i]));
        assert_string_equal(gyre_address_format(&address, text), good[i]);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        expect(gyre_address_parse(&address, bad[i]), -GYRE_EADDRESS);
    snprintf(text, sizeof text, "unix:%0110d", 0);
    expect(gyre_address_parse(&address, text), -GYRE_EADDRESS);
}

static void greet_through(const char *endpoint) {
    gyre_listener *listener, *second;
    gyre_stream *client, *server;
    char where[GYRE_ADDRESS_TEXT_SIZE], line[16];
    expect_ok(gyre_listen(&listener, endpoint));
    gyre_address_format(gyre_listener_address(listener), where);
    expect(gyre_listen(&second, where), -EADDRINUSE);
    expect_ok(gyre_connect(&client, where));
    expect_ok(gyre_accept(listener, &server));
    expect_ok(gyre_printf(client, "hello\n"));
    expect(gyre_read_line(server, line, sizeof line), 6);
    expect_ok(gyre_close(client));
    expect_ok(gyre_close(server));
    gyre_listener_close(listener);
    require(gyre_connect(&client, where) < 0);
}

TASK_TEST(ipv4_and_localhost_connect) {
    greet_through("127.0.0.1:0");
    greet_through("localhost:0");
}

static int greet_over_ipv6(void *unused) {
    gyre_listener *listener;
    int err = gyre_listen(&listener, "[::1]:0");
    if (err) return err;
    char endpoint[32];
    gyre_stream *stream;
    snprintf(endpoint, sizeof endpoint, "localhost:%u",
             gyre_address_port(gyre_listener_address(listener)));
    expect_ok(gyre_connect(&stream, endpoint)); /* after 127.0.0.1 has refused */
    gyre_close(stream);
    gyre_listener_close(listener);
    greet_through("[::1]:0");
    return 0;
}

TEST(ipv6_connects) {
    int err = gyre_run(greet_over_ipv6, NULL);
    if (err == -EAFNOSUPPORT || err == -EADDRNOTAVAIL) {
        print_message("skipped: this host has no IPv6 loopback\n");
        skip();
    }
    expect_ok(err);
}

TASK_TEST(unix_sockets_connect_and_leave_no_file) {
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "unix:/tmp/gyre-test-%d.sock", getpid());
    greet_through(endpoint);
    expect(access(endpoint + strlen("unix:"), F_OK), -1);
    snprintf(endpoint, sizeof endpoint, "unix:@gyre-test-%d", getpid());
    greet_through(endpoint);
}

static int accept_one_late(void *listener) {
    expect_ok(gyre_sleep(GYRE_MSEC(20)));
    return close(accept(*(int *)listener, NULL, NULL));
}

TASK_TEST(a_full_unix_backlog_is_waited_out) {
    gyre_address address;
    char endpoint[64];
    snprintf(endpoint, sizeof endpoint, "unix:@gyre-backlog-%d", getpid());
    expect_ok(gyre_address_parse(&address, endpoint));
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    expect_ok(bind(listener, &address.any, address.size));
    expect_ok(listen(listener, 0));
    gyre_stream *first, *second;
    expect_ok(gyre_connect(&first, endpoint));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, accept_one_late, &listener);
    expect_ok(gyre_connect(&second, endpoint));
    expect_ok(gyre_scope_end(&scope));
    gyre_close(first);
    gyre_close(second);
    close(listener);
}

static int refuse(void *unused, const char *host, const gyre_address *address) {
    note(host);
    return -EACCES;
}

TASK_TEST(a_policy_can_refuse_an_address) {
    gyre_address address;
    int listener = listen_plainly(&address);
    gyre_stream *stream;
    expect(gyre_dial(&stream, "127.0.0.1", gyre_address_port(&address),
                     &(gyre_dial_options){.policy = refuse}),
           -EACCES);
    assert_string_equal(notes(), "127.0.0.1");
    close(listener);
}

TASK_TEST(a_connect_that_hangs_meets_its_limit) {
    gyre_address address;
    int listener = listen_plainly(&address);
    expect_ok(listen(listener, 0));
    int only_client = connect_plainly(&address);
    gyre_stream *stream;
    const gyre_dial_options options = {.attempt_limit = GYRE_MSEC(30)};
    expect(gyre_dial(&stream, "127.0.0.1", gyre_address_port(&address), &options), -ETIMEDOUT);
    close(only_client);
    close(listener);
}
