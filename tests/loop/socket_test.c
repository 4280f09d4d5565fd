#include <sys/mman.h>

#include "support/sockets.h"

enum {
    LARGE = 12 << 20
};

static gyre_op op, other_op;
static struct outcome outcome, other;

static void connected_pair(const char *where, gyre_socket **client, gyre_socket **server) {
    gyre_address address, peer, local;
    gyre_socket *listener;
    expect_ok(gyre_address_parse(&address, where));
    expect_ok(gyre_socket_open(&listener, address.any.sa_family, SOCK_STREAM));
    expect_ok(gyre_socket_bind(listener, &address));
    expect_ok(gyre_socket_listen(listener, 1));
    expect_ok(gyre_socket_local_address(listener, &address));
    expect_ok(gyre_socket_accept(listener, &op, server, record_outcome, &outcome));
    expect_ok(gyre_socket_open(client, address.any.sa_family, SOCK_STREAM));
    expect_ok(gyre_socket_connect(*client, &other_op, &address, record_outcome, &other));
    expect_ok(await_outcome(&outcome));
    expect_ok(await_outcome(&other));
    expect_ok(gyre_socket_peer_address(*client, &peer));
    expect_ok(gyre_socket_local_address(*server, &local));
    assert_memory_equal(&peer, &local, sizeof peer);
    gyre_socket_close(listener);
}

LOOP_TEST(accepting_on_a_connection_fails_at_once) {
    gyre_socket *client, *server, *none;
    char local[64];
    snprintf(local, sizeof local, "unix:@gyre-not-listening-%d", getpid());
    for (size_t i = 0; i < 2; i++) {
        connected_pair(i ? local : "127.0.0.1:0", &client, &server);
        expect(gyre_socket_try_accept(server, &none), -EINVAL);
        expect_ok(gyre_socket_accept(client, &op, &none, record_outcome, &outcome));
        expect(await_outcome(&outcome), -EINVAL);
        gyre_socket_close(client);
        gyre_socket_close(server);
    }
}

/* Takes turns among the three ways to receive. */
static void receive_pattern(gyre_socket *socket, size_t size) {
    static char data[100000];
    for (size_t offset = 0, turn = 0; offset < size; turn++) {
        gyre_buffer *buffer = NULL;
        size_t room = 2 + random_below(sizeof data - 2);
        struct iovec parts[] = {{data, 1}, {data + 1, room - 1}};
        struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
        expect_ok(turn % 3 == 0
                      ? gyre_socket_recv(socket, &op, data, room, record_outcome, &outcome)
                  : turn % 3 == 1
                      ? gyre_socket_recvmsg(socket, &op, &message, record_outcome, &outcome)
                      : gyre_socket_recv_buffer(socket, &op, &buffer, record_outcome, &outcome));
        ssize_t count = await_outcome(&outcome);
        require(count > 0);
        require(
            matches_pattern(buffer ? gyre_buffer_bytes(buffer).data : data, (size_t)count, offset));
        gyre_buffer_free(buffer);
        offset += (size_t)count;
    }
}

static void transfer_every_way(const char *where) {
    gyre_socket *client, *server;
    connected_pair(where, &client, &server);
    char *data = make_pattern(LARGE);

    expect_ok(gyre_socket_send(client, &other_op, data, LARGE, record_outcome, &other));
    expect(gyre_socket_send(client, &other_op, data, 1, record_outcome, &other), -EBUSY);
    receive_pattern(server, LARGE);
    expect(await_outcome(&other), LARGE);

    static struct iovec parts[3072];
    for (size_t i = 0; i < 3072; i++)
        parts[i] = (struct iovec){data + i / 2 * 8192, i % 2 ? 8192 : 0};
    expect_ok(gyre_socket_writev(client, &other_op, parts, 3072, record_outcome, &other));
    receive_pattern(server, LARGE);
    expect(await_outcome(&other), LARGE);

    int file = memfd_create("pattern", 0);
    expect(pwrite(file, data, LARGE, 100), LARGE);
    expect_ok(gyre_socket_sendfile(client, &other_op, (gyre_slice){0}, file, 100, LARGE + 1,
                                   record_outcome, &other));
    receive_pattern(server, LARGE);
    expect(await_outcome(&other), -GYRE_EEOF);
    expect(other_op.sent, LARGE);

    expect_ok(gyre_socket_shutdown(client, SHUT_WR));
    for (int i = 0; i < 2; i++) {
        expect_ok(gyre_socket_recv(server, &op, data, 1, record_outcome, &outcome));
        expect(await_outcome(&outcome), 0);
    }
    close(file);
    free(data);
}

