/* The floor for fetching: one send and one recv for each URL, and four more calls to save it.
 * Every URL must be on the first one's port at 127.0.0.1. */
#include "../common/fetch_work.h"
#include "../common/loopback.h"

#include <fcntl.h>

#define ORIGIN "http://127.0.0.1:"

struct connection {
    int fd;
    struct fetch fetch;
    size_t received;
    char response[2 * BODY_SIZE];
};

static struct fetch_work work;
static struct connection connections[CONCURRENCY];
static int directory = -1;

static void request_next(struct connection *connection) {
    if (!fetch_take(&work, &connection->fetch)) return;
    const char *path = strchr(connection->fetch.url + strlen("http://"), '/');
    char request[256];
    expect(path && strlen(path) < sizeof request / 2, "a short path");
    char *end = stpcpy(stpcpy(request, "GET "), path);
    end = stpcpy(end, " HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n");
    connection->received = 0;
    send_whole(connection->fd, request, (size_t)(end - request));
}

/* Before Linux 6.10, AT_EMPTY_PATH needs a capability; the link in /proc does not. */
static void give_name(int fd, const char *name) {
    static bool through_proc;
    if (!through_proc && linkat(fd, "", directory, name, AT_EMPTY_PATH) == 0) return;
    through_proc = true;
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    must(linkat(AT_FDCWD, link, directory, name, AT_SYMLINK_FOLLOW), "linkat");
}

static void save(const char *name, const char *body) {
    int fd = must(openat(directory, ".", O_TMPFILE | O_WRONLY, 0644), "O_TMPFILE");
    expect(write(fd, body, BODY_SIZE) == BODY_SIZE, "a whole write");
    give_name(fd, name);
    close(fd);
}

static void receive(struct connection *connection) {
    char *response = connection->response;
    size_t count = receive_ready(connection->fd, response + connection->received,
                                 sizeof connection->response - 1 - connection->received);
    if (count == 0) return;
    connection->received += count;
    response[connection->received] = '\0';
    const char *body = strstr(response, "\r\n\r\n");
    if (!body) return;
    body += strlen("\r\n\r\n");

    struct fetch *fetch = &connection->fetch;
    long status = strtol(response + strlen("HTTP/1.1 "), NULL, 10);
    fetch->body_size = connection->received - (size_t)(body - response);
    if (status == 200 && fetch->body_size < BODY_SIZE) return;
    fetch_finish(&work, fetch, status);
    if (directory >= 0) save(strrchr(fetch->url, '/') + 1, body);
    request_next(connection);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2 || argc == 3, "floor_fetch LIST [DIRECTORY]");
    if (argc == 3) directory = must(open(argv[2], O_PATH | O_DIRECTORY), argv[2]);
    fetch_work_begin(&work, argv[1]);
    expect(strncmp(work.urls[0], ORIGIN, strlen(ORIGIN)) == 0, "URLs that start " ORIGIN);
    uint16_t port = (uint16_t)strtol(work.urls[0] + strlen(ORIGIN), NULL, 10);

    int epoll = must(epoll_create1(0), "epoll_create1");
    for (int i = 0; i < CONCURRENCY; i++) {
        connections[i].fd = connect_to_loopback(port);
        watch_input_edges(epoll, connections[i].fd, (epoll_data_t){.ptr = &connections[i]});
        request_next(&connections[i]);
    }
    while (work.finished < work.count) {
        struct epoll_event events[EVENT_BATCH];
        int count = wait_for_events(epoll, events);
        for (int i = 0; i < count; i++)
            receive(events[i].data.ptr);
    }
    fetch_work_end(&work);
    return 0;
}
