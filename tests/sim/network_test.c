/* Hosts, names, and each kind of trouble. The other suites hold it to the kernel's behaviour. */
#include <gyre/http_client.h>

#include "sim/simulated.h"

static int listen_here(void *listener) {
    return gyre_listen(listener, "[::]:80");
}

static gyre_listener *listener_on(const char *host, const char *ip) {
    gyre_listener *listener = NULL;
    expect_ok(gyre_sim_add_host(host, ip));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_sim_spawn(&scope, host, listen_here, &listener);
    expect_ok(gyre_scope_end(&scope));
    return listener;
}

static void connect_to_far(gyre_stream **near, gyre_stream **far) {
    gyre_listener *listener = listener_on("far.test", "198.51.100.1");
    expect_ok(gyre_connect(near, "far.test:80"));
    expect_ok(gyre_accept(listener, far));
    gyre_listener_close(listener);
}

static int dial_one(void *stream) {
    return gyre_connect(stream, "ONE.test.:80");
}

static int dial_one_from_a_child(void *stream) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, dial_one, stream);
    return gyre_scope_end(&scope);
}

SIM_TEST(each_host_has_its_name_its_ports_and_its_loopback, 20) {
    gyre_listener *one = listener_on("one.test", "198.51.100.1");
    gyre_listener *two = listener_on("two.test", "198.51.100.2");
    gyre_stream *near = NULL, *far;
    expect(gyre_connect(&near, "localhost:80"), -ECONNREFUSED);
    expect(gyre_connect(&near, "three.test:80"), -GYRE_EDNS_NOT_FOUND);
    expect(gyre_connect(&near, "198.51.100.3:80"), -EHOSTUNREACH);
    expect(gyre_listen(&one, "198.51.100.3:80"), -EADDRNOTAVAIL);
    expect(gyre_listen(&one, "one.test:80"), -EADDRINUSE);
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_sim_spawn(&scope, "two.test", dial_one_from_a_child, &near);
    expect_ok(gyre_scope_end(&scope));
    expect(gyre_try_accept(two, &far), -EAGAIN);
    expect_ok(gyre_accept(one, &far));
    gyre_address peer;
    char text[GYRE_ADDRESS_TEXT_SIZE];
    expect_ok(gyre_stream_peer_address(far, &peer));
    require(strstr(gyre_address_format(&peer, text), "198.51.100.2"));
    gyre_close(near);
    gyre_close(far);
    gyre_listener_close(one);
    gyre_listener_close(two);
}

SIM_TEST(bad_hosts_and_conditions_are_refused, 1) {
    expect(gyre_sim_add_host("a.test", "a.test"), -GYRE_EADDRESS);
    expect(gyre_sim_add_host("", "198.51.100.1"), -GYRE_EADDRESS);
    expect(gyre_sim_add_host("a.test", "192.0.2.1"), -EADDRINUSE);
    expect(gyre_sim_add_host("a.test", "127.0.0.1"), -EADDRINUSE);
    for (char ip[] = "198.51.100.1"; ip[11] <= '9'; ip[11]++)
        expect(gyre_sim_add_host("a.test", ip), ip[11] == '9' ? -ENOSPC : 0);
    expect(gyre_sim_partition("a.test", "b.test", 0), -ENOENT);
    expect(gyre_sim_spawn(gyre_loop_scope(), "b.test", sleep_for_ever, NULL), -ENOENT);
    expect(gyre_sim_set_conditions(&(gyre_sim_conditions){.resets = 1.5}), -EINVAL);
    expect(gyre_sim_set_conditions(&(gyre_sim_conditions){.latency = -1}), -EINVAL);
}

SIM_TEST(a_partition_delays_a_stream_and_a_long_one_ends_it, 20) {
    gyre_stream *near, *far;
    connect_to_far(&near, &far);
    char byte;
    int64_t healed = gyre_after(GYRE_SEC(30));
    expect_ok(gyre_sim_partition("far.test", GYRE_SIM_MAIN_HOST, healed));
    expect_ok(gyre_write(near, "x", 1) ?: gyre_read_exactly(far, &byte, 1));
    require(gyre_now() >= healed && gyre_now() < healed + GYRE_SEC(30));

    expect_ok(gyre_sim_partition(GYRE_SIM_MAIN_HOST, "far.test", GYRE_NEVER));
    int64_t cut = gyre_now();
    expect(gyre_write(near, "x", 1) ?: gyre_read(near, &byte, 1), -ETIMEDOUT);
    expect((gyre_now() - cut) / GYRE_SEC(60), 15);
    gyre_stream *other;
    cut = gyre_now();
    expect(gyre_connect(&other, "far.test:80"), -ETIMEDOUT);
    expect((gyre_now() - cut) / GYRE_SEC(1), 127);

    expect_ok(gyre_sim_partition(GYRE_SIM_MAIN_HOST, "far.test", 0));
    expect(gyre_write(far, "x", 1) ?: gyre_read(far, &byte, 1), -ECONNRESET);
    gyre_close(near);
    gyre_close(far);
}

