/* A server that never holds a load generator back: it parses nothing, and never sleeps, so nobody
 * pays to wake it. It prints its port, and for each line of input its count of requests. */
#include "../common/loopback.h"

#define RESPONSE                                                                                   \
    "HTTP/1.1 200 OK\r\nServer: hello\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\n"                  \
    "Content-Type: text/plain\r\nContent-Length: 13\r\nConnection: keep-alive\r\n\r\nHello, "      \
    "world!"

enum {
    RESPONSE_SIZE = sizeof RESPONSE - 1,
    DEPTH_MAX = 64
};

static char responses[DEPTH_MAX * RESPONSE_SIZE];

/* Each batch of requests is small, and so arrives whole. */
static size_t answer(int fd) {
    char input[16 * 1024];
    ssize_t size = recv(fd, input, sizeof input - 1, MSG_DONTWAIT);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN) close(fd);
        return 0;
    }
    input[size] = '\0';
    size_t count = 0;
    const char *rest = input;
    for (const char *end; (end = strstr(rest, "\r\n\r\n")); rest = end + 4)
        count++;
    expect(!*rest && count <= DEPTH_MAX, "whole requests, and not too many");
    send(fd, responses, count * RESPONSE_SIZE, MSG_NOSIGNAL); /* the client may have left */
    return count;
}

static void watch(int epoll, int fd) {
    struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event), "epoll_ctl");
}

int main(void) {
    for (size_t i = 0; i < DEPTH_MAX; i++)
        memcpy(responses + i * RESPONSE_SIZE, RESPONSE, RESPONSE_SIZE);
    int epoll = must(epoll_create1(0), "epoll_create1"), listener = listen_on_loopback();
    watch(epoll, listener);
    watch(epoll, STDIN_FILENO);
    for (size_t served = 0;;) {
        struct epoll_event events[EVENT_BATCH];
        int count = epoll_wait(epoll, events, EVENT_BATCH, 0);
        for (int i = 0; i < count; i++) {
            int fd = events[i].data.fd;
            if (fd == listener) {
                while ((fd = accept(listener, NULL, NULL)) >= 0)
                    watch(epoll, fd);
            } else if (fd != STDIN_FILENO) {
                served += answer(fd);
            } else if (getchar() == EOF || printf("%zu\n", served) < 0 || fflush(stdout)) {
                return 0;
            }
        }
    }
}
