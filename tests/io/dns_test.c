/* Every lookup here goes to a name server on the test's own loop. */
#include "support/sockets.h"

static struct {
    int fd, queries;
    gyre_watcher *watcher;
} server;

/* Knows "known.test" as 127.0.0.7, ignores "silent.test", fails "broken.test", denies the rest. */
static void answer_query(void *unused, int fd, unsigned events) {
    unsigned char packet[600];
    gyre_address client = {.size = sizeof client.ipv4};
    if (recvfrom(fd, packet, 512, MSG_DONTWAIT, &client.any, &client.size) < 17) return;
    server.queries++;
    const char *name = (const char *)packet + 12;
    size_t size = 12 + strlen(name) + 5;
    if (strcasecmp(name, "\6silent\4test") == 0) return;
    bool known = strcasecmp(name, "\5known\4test") == 0,
         has_answer = known && packet[size - 3] == 1;
    packet[2] = 0x81;
    packet[3] = known ? 0x80 : strcasecmp(name, "\6broken\4test") == 0 ? 0x82 : 0x83;
    memset(packet + 6, 0, 6);
    packet[7] = has_answer;
    static const unsigned char record[] = {0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 7};
    memcpy(packet + size, record, sizeof record);
    require(sendto(fd, packet, size + (has_answer ? sizeof record : 0), 0, &client.any,
                   client.size) > 0);
}

static void start_server(void) {
    gyre_address address;
    char text[GYRE_ADDRESS_TEXT_SIZE];
    server.queries = 0;
    server.fd = socket(AF_INET, SOCK_DGRAM, 0);
    expect_ok(gyre_address_parse(&address, "127.0.0.1:0"));
    expect_ok(bind(server.fd, &address.any, address.size));
    expect_ok(getsockname(server.fd, &address.any, &address.size));
    expect_ok(gyre_watcher_start(&server.watcher, server.fd, GYRE_READABLE, answer_query, NULL));
    expect_ok(gyre_dns_set_servers(gyre_address_format(&address, text)));
}

static void stop_server(void) {
    gyre_watcher_stop(server.watcher);
    close(server.fd);
}

static void expect_address(const char *name, const char *expected) {
    gyre_address addresses[4];
    char text[GYRE_ADDRESS_TEXT_SIZE];
    require(gyre_resolve(name, 80, addresses, 4) > 0);
    assert_string_equal(gyre_address_format(addresses, text), expected);
}

static int look_up_known(void *unused) {
    expect_address("known.test.", "127.0.0.7:80");
    return 0;
}

TASK_TEST(names_resolve_on_the_loop) {
    start_server();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 20; i++)
        gyre_spawn(&scope, look_up_known, NULL);
    expect_ok(gyre_scope_end(&scope));
    look_up_known(NULL);
    gyre_address address;
    expect(gyre_resolve("unknown.test.", 80, &address, 1), -GYRE_EDNS_NOT_FOUND);
    expect(gyre_resolve("broken.test.", 80, &address, 1), -GYRE_EDNS_FAILED);
    expect(gyre_dns_set_servers("not an address"), -GYRE_EADDRESS);
    stop_server();
}

TASK_TEST(literals_and_localhost_need_no_server) {
    start_server();
    expect_address("127.0.0.9", "127.0.0.9:80");
    expect_address("[::1]", "[::1]:80");
    expect_address("App.LocalHost.", "127.0.0.1:80");
    expect(server.queries, 0);
    stop_server();
}

TASK_TEST(an_abandoned_lookup_holds_nothing) {
    start_server();
    gyre_stream *stream;
    const gyre_dial_options options = {.attempt_limit = GYRE_MSEC(20)};
    expect(gyre_dial(&stream, "silent.test.", 80, &options), -GYRE_EDNS_TIMEOUT);
    look_up_known(NULL);
    stop_server();
}

static int resolve_to_loopback(const char *name, uint16_t port, gyre_address *addresses,
                               size_t capacity) {
    return gyre_address_from_ip(addresses, "127.0.0.7", port) ?: 1;
}

static int look_up_without_server(void *unused) {
    start_server();
    look_up_known(NULL);
    expect(server.queries, 0);
    stop_server();
    return 0;
}

TEST(the_resolver_can_be_replaced) {
    gyre_system system = *gyre_system_real();
    system.resolve = resolve_to_loopback;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &system}, look_up_without_server, NULL));
}
