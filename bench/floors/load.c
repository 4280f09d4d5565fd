/* The floor for a load generator: a recv for each edge, and a send for what that answered. It reads
 * no clock and parses only one response: the rest must be as long, and are counted by their bytes.
 */
#include "../common/loopback.h"

enum {
    DEPTH_MAX = 64
};

struct connection {
    int fd;
    size_t received; /* of the current response */
};

static char requests[DEPTH_MAX * 128], input[256 * 1024];
static size_t request_size, response_size, unsent;

static void learn_response_size(int fd) {
    send_whole(fd, requests, request_size);
    size_t received = (size_t)must(recv(fd, input, sizeof input - 1, 0), "recv");
    const char *length = strstr(input, "Content-Length: "), *end = strstr(input, "\r\n\r\n");
    expect(length && end && strncmp(input, "HTTP/1.1 200", 12) == 0, "a whole head, with 200");
    response_size = (size_t)(end + 4 - input) + strtoul(strchr(length, ' '), NULL, 10);
    expect(response_size <= sizeof input, "a smaller response");
    if (received < response_size)
        must(recv(fd, input, response_size - received, MSG_WAITALL), "recv");
}

static void send_requests(const struct connection *connection, size_t count) {
    if (count > unsent) count = unsent;
    unsent -= count;
    if (count) send_whole(connection->fd, requests, count * request_size);
}

static size_t receive_responses(struct connection *connection) {
    size_t size;
    do
        connection->received += size = receive_ready(connection->fd, input, sizeof input);
    while (size == sizeof input);
    size_t count = connection->received / response_size;
    connection->received %= response_size;
    send_requests(connection, count);
    return count;
}

int main(int argc, char **argv) {
    usage_unless(argc == 6 && strlen(argv[2]) < 64, "floor_load PORT PATH CONNECTIONS DEPTH COUNT");
    uint16_t port = (uint16_t)parse_count(argv[1]);
    size_t width = parse_count(argv[3]), depth = parse_count(argv[4]), total = parse_count(argv[5]);
    expect(depth <= DEPTH_MAX, "a shallower pipeline");
    for (size_t i = 0; i < depth; i++)
        request_size = (size_t)sprintf(requests + i * request_size,
                                       "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", argv[2]);

    int epoll = must(epoll_create1(0), "epoll_create1");
    struct connection *connections = allocate(width, sizeof *connections);
    for (size_t i = 0; i < width; i++) {
        connections[i].fd = connect_to_loopback(port);
        if (i == 0) learn_response_size(connections[i].fd);
        watch_input_edges(epoll, connections[i].fd, (epoll_data_t){.ptr = &connections[i]});
    }
    size_t answered = 1;
    unsent = total - answered;
    for (size_t i = 0; i < width; i++)
        send_requests(&connections[i], depth);
    while (answered < total) {
        struct epoll_event events[EVENT_BATCH];
        int count = wait_for_events(epoll, events);
        for (int i = 0; i < count; i++)
            answered += receive_responses(events[i].data.ptr);
    }
    printf("{\"requests\": %zu, \"errors\": 0}\n", answered);
    free(connections);
    return 0;
}
