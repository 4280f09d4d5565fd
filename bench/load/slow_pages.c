/* Serves each of the pages 0 to PAGES - 1 once, then exits. Its first line is its port.
 *
 *   delay MS  answers each request so long after it came.
 *   hold N    answers none until N have come and the driver has had its pause; then all at once.
 */
#include "../common/loopback.h"
#include "../common/meter.h"
#include "../common/page.h"

#include <sys/timerfd.h>

struct client {
    int fd;
    bool listener;
    size_t received, page;
    int64_t due;
    char request[256];
};

static int epoll, timer;
static size_t pages, accepted, asked, answered, to_hold;
static int64_t delay;
static struct client *clients;
static size_t *waiting; /* the clients in the order of their requests, and so of their answers */
static bool *requested;

/* A full queue would cost a client a second, so enough listeners share the port to queue every
 * page, with room for an uneven spread. Sharing starts after the first bind, which thus gets a port
 * that nobody else has. */
static void listen_for_all(struct client *listeners, size_t count) {
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    for (size_t i = 0; i < count; i++) {
        int on = 1, fd = open_tcp(SOCK_NONBLOCK);
        if (i == 0) must(bind(fd, (struct sockaddr *)&address, size), "bind");
        must(setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on), "SO_REUSEPORT");
        if (i > 0) must(bind(fd, (struct sockaddr *)&address, size), "bind");
        must(listen(fd, BACKLOG), "listen");
        must(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
        listeners[i] = (struct client){.fd = fd, .listener = true};
        watch_input_edges(epoll, fd, (epoll_data_t){.ptr = &listeners[i]});
    }
    announce_port(ntohs(address.sin_port));
}

static void accept_all(int listener) {
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;) {
        expect(accepted < pages, "one connection for each page");
        clients[accepted].fd = fd;
        watch_input_edges(epoll, fd, (epoll_data_t){.ptr = &clients[accepted++]});
    }
    if (errno != EAGAIN) fail("accept", strerror(errno));
}

static void read_request(struct client *client) {
    size_t count = receive_ready(client->fd, client->request + client->received,
                                 sizeof client->request - 1 - client->received);
    client->received += count;
    if (count == 0 || !strstr(client->request, "\r\n\r\n")) return;
    expect(strncmp(client->request, "GET /", strlen("GET /")) == 0, "a GET");
    client->page = strtoul(client->request + strlen("GET /"), NULL, 10);
    expect(client->page < pages && !requested[client->page], "one request for each page");
    requested[client->page] = true;
    client->due = now_ns() + delay;
    waiting[asked++] = (size_t)(client - clients);
    if (asked == to_hold) pause_for_driver();
}

static void answer_those_due(void) {
    for (; answered < asked; answered++) {
        const struct client *client = &clients[waiting[answered]];
        if (client->due > now_ns()) {
            struct itimerspec at = {
                .it_value = {client->due / 1000000000, client->due % 1000000000}};
            must(timerfd_settime(timer, TFD_TIMER_ABSTIME, &at, NULL), "timerfd_settime");
            return;
        }
        char response[RESPONSE_SIZE];
        write_response(response, client->page);
        /* MSG_MORE makes the end of the stream leave with the page, so this side closes first. */
        expect(send(client->fd, response, sizeof response, MSG_NOSIGNAL | MSG_MORE) ==
                   RESPONSE_SIZE,
               "a whole send");
        close(client->fd);
    }
}

int main(int argc, char **argv) {
    usage_unless(argc == 4, "load_slow_pages PAGES (delay MS | hold N)");
    pages = parse_count(argv[1]);
    if (parse_choice(argv[2], "delay", "hold"))
        to_hold = parse_count(argv[3]);
    else
        delay = (int64_t)parse_count(argv[3]) * 1000000;
    size_t listeners = 2 * pages / BACKLOG + 1;
    clients = allocate(pages + listeners, sizeof *clients);
    waiting = allocate(pages, sizeof *waiting);
    requested = allocate(pages, sizeof *requested);
    epoll = must(epoll_create1(0), "epoll_create1");
    timer = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
    watch_input_edges(epoll, timer, (epoll_data_t){.ptr = NULL});
    listen_for_all(clients + pages, listeners);

    while (answered < pages) {
        struct epoll_event events[EVENT_BATCH];
        int count = wait_for_events(epoll, events);
        for (int i = 0; i < count; i++) {
            struct client *client = events[i].data.ptr;
            if (!client) continue;
            if (client->listener)
                accept_all(client->fd);
            else
                read_request(client);
        }
        if (asked >= to_hold) answer_those_due();
    }
    return 0;
}
