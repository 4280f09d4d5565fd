/* The floor for echo on epoll: one recv and one send for each message. */
#include "../common/loopback.h"

static void accept_all(int epoll, int listener) {
    int fd;
    while ((fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK)) >= 0)
        watch_input_edges(epoll, fd, (epoll_data_t){.fd = fd});
    if (errno != EAGAIN) fail("accept4", strerror(errno));
}

/* A client has one small message in flight, so one recv drains it and the send is never short. */
static void echo(int fd) {
    char data[1024];
    ssize_t size = recv(fd, data, sizeof data, 0);
    if (size > 0)
        send(fd, data, (size_t)size, MSG_NOSIGNAL);
    else if (size == 0 || errno != EAGAIN)
        close(fd);
}

int main(void) {
    int epoll = must(epoll_create1(0), "epoll_create1"), listener = listen_on_loopback();
    watch_input_edges(epoll, listener, (epoll_data_t){.fd = listener});
    for (;;) {
        struct epoll_event events[EVENT_BATCH];
        int count = wait_for_events(epoll, events);
        for (int i = 0; i < count; i++) {
            if (events[i].data.fd == listener)
                accept_all(epoll, listener);
            else
                echo(events[i].data.fd);
        }
    }
}
