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

static int refuse_noting_address(void *unused, const char *host, const gyre_address *address) {
    char text[GYRE_ADDRESS_TEXT_SIZE];
    note(gyre_address_format(address, text));
    return -EACCES;
}

TASK_TEST(families_take_turns) {
    expect_ok(gyre_dns_override("many.test:1:127.0.0.1,127.0.0.2,127.0.0.3,::1"));
    gyre_stream *stream;
    const gyre_dial_options options = {.policy = refuse_noting_address};
    expect(gyre_dial(&stream, "many.test", 1, &options), -EACCES);
    const char *rest = notes(), *order[] = {"127.0.0.1", "::1", "127.0.0.2", "127.0.0.3"};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++)
        require((rest = strstr(rest, order[i])));
}

/* "race.test" is an address that never answers, then one that refuses, then one that listens. */
struct course {
    int silent, only_client, refusing, live;
    uint16_t port;
};

static int bind_plainly(const char *ip, uint16_t port) {
    gyre_address address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    expect_ok(gyre_address_from_ip(&address, ip, port));
    expect_ok(bind(fd, &address.any, address.size));
    return fd;
}

static struct course open_course(void) {
    gyre_address address;
    struct course course = {.silent = listen_plainly(&address)};
    expect_ok(listen(course.silent, 0));
    course.only_client = connect_plainly(&address);
    course.port = gyre_address_port(&address);
    course.refusing = bind_plainly("127.0.0.2", course.port);
    course.live = bind_plainly("127.0.0.3", course.port);
    expect_ok(listen(course.live, 100));
    char rule[64];
    snprintf(rule, sizeof rule, "race.test:%u:127.0.0.1,127.0.0.2,127.0.0.3", course.port);
    expect_ok(gyre_dns_override(rule));
    return course;
}

static void close_course(const struct course *course) {
    close(course->only_client);
    close(course->silent);
    close(course->refusing);
    close(course->live);
}

TASK_TEST(a_dead_address_does_not_hold_up_a_live_one) {
    struct course course = open_course();
    gyre_stream *stream;
    gyre_address peer;
    expect_ok(gyre_dial(&stream, "race.test", course.port, NULL));
    expect_ok(gyre_socket_peer_address(gyre_stream_socket(stream), &peer));
    expect(ntohl(peer.ipv4.sin_addr.s_addr), INADDR_LOOPBACK + 2);
    gyre_close(stream);
    expect_ok(shutdown(course.live, SHUT_RDWR));
    const gyre_dial_options options = {.attempt_limit = GYRE_MSEC(100)};
    require(gyre_dial(&stream, "race.test", course.port, &options) < 0);
    close_course(&course);
}

static int dial_or_give_up(void *course) {
    gyre_stream *stream = NULL;
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_USEC(245000 + random_below(20000))));
    int err = gyre_dial(&stream, "race.test", ((struct course *)course)->port, NULL);
    gyre_scope_end(&scope);
    expect(err, stream ? 0 : -ECANCELED);
    return gyre_close(stream);
}

TASK_TEST(a_cancelled_race_loses_no_descriptor) {
    struct course course = open_course();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 80; i++)
        gyre_spawn(&scope, dial_or_give_up, &course);
    expect_ok(gyre_scope_end(&scope));
    close_course(&course);
}
