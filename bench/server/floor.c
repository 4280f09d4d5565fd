/* The system calls of greeting on epoll, and no more: it takes each receive for one request. */
#include "../common/loopback.h"

static const char response[] = "HTTP/1.1 200 OK\r\nDate: Sun, 06 Nov 1994 08:49:37 GMT\r\n"
                               "Content-Type: text/plain\r\nContent-Length: 13\r\n\r\n"
                               "Hello, World!";

static void greet(int fd) {
    char request[4096];
    ssize_t count = recv(fd, request, sizeof request, MSG_DONTWAIT);
    if (count > 0)
        send_whole(fd, response, sizeof response - 1);
    else if (count == 0 || errno != EAGAIN)
        close(fd);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "floor_hello PORT");
    int epoll = must(epoll_create1(0), "epoll_create1"), listener = open_tcp(SOCK_NONBLOCK);
    struct sockaddr_in address = loopback_address((uint16_t)parse_count(argv[1]));
    must(bind(listener, (struct sockaddr *)&address, sizeof address), "bind");
    must(listen(listener, BACKLOG), "listen");
    watch_input_edges(epoll, listener, (epoll_data_t){.fd = listener});
    for (struct epoll_event events[EVENT_BATCH];;) {
        for (int i = 0, ready = wait_for_events(epoll, events); i < ready; i++) {
            if (events[i].data.fd != listener) {
                greet(events[i].data.fd);
                continue;
            }
            for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;)
                watch_input_edges(epoll, fd, (epoll_data_t){.fd = fd});
        }
    }
}
