/* Every lookup here goes to a name server on the test's own loop. */
#include <sys/resource.h>

#include "support/sockets.h"

static struct {
    int fd, queries;
    int dropped[10][2];
    gyre_watcher *watcher;
} server;

/* "N.lossy.test" loses its first N queries of each type. */
static bool is_lost(const char *name, bool for_ipv4) {
    if (strcasecmp(name + 1 + name[0], "\5lossy\4test") != 0) return false;
    int losses = name[1] - '0';
    return server.dropped[losses][for_ipv4]++ < losses;
}

static bool is_under(const char *name, const char *domain) {
    return strcasecmp(name, domain) == 0 || strcasecmp(name + 1 + name[0], domain) == 0;
}

/* Knows "known.test", "lossy.test" and the names in them as 127.0.0.7, ignores those of
 * "silent.test", fails "broken.test", and denies the rest. */
static void answer_query(void *unused, int fd, unsigned events) {
    unsigned char packet[600];
    gyre_address client = {.size = sizeof client.ipv4};
    if (recvfrom(fd, packet, 512, MSG_DONTWAIT, &client.any, &client.size) < 17) return;
    server.queries++;
    const char *name = (const char *)packet + 12;
    size_t size = 12 + strlen(name) + 5;
    if (is_under(name, "\6silent\4test") || is_lost(name, packet[size - 3] == 1)) return;
    bool known = is_under(name, "\5known\4test") || is_under(name, "\5lossy\4test"),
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
    memset(&server, 0, sizeof server);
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
    expect_address("KNOWN.test.", "127.0.0.7:80");
    expect(server.queries, 2); /* one for each family */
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

static int64_t time_skipped;

static int64_t read_skipping_clock(void) {
    return gyre_system_real()->monotonic_time() + time_skipped;
}

static int queries_for(const char *name, int result) {
    int before = server.queries;
    expect(gyre_resolve(name, 80, &(gyre_address){0}, 1), result);
    return server.queries - before;
}

static int watch_answers_expire(void *unused) {
    start_server();
    require(queries_for("known.test.", 1) > 0);
    require(queries_for("unknown.test.", -GYRE_EDNS_NOT_FOUND) > 0);
    expect(queries_for("unknown.test.", -GYRE_EDNS_NOT_FOUND), 0);
    time_skipped += GYRE_SEC(6);
    require(queries_for("unknown.test.", -GYRE_EDNS_NOT_FOUND) > 0);
    expect(queries_for("known.test.", 1), 0);
    time_skipped += GYRE_SEC(60);
    require(queries_for("known.test.", 1) > 0);
    stop_server();
    return 0;
}

TEST(answers_are_kept_for_their_ttl) {
    gyre_system system = *gyre_system_real();
    system.monotonic_time = read_skipping_clock;
    expect_ok(gyre_run_with(&(gyre_loop_options){.system = &system}, watch_answers_expire, NULL));
}

static int look_up_numbered(const char *domain, uint32_t number) {
    char name[64];
    snprintf(name, sizeof name, "%u.%s.test.", number, domain);
    return gyre_resolve(name, 80, &(gyre_address){0}, 1);
}

TASK_TEST(the_cache_is_bounded) {
    start_server();
    for (uint32_t i = 0; i <= 4096; i++)
        expect(look_up_numbered("known", i), 1);
    expect(queries_for("1.known.test.", 1), 0);
    require(queries_for("0.known.test.", 1) > 0);
    stop_server();
}

static int look_up_lossy(void *losses) {
    expect(look_up_numbered("lossy", (uint32_t)(uintptr_t)losses), 1);
    return 0;
}

TASK_TEST(lost_queries_are_sent_again) {
    start_server();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (uintptr_t losses = 0; losses <= 5; losses++)
        gyre_spawn(&scope, look_up_lossy, (void *)losses);
    expect_ok(gyre_scope_end(&scope));
    stop_server();
}

static int look_up_silent(void *number) {
    expect(look_up_numbered("silent", (uint32_t)(uintptr_t)number), -ECANCELED);
    return 0;
}

TASK_TEST(lookups_in_flight_are_capped) {
    start_server();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (uintptr_t i = 0; i < 100; i++)
        gyre_spawn(&scope, look_up_silent, (void *)i);
    expect_ok(gyre_yield());
    gyre_scope_cancel(&scope);
    expect_ok(gyre_scope_end(&scope));
    bool asked[100] = {false};
    for (char packet[512] = ""; recv(server.fd, packet, sizeof packet - 1, MSG_DONTWAIT) > 0;)
        asked[strtoul(packet + 13, NULL, 10)] = true;
    require(!asked[64] && !asked[99]);
    stop_server();
}

static int look_up_or_give_up(void *unused) {
    bool patient = random_below(2);
    gyre_scope scope;
    gyre_scope_begin(&scope, patient ? GYRE_NEVER : gyre_after(GYRE_USEC(random_below(20000))));
    int result = look_up_numbered("known", random_below(300));
    gyre_scope_end(&scope);
    require(result == 1 || (!patient && result == -ECANCELED));
    return 0;
}

TASK_TEST(a_waiter_that_leaves_disturbs_no_other) {
    start_server();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 600; i++)
        gyre_spawn(&scope, look_up_or_give_up, NULL);
    expect_ok(gyre_scope_end(&scope));
    stop_server();
}

TASK_TEST(no_name_is_blamed_for_a_lack_of_descriptors) {
    start_server();
    struct rlimit limit;
    expect_ok(getrlimit(RLIMIT_NOFILE, &limit));
    expect_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}));
    int result = look_up_numbered("known", 0);
    expect_ok(setrlimit(RLIMIT_NOFILE, &limit));
    expect(result, -EMFILE);
    expect(look_up_numbered("known", 0), 1);
    stop_server();
}

TASK_TEST(overrides_fix_a_name_for_one_port) {
    start_server();
    const char *bad[] = {"", "a:80", ":80:127.0.0.1", "a:x:127.0.0.1", "a:80:", "a:80:127.0.0.1,"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        expect(gyre_dns_override(bad[i]), -GYRE_EADDRESS);
    expect_ok(gyre_dns_override("known.test.:81:127.0.0.2"));
    look_up_known(NULL);
    expect_ok(gyre_dns_override("Known.test.:80:[::1],127.0.0.3"));
    expect_ok(gyre_dns_override("*:80:127.0.0.4"));
    expect_address("known.test.", "[::1]:80");
    expect_address("other.test.", "127.0.0.4:80");
    stop_server();
}
