#include <gyre/tls.h>

#include "support/certificates.h"
#include "support/sockets.h"

static gyre_tls *client_tls, *server_tls;
static gyre_stream *client, *server, *server_wire;
static int server_error;

static void set_up(gyre_tls_options client_options, gyre_tls_options server_options) {
    if (!client_options.ca_file) client_options.ca_file = certificate_file(AUTHORITY);
    if (!server_options.certificate_file) server_options.certificate_file = certificate_file(VALID);
    expect_ok(gyre_tls_client_new(&client_tls, &client_options));
    expect_ok(gyre_tls_server_new(&server_tls, &server_options));
}

static void close_both(void) {
    gyre_close(client);
    gyre_close(server);
    client = server = NULL;
}

/* The settings go first, as streams keep them alive. */
static void tear_down(void) {
    gyre_tls_free(client_tls);
    gyre_tls_free(server_tls);
    close_both();
}

static int accept_client(void *wire) {
    server_error = gyre_tls_accept(&server, server_tls, wire);
    return 0;
}

static int shake_hands(const char *host) {
    gyre_stream *near;
    stream_pair(&near, &server_wire);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, accept_client, server_wire);
    int err = gyre_tls_connect(&client, client_tls, near, host, 443);
    expect_ok(gyre_scope_end(&scope));
    return err;
}

static void connect_plainly_over_tls(void) {
    set_up((gyre_tls_options){0}, (gyre_tls_options){0});
    expect_ok(shake_hands("localhost"));
    expect_ok(server_error);
}

TASK_TEST(a_certificate_is_refused_with_the_cause_named) {
    const struct {
        const char *host;
        enum certificate certificate;
        int result;
    } cases[] = {
        {"localhost", VALID, 0},
        {"LocalHost.", VALID, 0},
        {"127.0.0.1", VALID, 0},
        {"127.0.0.2", VALID, -GYRE_ETLS_WRONG_NAME},
        {"[::1]", VALID, -GYRE_ETLS_WRONG_NAME},
        {"", VALID, -GYRE_ETLS_WRONG_NAME},
        {".test", OTHER_NAME, -GYRE_ETLS_WRONG_NAME},
        {"localhost", OTHER_NAME, -GYRE_ETLS_WRONG_NAME},
        {"localhost", EXPIRED, -GYRE_ETLS_EXPIRED},
        {"localhost", STRANGER, -GYRE_ETLS_UNTRUSTED},
        {"localhost", SELF_SIGNED, -GYRE_ETLS_SELF_SIGNED},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        set_up((gyre_tls_options){0},
               (gyre_tls_options){.certificate_file = certificate_file(cases[i].certificate)});
        expect(shake_hands(cases[i].host), cases[i].result);
        expect(server_error != 0, cases[i].result != 0);
        tear_down();
    }
}

TASK_TEST(by_default_only_the_system_is_trusted_and_insecure_trusts_anyone) {
    for (int insecure = 0; insecure < 2; insecure++) {
        set_up((gyre_tls_options){0}, (gyre_tls_options){0});
        gyre_tls_free(client_tls);
        expect_ok(gyre_tls_client_new(&client_tls,
                                      insecure ? &(gyre_tls_options){.insecure = true} : NULL));
        expect(shake_hands("localhost"), insecure ? 0 : -GYRE_ETLS_UNTRUSTED);
        tear_down();
    }
}

TEST(unusable_files_are_refused_at_once) {
    gyre_tls *tls;
    expect(gyre_tls_client_new(&tls, &(gyre_tls_options){.ca_file = "/no/such/file"}), -ENOENT);
    expect(gyre_tls_client_new(&tls, &(gyre_tls_options){.ca_file = "/dev/null"}), -GYRE_ETLS_FILE);
    expect(gyre_tls_server_new(&tls, &(gyre_tls_options){0}), -EINVAL);
    const gyre_tls_options mismatched = {.certificate_file = certificate_file(VALID),
                                         .key_file = certificate_file(EXPIRED)};
    expect(gyre_tls_server_new(&tls, &mismatched), -GYRE_ETLS_FILE);
}

TASK_TEST(a_server_can_demand_a_client_certificate) {
    const char *offers[] = {certificate_file(OTHER_NAME), certificate_file(STRANGER), NULL};
    const int results[] = {0, -GYRE_ETLS_UNTRUSTED, -GYRE_ETLS_CERTIFICATE};
    for (size_t i = 0; i < 3; i++) {
        set_up((gyre_tls_options){.certificate_file = offers[i]},
               (gyre_tls_options){.ca_file = certificate_file(AUTHORITY)});
        expect_ok(shake_hands("localhost")); /* TLS 1.3 tells the client only afterwards */
        expect(server_error, results[i]);
        if (server_error) expect(gyre_read(client, &(char){0}, 1), -GYRE_ETLS_REFUSED);
        tear_down();
    }
}

static void pass_a_byte(gyre_stream *from, gyre_stream *to) {
    expect_ok(gyre_write(from, "x", 1));
    expect(gyre_read(to, &(char){0}, 1), 1);
}

TASK_TEST(alpn_follows_the_server_and_sessions_resume_only_for_their_host) {
    set_up((gyre_tls_options){.protocols = (const char *[]){"one", "two", NULL}},
           (gyre_tls_options){.protocols = (const char *[]){"three", "two", "one", NULL}});
    for (int again = 0; again < 2; again++) {
        expect_ok(shake_hands("localhost"));
        assert_memory_equal(gyre_tls_protocol(client).data, "two", 3);
        expect(gyre_tls_resumed(client), again);
        pass_a_byte(server, client);
        gyre_close_now(client);
        client = NULL;
        close_both();
    }
    expect(shake_hands("other.test"), -GYRE_ETLS_WRONG_NAME);
    tear_down();
}