SIM_TEST(certain_trouble_comes, 20) {
    gyre_stream *near, *far, *other;
    connect_to_far(&near, &far);
    gyre_listener *listener = listener_on("other.test", "198.51.100.2");
    char data[100] = "";
    set_conditions(.short_io = 1);
    expect_ok(gyre_write(near, data, sizeof data));
    ssize_t count = gyre_read(far, data, sizeof data);
    require(count > 0 && count < (ssize_t)sizeof data);
    expect_ok(gyre_read_exactly(far, data, sizeof data - (size_t)count));

    set_conditions(.refusals = 1);
    expect(gyre_connect(&other, "other.test:80"), -GYRE_EDNS_FAILED);
    expect(gyre_connect(&other, "198.51.100.2:80"), -ECONNREFUSED);
    set_conditions(.partitions = 1);
    expect(gyre_connect(&other, "198.51.100.2:80"), -ETIMEDOUT);
    set_conditions(.resets = 1);
    expect(gyre_write(near, "x", 1) ?: gyre_flush(near), -ECONNRESET);
    expect(gyre_read(far, data, 1), -ECONNRESET);
    gyre_close(near);
    gyre_close(far);
    gyre_listener_close(listener);
}

SIM_TEST(closing_with_input_unread_resets_the_peer, 20) {
    gyre_stream *near, *far;
    connect_to_far(&near, &far);
    expect_ok(gyre_write(near, "x", 1) ?: gyre_sleep(GYRE_MSEC(10)) ?: gyre_close(far));
    expect(gyre_read(near, &(char){0}, 1), -ECONNRESET);
    gyre_close(near);
}

SIM_TEST(datagrams_are_lost_repeated_and_overtaken, 5) {
    gyre_udp *udp;
    expect_ok(gyre_udp_open(&udp, "main:53"));
    set_conditions(.latency = GYRE_MSEC(5), .losses = 0.2);
    for (int i = 0; i < 200; i++)
        expect_ok(gyre_udp_send(udp, &i, sizeof i, gyre_udp_address(udp)));
    int copies[200] = {0}, with_copies[3] = {0}, overtaken = 0;
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_SEC(1)));
    for (int number, last = 0; gyre_udp_recv(udp, &number, sizeof number, NULL) > 0;
         last = number) {
        require(++copies[number] <= 2);
        overtaken += number < last;
    }
    expect(gyre_scope_end(&scope), -ETIMEDOUT);
    for (size_t i = 0; i < 200; i++)
        with_copies[copies[i]]++;
    require(with_copies[0] > 15 && with_copies[1] > 100 && with_copies[2] > 15 && overtaken);
    gyre_udp_close(udp);
}

static int ask_for_an_hour(void *timeouts) {
    gyre_http_client *client;
    const gyre_http_client_options options = {.inactivity_limit = GYRE_SEC(10), .proxy = ""};
    expect_ok(gyre_http_client_new(&client, &options));
    for (int64_t end = gyre_after(GYRE_SEC(3600)); gyre_now() < end; count_call(timeouts))
        expect(gyre_http_get(client, "http://mute.test/", &(gyre_http_response *){0}), -ETIMEDOUT);
    gyre_http_client_free(client);
    return 0;
}

/* A sleep of any part of the hour would pass the trial's real limit. */
SIM_TEST(an_hour_of_timeouts_takes_no_waiting, 1) {
    gyre_listener *mute = listener_on("mute.test", "198.51.100.1");
    int timeouts = 0;
    int64_t began = gyre_system_real()->monotonic_time();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < 10; i++)
        gyre_spawn(&scope, ask_for_an_hour, &timeouts);
    expect_ok(gyre_scope_end(&scope));
    expect(timeouts, 3600);
    print_message("%d timeouts in %.1f ms\n", timeouts,
                  (double)(gyre_system_real()->monotonic_time() - began) / 1e6);
    gyre_listener_close(mute);
}

SIM_TEST(nothing_real_is_waited_on_or_harmed, 1) {
    int real = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    expect(gyre_socket_adopt(&(gyre_socket *){0}, real), -ENOTSUP);
    expect(gyre_socket_adopt_any(&(gyre_socket *){0}, real), -ENOTSUP);
    expect(gyre_wait_ready(real, GYRE_READABLE), -ENOTSUP);
    expect(gyre_process_run((const char *const[]){"true", NULL}, &(char *){0}, 1), -ENOTSUP);
    close(real);

    char endpoint[] = "unix:/tmp/gyre-sim-XXXXXX", *path = endpoint + strlen("unix:");
    close(mkstemp(path));
    gyre_listener *listener;
    expect_ok(gyre_listen(&listener, endpoint));
    gyre_listener_close(listener);
    expect_ok(unlink(path));
}
