/* The ladder as a chain of futures for each page. */
#include "ladder.h"

struct fetch {
    gyre_socket *socket;
    struct page page;
};

static gyre_future *ask(void *arg, void *unused) {
    struct fetch *fetch = arg;
    return gyre_future_send(fetch->socket, fetch->page.request, fetch->page.request_size);
}

static gyre_future *keep(void *arg, void *buffer);

static gyre_future *receive(void *arg, void *unused) {
    struct fetch *fetch = arg;
    return gyre_future_then(gyre_future_recv(fetch->socket), keep, fetch);
}

static gyre_future *keep(void *arg, void *buffer) {
    struct fetch *fetch = arg;
    gyre_slice bytes = gyre_buffer_bytes(buffer);
    expect(bytes.size <= page_room(&fetch->page), "no more than a page");
    memcpy(page_space(&fetch->page), bytes.data, bytes.size);
    return page_advance(&fetch->page, bytes.size) ? receive(fetch, NULL)
                                                  : gyre_future_resolved(NULL, NULL);
}

static void finish(void *arg, gyre_future *done) {
    struct fetch *fetch = arg;
    check(gyre_future_error(done), "fetch");
    gyre_socket_close(fetch->socket);
    free(fetch);
    fetched++;
}

static void start(size_t number) {
    struct fetch *fetch = allocate(1, sizeof *fetch);
    page_begin(&fetch->page, number);
    fetch->socket = open_socket();
    gyre_future *future = gyre_future_connect(fetch->socket, &server);
    future = gyre_future_then(future, ask, fetch);
    future = gyre_future_then(future, receive, fetch);
    check(gyre_future_on_done(future, finish, fetch), "gyre_future_on_done");
    gyre_future_unref(future);
}

int main(int argc, char **argv) {
    run_ladder(argc, argv, start);
    return 0;
}