enum {
    TOTAL = 6 << 20
};

static int write_and_shut_down(void *stream) {
    char *data = make_pattern(TOTAL);
    for (size_t offset = 0, size; offset < TOTAL; offset += size) {
        size = random_below(1U << random_below(20));
        if (size > TOTAL - offset) size = TOTAL - offset;
        expect_ok(gyre_write(stream, data + offset, size));
    }
    free(data);
    return gyre_shutdown(stream);
}

static int read_under_deadlines(void *stream) {
    size_t offset = 0;
    for (ssize_t count = 1; count;) {
        const char *data;
        gyre_scope scope;
        gyre_scope_begin(&scope, gyre_after(random_below(100000)));
        count = gyre_peek(stream, 1 + random_below(1U << random_below(18)), &data);
        gyre_scope_end(&scope);
        if (count == -ECANCELED) continue;
        require(count >= 0 && matches_pattern(data, (size_t)count, offset));
        gyre_consume(stream, (size_t)count);
        offset += (size_t)count;
    }
    expect(offset, TOTAL);
    return 0;
}

TASK_TEST(both_directions_at_once_keep_their_bytes_under_cancelled_reads) {
    connect_plainly_over_tls();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int side = 0; side < 2; side++) {
        gyre_spawn(&scope, write_and_shut_down, side ? client : server);
        gyre_spawn(&scope, read_under_deadlines, side ? client : server);
    }
    expect_ok(gyre_scope_end(&scope));
    tear_down();
}

TASK_TEST(an_end_without_close_notify_is_told_from_a_clean_one) {
    for (int clean = 0; clean < 2; clean++) {
        connect_plainly_over_tls();
        static char data[1 << 17]; /* a read this large must not go round TLS to the socket */
        expect_ok(gyre_write(server, "abc", 3));
        expect_ok(gyre_shutdown(clean ? server : server_wire));
        expect(gyre_read(client, data, sizeof data), 3);
        expect(gyre_read(client, data, sizeof data), clean ? 0 : -GYRE_ETLS_TRUNCATED);
        tear_down();
    }
}

TASK_TEST(a_forged_record_fails_the_stream) {
    connect_plainly_over_tls();
    const char forged[37] = {23, 3, 3, 0, 32};
    expect_ok(gyre_write(server_wire, forged, sizeof forged));
    expect(gyre_read(client, &(char){0}, 1), -GYRE_ETLS_PROTOCOL);
    expect(gyre_write(client, "x", 1), -GYRE_ETLS_PROTOCOL);
    tear_down();
}

TASK_TEST(a_peer_that_is_not_tls_or_is_silent_fails_the_handshake) {
    set_up((gyre_tls_options){0}, (gyre_tls_options){0});
    for (int silent = 0; silent < 2; silent++) {
        int peer;
        gyre_stream *wire = stream_with_peer(&peer);
        if (silent)
            gyre_stream_set_inactivity_limit(wire, GYRE_MSEC(5));
        else
            send_text(peer, "HTTP/1.1 400 Bad Request\r\n\r\n");
        expect(gyre_tls_connect(&client, client_tls, wire, "localhost", 443),
               silent ? -ETIMEDOUT : -GYRE_ETLS_PROTOCOL);
        close(peer);
    }
    tear_down();
}

TASK_TEST(when_readable_waits_for_data_and_not_for_session_tickets) {
    connect_plainly_over_tls();
    int calls = 0;
    expect_ok(gyre_when_readable(client, count_call, &calls, 0));
    expect_ok(gyre_flush(server) ?: gyre_sleep(GYRE_MSEC(5)));
    expect(calls, 0);
    expect_ok(gyre_write(server, "ab", 2));
    await_flag(&calls);
    expect(gyre_read(client, &(char){0}, 1), 1);
    expect_ok(gyre_when_readable(client, count_call, &calls, 0));
    tear_down();
    expect_ok(gyre_sleep(GYRE_MSEC(1)));
    expect(calls, 1);
}

static int read_until_closed(void *stream) {
    expect(gyre_read(stream, &(char){0}, 1), -EBADF);
    return 0;
}

static int write_until_closed(void *stream) {
    char *large = calloc(1, 64 << 20);
    expect(gyre_write(stream, large, 64 << 20), -EBADF);
    free(large);
    return 0;
}

TASK_TEST(closing_wakes_a_parked_reader_and_writer) {
    connect_plainly_over_tls();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, read_until_closed, client);
    gyre_spawn(&scope, write_until_closed, client);
    expect_ok(gyre_sleep(GYRE_MSEC(50)));
    gyre_close_now(client);
    client = NULL;
    expect_ok(gyre_scope_end(&scope));
    tear_down();
}

static int speak_and_drain(void *unused) {
    char *all;
    expect_ok(gyre_write(server, "x", 1) ?: gyre_sleep(GYRE_MSEC(5)));
    if (gyre_read_all(server, &all, SIZE_MAX) >= 0) gyre_free(all);
    return 0;
}

TASK_TEST(closing_withdraws_when_readable_before_it_parks) {
    connect_plainly_over_tls();
    pass_a_byte(server, client);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    char block[1002] = ""; /* with its record's 22 bytes, 64 of them fill what the wire gathers */
    for (int i = 0; i < 64; i++)
        expect_ok(gyre_write(client, block, sizeof block));
    expect_ok(gyre_when_readable(client, note_call, "fired", 0));
    gyre_spawn(&scope, speak_and_drain, NULL);
    gyre_close(client);
    client = NULL;
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "");
    tear_down();
}
