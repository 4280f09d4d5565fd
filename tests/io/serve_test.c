#include <fcntl.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/resource.h>

#include "support/serving.h"
#include "torture/valgrind.h"

static gyre_serve_options options;
static gyre_connection_fn handler;
static int begun, cancelled;
static gyre_event gate;

static int serve(gyre_listener *listener) {
    return gyre_serve(listener, handler, NULL, &options);
}

static void start(gyre_connection_fn fn, gyre_serve_options settings) {
    handler = fn;
    options = settings;
    begun = cancelled = 0;
    gate = (gyre_event){0};
    serving_begin(serve, &options);
}

static int echo(gyre_stream *client, void *unused) {
    begun++;
    ssize_t count = gyre_copy(client, client);
    cancelled += count == -ECANCELED;
    return count < 0 ? (int)count : 0;
}

/* Echoes one line, and then does what that says. */
static int obey(gyre_stream *client, void *unused) {
    char line[16];
    begun++;
    ssize_t count = gyre_read_line(client, line, sizeof line);
    if (count <= 0) return (int)count;
    if (strcmp(line, "wait\n") == 0) expect_ok(gyre_event_wait(&gate));
    expect_ok(gyre_write(client, line, (size_t)count));
    if (strcmp(line, "fail\n") == 0) return -EDOM;
    if (strcmp(line, "reset\n") == 0) return GYRE_SERVE_RESET;
    if (strcmp(line, "close\n") == 0) return gyre_close(client);
    return strcmp(line, "again\n") == 0 ? GYRE_SERVE_AGAIN : 0;
}

static gyre_stream *echoed(gyre_stream *client, const char *text) {
    say(client, text);
    hear(client, text);
    return client;
}

TRANSPORT_TEST(each_connection_has_a_task_of_its_own) {
    start(echo, (gyre_serve_options){0});
    gyre_stream *clients[5];
    for (int i = 0; i < 5; i++)
        clients[i] = echoed(dial(), "first");
    for (int i = 5; i--;) {
        say(clients[i], "last");
        expect_ok(gyre_shutdown(clients[i]));
        hear(clients[i], "last");
        hear_end(clients[i]);
    }
    expect_ok(serving_end());
    expect(begun, 5);
    expect(serving.errors, 0);
    if (transport == OVER_UNIX) expect(access(serving.address.local.sun_path, F_OK), -1);
}

TRANSPORT_TEST(one_handlers_error_is_kept_from_the_others) {
    start(obey, (gyre_serve_options){0});
    gyre_stream *bystander = echoed(dial(), "again\n"), *waiting = dial();
    hear_end(echoed(dial(), "fail\n"));
    await_count(&serving.errors, 1);
    hear_end(echoed(bystander, "bye\n"));
    hear_end(echoed(waiting, "close\n"));
    expect_ok(serving_end());
    expect(serving.errors, 1);
    expect(serving.last_error, -EDOM);
}

TASK_TEST(a_handler_can_reset_its_connection) {
    start(obey, (gyre_serve_options){0});
    expect(hear_out(dial_saying("reset\n")), -ECONNRESET);
    expect_ok(serving_end());
}

TRANSPORT_TEST(last_words_reach_a_client_that_is_still_sending) {
    start(obey, (gyre_serve_options){0});
    gyre_stream *client = dial();
    char *surplus = make_pattern(1 << 20);
    say(client, "bye\n");
    expect_ok(gyre_write(client, surplus, 1 << 20));
    free(surplus);
    hear(client, "bye\n");
    hear_end(client);
    expect_ok(serving_end());
}

static int fill_kernel(gyre_stream *client, void *unused) {
    require(fill_until_blocked(client) < 1 << 20);
    begun++;
    return GYRE_SERVE_RESET;
}

TASK_TEST(the_kernel_keeps_little_for_a_client_that_does_not_read) {
    start(fill_kernel, (gyre_serve_options){0});
    let_others_run();
    int client = connect_plainly(&serving.address);
    await_flag(&begun);
    close(client);
    expect_ok(serving_end());
}

TASK_TEST(clients_beyond_the_cap_wait_their_turn) {
    start(echo, (gyre_serve_options){.max_connections = 2});
    gyre_stream *clients[4];
    for (int i = 0; i < 4; i++)
        clients[i] = dial_saying("x");
    for (int i = 0; i < 4; i++) {
        hear(clients[i], "x");
        let_others_run();
        expect(begun, i < 2 ? i + 2 : 4);
        expect_ok(gyre_close(clients[i]));
    }
    expect_ok(serving_end());
}

