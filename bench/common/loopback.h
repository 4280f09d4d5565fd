/* TCP on 127.0.0.1, always with TCP_NODELAY. */
#ifndef BENCH_LOOPBACK_H
#define BENCH_LOOPBACK_H

#include "program.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BACKLOG = 4096,
    EVENT_BATCH = 1024
};

static inline struct sockaddr_in loopback_address(uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static inline int open_tcp(int flags) {
    int on = 1, fd = must(socket(AF_INET, SOCK_STREAM | flags, 0), "socket");
    must(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
    return fd;
}

/* A server's first line of output, which tells the driver that it is ready. */
static inline void announce_port(uint16_t port) {
    printf("%u\n", port);
    fflush(stdout);
}

/* A non-blocking listener on a free port. Its connections inherit TCP_NODELAY. */
static inline int listen_quietly(uint16_t *port) {
    int fd = open_tcp(SOCK_NONBLOCK);
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    must(bind(fd, (struct sockaddr *)&address, size), "bind");
    must(listen(fd, BACKLOG), "listen");
    must(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
    *port = ntohs(address.sin_port);
    return fd;
}

static inline int listen_on_loopback(void) {
    uint16_t port;
    int fd = listen_quietly(&port);
    announce_port(port);
    return fd;
}

static inline void skip_time_wait(int fd) {
    const struct linger reset = {.l_onoff = 1};
    must(setsockopt(fd, SOL_SOCKET, SO_LINGER, &reset, sizeof reset), "SO_LINGER");
}

/* A blocking socket. */
static inline int connect_to_loopback(uint16_t port) {
    int fd = open_tcp(0);
    struct sockaddr_in address = loopback_address(port);
    must(connect(fd, (struct sockaddr *)&address, sizeof address), "connect");
    return fd;
}

static inline void watch_input_edges(int epoll, int fd, epoll_data_t data) {
    struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data = data};
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

static inline int wait_for_events(int epoll, struct epoll_event events[EVENT_BATCH]) {
    int count = epoll_wait(epoll, events, EVENT_BATCH, -1);
    return count < 0 && errno == EINTR ? 0 : must(count, "epoll_wait");
}

/* Receives after an edge. Returns the count, which is 0 if the edge was stale. */
static inline size_t receive_ready(int fd, void *data, size_t size) {
    ssize_t count = recv(fd, data, size, MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) return 0;
    expect(count != 0, "the server to keep the connection open");
    return (size_t)must(count, "recv");
}

static inline void send_whole(int fd, const void *data, size_t size) {
    expect((size_t)must(send(fd, data, size, MSG_NOSIGNAL), "send") == size, "a whole send");
}

#endif
