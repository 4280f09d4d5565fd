/* The ladder in callback style. */
#include "ladder.h"

struct fetch {
    gyre_socket *socket;
    gyre_op op;
    struct page page;
};

static void on_received(void *arg, ssize_t result);

static void receive(struct fetch *fetch) {
    check(gyre_socket_recv(fetch->socket, &fetch->op, page_space(&fetch->page),
                           page_room(&fetch->page), on_received, fetch),
          "gyre_socket_recv");
}

static void on_received(void *arg, ssize_t result) {
    struct fetch *fetch = arg;
    check(result, "recv");
    if (page_advance(&fetch->page, (size_t)result)) {
        receive(fetch);
        return;
    }
    gyre_socket_close(fetch->socket);
    free(fetch);
    fetched++;
}

static void on_sent(void *fetch, ssize_t result) {
    check(result, "send");
    receive(fetch);
}

static void on_connected(void *arg, ssize_t result) {
    struct fetch *fetch = arg;
    check(result, "connect");
    check(gyre_socket_send(fetch->socket, &fetch->op, fetch->page.request, fetch->page.request_size,
                           on_sent, fetch),
          "gyre_socket_send");
}

static void start(size_t number) {
    struct fetch *fetch = allocate(1, sizeof *fetch);
    page_begin(&fetch->page, number);
    fetch->socket = open_socket();
    check(gyre_socket_connect(fetch->socket, &fetch->op, &server, on_connected, fetch),
          "gyre_socket_connect");
}

int main(int argc, char **argv) {
    run_ladder(argc, argv, start);
    return 0;
}