TASK_TEST(at_the_descriptor_limit_clients_stay_queued) {
    if (skipped_under_valgrind("drops a client at the descriptor limit")) return;
    start(echo, (gyre_serve_options){.max_connections = 10});
    gyre_stream *first = dial_saying("a"), *second = dial_saying("b");
    int spare = open("/dev/null", O_RDONLY);
    struct rlimit before;
    expect_ok(getrlimit(RLIMIT_NOFILE, &before));
    expect_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)spare + 1, before.rlim_max}));
    await_count(&serving.errors, 1);
    expect_ok(gyre_sleep(2 * SHORT_LIMIT));
    expect(serving.last_error, -EMFILE);
    expect(serving.errors, 1); /* however often it has tried */
    expect(begun, 0);
    close(spare);
    hear(first, "a");
    expect(begun, 1);
    gyre_close(first);
    hear(second, "b");
    gyre_close(second);
    expect_ok(setrlimit(RLIMIT_NOFILE, &before));
    expect_ok(serving_end());
}

TASK_TEST(a_low_soft_limit_on_descriptors_does_not_cap_the_server) {
    struct rlimit before;
    expect_ok(getrlimit(RLIMIT_NOFILE, &before));
    expect_ok(setrlimit(RLIMIT_NOFILE, &(struct rlimit){40, before.rlim_max}));
    start(echo, (gyre_serve_options){0});
    gyre_stream *clients[50];
    for (int i = 0; i < 50; i++)
        clients[i] = echoed(dial(), "x");
    for (int i = 0; i < 50; i++)
        gyre_close(clients[i]);
    expect_ok(serving_end());
    expect_ok(setrlimit(RLIMIT_NOFILE, &before));
}

TASK_TEST(a_failed_or_stalled_handshake_reaches_no_handler) {
    transport = OVER_TLS;
    start(echo, (gyre_serve_options){0});
    hear_out(dial_saying("GET / HTTP/1.1\r\n\r\n"));
    await_count(&serving.errors, 1);
    expect(begun, 0);
    gyre_close(echoed(dial(), "still here"));
    expect_ok(serving_end());

    start(echo, (gyre_serve_options){.handshake_limit = SHORT_LIMIT});
    hear_out(dial_saying("\x16\x03"));
    expect_ok(serving_end());
    expect(serving.last_error, -ETIMEDOUT);
    expect(begun, 0);
    transport = OVER_TCP;
}

TASK_TEST(silent_clients_are_closed_at_each_limit) {
    start(obey, (gyre_serve_options){.first_byte_limit = SHORT_LIMIT});
    hear_end(dial());
    expect_ok(serving_end());
    expect(begun, 0);

    start(obey, (gyre_serve_options){.inactivity_limit = SHORT_LIMIT});
    hear_end(dial());
    expect_ok(serving_end());
    expect(serving.last_error, -ETIMEDOUT);
}

TRANSPORT_TEST(an_idle_connection_is_closed_at_its_limit) {
    start(obey, (gyre_serve_options){.idle_limit = SHORT_LIMIT});
    hear_end(echoed(dial(), "again\n"));
    expect_ok(serving_end());
    expect(serving.errors, 0);
}

/* The cap is reached by one who stays busy, and then by one who goes on to idle. */
TASK_TEST(at_the_cap_idle_connections_make_room) {
    start(obey, (gyre_serve_options){.max_connections = 2,
                                     .idle_limit = GYRE_NEVER,
                                     .crowded_idle_limit = SHORT_LIMIT});
    gyre_stream *idle = echoed(dial(), "again\n");
    expect_ok(gyre_sleep(2 * SHORT_LIMIT));
    echoed(idle, "again\n"); /* it was kept while there was room */
    gyre_stream *busy = dial_saying("wait\n"), *next = dial_saying("again\n");
    gyre_stream *last = dial_saying("bye\n");
    hear_end(idle);
    hear(next, "again\n");
    hear_end(next);
    hear(last, "bye\n");
    hear_end(last);
    gyre_event_set(&gate);
    hear(busy, "wait\n");
    hear_end(busy);
    expect_ok(serving_end());
}

TRANSPORT_TEST(a_stop_waits_for_handlers_and_closes_idle_connections) {
    start(obey, (gyre_serve_options){0});
    gyre_stream *idle = echoed(dial(), "again\n"), *busy = dial(), *late;
    say(busy, "wait\n");
    await_count(&begun, 2);
    gyre_event_set(&serving.stop);
    hear_end(idle);
    require(gyre_connect_address(&late, &serving.address) < 0);
    require(!serving.ended);
    gyre_event_set(&gate);
    hear(busy, "wait\n");
    hear_end(busy);
    expect_ok(serving_end());
}