LOOP_TEST(tcp_carries_every_kind_of_operation) {
    transfer_every_way("127.0.0.1:0");
}

LOOP_TEST(unix_sockets_carry_every_kind_of_operation) {
    char where[64];
    snprintf(where, sizeof where, "unix:@gyre-test-%d", getpid());
    transfer_every_way(where);
}

LOOP_TEST(a_refused_connect_says_so) {
    gyre_address address;
    close(listen_plainly(&address));
    gyre_socket *socket;
    expect_ok(gyre_socket_open(&socket, AF_INET, SOCK_STREAM));
    expect_ok(gyre_socket_connect(socket, &op, &address, record_outcome, &outcome));
    expect(await_outcome(&outcome), -ECONNREFUSED);
}

LOOP_TEST(datagrams_keep_their_bounds_and_their_sender) {
    gyre_address address, sender = {0};
    gyre_socket *socket;
    expect_ok(gyre_address_parse(&address, "127.0.0.1:0"));
    expect_ok(gyre_socket_open(&socket, AF_INET, SOCK_DGRAM));
    expect_ok(gyre_socket_bind(socket, &address));
    expect_ok(gyre_socket_local_address(socket, &address));
    for (size_t size = 0; size < 3; size++) {
        struct msghdr out = {.msg_name = &address.any,
                             .msg_namelen = address.size,
                             .msg_iov = &(struct iovec){"ab", size},
                             .msg_iovlen = 1};
        expect_ok(gyre_socket_sendmsg(socket, &op, &out, record_outcome, &outcome));
        expect(await_outcome(&outcome), size);
    }
    for (size_t size = 0; size < 3; size++) {
        char data[8];
        struct msghdr in = {.msg_name = &sender.any,
                            .msg_namelen = sizeof sender.ipv4,
                            .msg_iov = &(struct iovec){data, sizeof data},
                            .msg_iovlen = 1};
        expect_ok(gyre_socket_recvmsg(socket, &op, &in, record_outcome, &outcome));
        expect(await_outcome(&outcome), size);
        expect(gyre_address_port(&sender), gyre_address_port(&address));
    }
}

static ssize_t receive_some(gyre_socket *socket) {
    char data[64];
    expect_ok(gyre_socket_recv(socket, &op, data, sizeof data, record_outcome, &outcome));
    return await_outcome(&outcome);
}

LOOP_TEST(an_end_that_comes_with_the_data_is_seen) {
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    char data[64];
    expect_ok(gyre_socket_recv(socket, &op, data, sizeof data, record_outcome, &outcome));
    expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    send_text(peer, "last");
    close(peer);
    expect(await_outcome(&outcome), 4);
    expect(receive_some(socket), 0);
}

LOOP_TEST(bytes_behind_urgent_data_are_seen) {
    int peer;
    gyre_socket *socket = socket_with_peer(&peer);
    char data[64];
    expect_ok(gyre_socket_recv(socket, &op, data, sizeof data, record_outcome, &outcome));
    expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    expect(send(peer, "ab!", 3, MSG_OOB), 3);
    send_text(peer, "cde");
    for (ssize_t total = await_outcome(&outcome), count; total != 5; total += count)
        require((count = receive_some(socket)) > 0);
    close(peer);
}

/* Together they bring more in one turn than io_uring's shared buffers hold. */
LOOP_TEST(many_floods_at_once_lose_nothing) {
    enum {
        FLOODS = 100,
        SIZE = 60000
    };
    gyre_socket *sockets[FLOODS];
    gyre_op ops[FLOODS];
    struct outcome outcomes[FLOODS] = {0};
    int peers[FLOODS];
    char *data = make_pattern(SIZE + 1), firsts[FLOODS];
    for (size_t i = 0; i < FLOODS; i++) {
        sockets[i] = socket_with_peer(&peers[i]);
        expect_ok(
            gyre_socket_recv(sockets[i], &ops[i], &firsts[i], 1, record_outcome, &outcomes[i]));
    }
    expect(gyre_loop_run_once(gyre_loop_current(), 0), 1);
    for (size_t i = 0; i < FLOODS; i++) {
        struct iovec parts[] = {{"!", 1}, {data, SIZE}};
        expect(writev(peers[i], parts, 2), SIZE + 1);
        close(peers[i]);
    }
    for (size_t i = 0; i < FLOODS; i++) {
        expect(await_outcome(&outcomes[i]), 1);
        expect(firsts[i], '!');
        receive_pattern(sockets[i], SIZE);
        expect(receive_some(sockets[i]), 0);
    }
    free(data);
}
