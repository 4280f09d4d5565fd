#include "support/sockets.h"

static gyre_udp *server;

static int echo_one(void *label) {
    char data[8];
    gyre_address from;
    ssize_t size = gyre_udp_recv(server, data, sizeof data, &from);
    note(size == -EBADF ? "closed " : label);
    return size < 0 ? 0 : gyre_udp_send(server, data, (size_t)size, &from);
}

TASK_TEST(datagrams_go_to_waiters_in_order) {
    gyre_udp *client;
    expect_ok(gyre_udp_open(&server, "localhost:0"));
    expect_ok(gyre_udp_open(&client, "127.0.0.1:0"));
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    const char *labels[] = {"a ", "b ", "c ", "d "};
    for (size_t i = 0; i < 4; i++)
        gyre_spawn(&scope, echo_one, (void *)labels[i]);
    char data[4];
    expect_ok(gyre_udp_send(client, "", 0, gyre_udp_address(server)));
    expect(gyre_udp_recv(client, data, sizeof data, NULL), 0);
    expect_ok(gyre_udp_connect(client, gyre_udp_address(server)));
    expect_ok(gyre_udp_send(client, "12345", 5, NULL));
    expect(gyre_udp_recv(client, data, sizeof data, NULL), -EMSGSIZE);
    assert_memory_equal(data, "1234", 4);
    gyre_udp_close(server);
    expect_ok(gyre_scope_end(&scope));
    assert_string_equal(notes(), "a b closed closed ");

    expect_ok(gyre_udp_send(client, "x", 1, NULL));
    expect(gyre_udp_recv(client, data, sizeof data, NULL), -ECONNREFUSED);
    gyre_udp_close(client);
}

TASK_TEST(a_cancelled_receive_loses_no_datagram) {
    expect_ok(gyre_udp_open(&server, "127.0.0.1:0"));
    const gyre_address *address = gyre_udp_address(server);
    int sender = socket(AF_INET, SOCK_DGRAM, 0), cancelled = 0;
    for (int sent = 0, received = 0; received < 500;) {
        if (sent < received + 3 && random_below(2)) {
            expect(sendto(sender, &sent, sizeof sent, 0, &address->any, address->size),
                   sizeof sent);
            sent++;
        }
        gyre_scope scope;
        gyre_timer timer = {0};
        gyre_scope_begin(&scope, GYRE_NEVER);
        gyre_timer_start(&timer, 0, cancel_scope, &scope);
        int number;
        ssize_t size = gyre_udp_recv(server, &number, sizeof number, NULL);
        gyre_timer_stop(&timer);
        gyre_scope_end(&scope);
        if (size == -ECANCELED)
            cancelled++;
        else
            expect(number, received++);
    }
    require(cancelled > 0);
    close(sender);
    gyre_udp_close(server);
}

static void *await_value(gyre_future *future) {
    void *value;
    expect_ok(gyre_await(future, &value));
    gyre_future_unref(future);
    return value;
}

TASK_TEST(socket_operations_work_as_futures) {
    gyre_address address;
    gyre_socket *listener, *client;
    expect_ok(gyre_socket_adopt(&listener, listen_plainly(&address)));
    expect_ok(gyre_socket_open(&client, AF_INET, SOCK_STREAM));
    gyre_future *accepting = gyre_future_accept(listener);
    await_value(gyre_future_connect(client, &address));
    gyre_socket *accepted = await_value(accepting);

    gyre_future *abandoned = gyre_future_recv(accepted), *second = gyre_future_recv(accepted);
    gyre_future_cancel(abandoned);
    expect(gyre_await(abandoned, NULL), -ECANCELED);
    expect(gyre_await(second, NULL), -EBUSY);
    gyre_future_unref(abandoned);
    gyre_future_unref(second);

    await_value(gyre_future_send(client, "hi", 2));
    gyre_socket_close(client);
    gyre_buffer *buffer = await_value(gyre_future_recv(accepted));
    assert_memory_equal(gyre_buffer_bytes(buffer).data, "hi", 2);
    gyre_buffer_free(buffer);
    assert_null(await_value(gyre_future_recv(accepted)));
    gyre_socket_close(accepted);
    gyre_socket_close(listener);
}

TASK_TEST(options_are_set_through_the_socket) {
    gyre_udp *udp;
    gyre_address address;
    expect_ok(gyre_udp_open(&udp, "127.0.0.1:0"));
    gyre_socket *socket = gyre_udp_socket(udp);
    expect_ok(gyre_socket_set_option(socket, SOL_SOCKET, SO_BROADCAST, &(int){1}, sizeof(int)));
    expect_ok(gyre_socket_local_address(socket, &address));
    expect(gyre_address_port(&address), gyre_address_port(gyre_udp_address(udp)));
    gyre_udp_close(udp);
}
