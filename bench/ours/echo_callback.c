/* An echo server in callback style. */
#include "../common/loopback.h"
#include "check.h"

struct connection {
    gyre_socket *socket;
    gyre_buffer *buffer;
    gyre_op op;
};

static gyre_socket *listener, *accepted;
static gyre_op accept_op;

static void receive(struct connection *connection);
static void accept_next(void);

static void hang_up(struct connection *connection) {
    gyre_socket_close(connection->socket);
    free(connection);
}

static void on_sent(void *arg, ssize_t result) {
    struct connection *connection = arg;
    gyre_buffer_free(connection->buffer);
    if (result < 0)
        hang_up(connection);
    else
        receive(connection);
}

static void on_received(void *arg, ssize_t result) {
    struct connection *connection = arg;
    if (result <= 0) {
        hang_up(connection);
        return;
    }
    gyre_slice bytes = gyre_buffer_bytes(connection->buffer);
    check(gyre_socket_send(connection->socket, &connection->op, bytes.data, bytes.size, on_sent,
                           connection),
          "gyre_socket_send");
}

static void receive(struct connection *connection) {
    check(gyre_socket_recv_buffer(connection->socket, &connection->op, &connection->buffer,
                                  on_received, connection),
          "gyre_socket_recv_buffer");
}

static void on_accepted(void *unused, ssize_t result) {
    check(result, "accept");
    struct connection *connection = allocate(1, sizeof *connection);
    connection->socket = accepted;
    receive(connection);
    accept_next();
}

static void accept_next(void) {
    check(gyre_socket_accept(listener, &accept_op, &accepted, on_accepted, NULL),
          "gyre_socket_accept");
}

int main(void) {
    gyre_loop *loop;
    check(gyre_loop_new(&loop, NULL), "gyre_loop_new");
    check(gyre_socket_adopt(&listener, listen_on_loopback()), "gyre_socket_adopt");
    accept_next();
    check(gyre_loop_run(loop), "gyre_loop_run");
    gyre_loop_free(loop);
    return 0;
}