TASK_TEST(a_stop_serves_those_in_the_kernels_queue_within_the_cap) {
    start(obey, (gyre_serve_options){.max_connections = 1, .first_byte_limit = GYRE_NEVER});
    gyre_stream *clients[4];
    for (int i = 0; i < 4; i++)
        clients[i] = dial_saying("bye\n");
    gyre_event_set(&serving.stop);
    for (int i = 0; i < 4; i++) {
        hear(clients[i], "bye\n");
        expect(begun, i + 1);
        hear_end(clients[i]);
    }
    expect_ok(serving_end());
}

TRANSPORT_TEST(handlers_are_cancelled_when_the_grace_runs_out) {
    start(echo, (gyre_serve_options){.grace = SHORT_LIMIT});
    gyre_stream *client = echoed(dial(), "x");
    expect(serving_end(), -ETIMEDOUT);
    expect(cancelled, 1);
    hear_out(client);
}

TRANSPORT_TEST(cancelling_the_caller_stops_at_once) {
    start(obey, (gyre_serve_options){.grace = GYRE_NEVER});
    gyre_stream *idle = echoed(dial(), "again\n"), *busy = dial();
    await_count(&begun, 2);
    gyre_scope_cancel(serving.scope);
    await_flag(&serving.ended);
    hear_out(idle);
    hear_out(busy);
    expect(serving_end(), -ECANCELED);
}

TASK_TEST(a_signal_stops_gracefully_and_a_second_interrupt_at_once) {
    start(echo, (gyre_serve_options){.stop_on_signals = true, .grace = GYRE_NEVER});
    gyre_stream *client = echoed(dial(), "x");
    raise(SIGTERM);
    expect_ok(gyre_event_wait(&serving.stop));
    raise(SIGINT);
    let_others_run();
    echoed(client, "still served");
    raise(SIGINT);
    expect(serving_end(), -ETIMEDOUT);
    hear_out(client);
}

TASK_TEST(bad_options_are_refused_and_the_listener_closed) {
    start(NULL, (gyre_serve_options){0});
    expect(serving_end(), -EINVAL);
    start(echo, (gyre_serve_options){.idle_limit = -1});
    expect(serving_end(), -EINVAL);
}

TASK_TEST(listeners_can_share_a_port_or_be_inherited) {
    gyre_address address;
    gyre_listener *first, *second;
    expect_ok(gyre_address_parse(&address, "127.0.0.1:0"));
    expect_ok(gyre_listen_shared(&first, &address));
    expect(gyre_listen_address(&second, gyre_listener_address(first)), -EADDRINUSE);
    expect_ok(gyre_listen_shared(&second, gyre_listener_address(first)));
    gyre_listener_close(first);
    gyre_listener_close(second);

    gyre_stream *accepted;
    expect_ok(gyre_listener_from_fd(&first, listen_plainly(&address)));
    expect(gyre_address_port(gyre_listener_address(first)), gyre_address_port(&address));
    expect(gyre_try_accept(first, &accepted), -EAGAIN);
    int client = connect_plainly(&address);
    expect(gyre_listener_from_fd(&second, client), -EINVAL);
    expect_ok(gyre_accept(first, &accepted));
    gyre_close(accepted);
    close(client);
    gyre_listener_close(first);
}

static int tcp_option(gyre_stream *stream, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    expect_ok(gyre_socket_get_option(gyre_stream_socket(stream), IPPROTO_TCP, name, &value, &size));
    return value;
}

static int count_if_set_up(gyre_stream *client, void *stop) {
    begun += tcp_option(client, TCP_NODELAY) && tcp_option(client, TCP_NOTSENT_LOWAT) == 32 * 1024;
    gyre_event_set(stop);
    return 0;
}

TASK_TEST(clients_that_came_before_the_server_get_its_socket_options) {
    enum {
        CLIENTS = 120
    };
    gyre_address address;
    int fd = listen_plainly(&address), clients[CLIENTS];
    for (size_t i = 0; i < CLIENTS; i++)
        send_text(clients[i] = connect_plainly(&address), "x");
    gyre_listener *listener;
    gyre_event stop = {0};
    begun = 0;
    expect_ok(gyre_listener_from_fd(&listener, fd));
    expect_ok(gyre_serve(listener, count_if_set_up, &stop, &(gyre_serve_options){.stop = &stop}));
    expect(begun, CLIENTS);
    for (size_t i = 0; i < CLIENTS; i++)
        close(clients[i]);
}
