/* What Gyre's ways in the ladder share. Making the loop is part of their time. */
#ifndef BENCH_LADDER_H
#define BENCH_LADDER_H

#include "../common/ladder_work.h"
#include "check.h"

static gyre_address server;
static size_t fetched;

/* With TCP_NODELAY, as every other way has it. */
static inline gyre_socket *open_socket(void) {
    gyre_socket *socket;
    int on = 1;
    check(gyre_socket_open(&socket, AF_INET, SOCK_STREAM), "gyre_socket_open");
    check(gyre_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
    return socket;
}

/* `start` begins to fetch a page from `server`, and in the end counts it in `fetched`. */
static inline void run_ladder(int argc, char **argv, void (*start)(size_t number)) {
    struct ladder ladder = ladder_begin(argc, argv, SIZE_MAX);
    check(gyre_address_from_ip(&server, "127.0.0.1", ladder.port), "gyre_address_from_ip");
    gyre_loop *loop;
    check(gyre_loop_new(&loop, NULL), "gyre_loop_new");
    for (size_t number = 0; number < ladder.pages; number++)
        start(number);
    check(gyre_loop_run(loop), "gyre_loop_run");
    ladder_end(&ladder, fetched);
    gyre_loop_free(loop);
}

#endif
