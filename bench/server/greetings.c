/* Load for a server that greets. It keeps DEPTH requests in flight on each connection, sent
 * together, and checks every response. After one round it pauses for the driver, with the
 * connections idle. Then it reports the CPU time that the server spends on REQUESTS. */
#include "../common/loopback.h"
#include "../common/server_meter.h"

enum {
    CONNECTS_PER_BURST = 100,
};

#define REQUEST_START "GET /hello HTTP/1.1\r\nHost: localhost\r\n"

static const char bare_request[] = REQUEST_START "\r\n";
static const char browser_request[] = REQUEST_START
    "Connection: keep-alive\r\n"
    "sec-ch-ua: \"Chromium\";v=\"140\", \"Not=A?Brand\";v=\"24\"\r\n"
    "sec-ch-ua-mobile: ?0\r\n"
    "sec-ch-ua-platform: \"Linux\"\r\n"
    "Upgrade-Insecure-Requests: 1\r\n"
    "User-Agent: Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) "
    "Chrome/140.0.0.0 Safari/537.36\r\n"
    "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,*/*;q=0.8\r\n"
    "Sec-Fetch-Site: same-origin\r\n"
    "Sec-Fetch-Mode: navigate\r\n"
    "Sec-Fetch-Dest: document\r\n"
    "Accept-Encoding: gzip, deflate, br, zstd\r\n"
    "Accept-Language: en-GB,en;q=0.9\r\n"
    "Cookie: session=8f14e45fceea167a5a36dedd4bea2543; theme=dark\r\n\r\n";

static const char response_start[] = "HTTP/1.1 200 ", response_end[] = "\r\n\r\nHello, World!";

struct connection {
    int fd;
    size_t unanswered;
    int64_t sent_at;
};

static int epoll;
static int64_t *latencies;
static size_t depth, batch_size;
static char *batch;

static void ask(struct connection *connection) {
    connection->unanswered = depth;
    connection->sent_at = now_ns();
    send_whole(connection->fd, batch, batch_size);
}

/* Returns how many responses came. All are as long as the first. */
static size_t receive_responses(struct connection *connection) {
    static char data[64 * 1024];
    static size_t size;
    const size_t start_size = sizeof response_start - 1, end_size = sizeof response_end - 1;
    size_t count = receive_ready(connection->fd, data, sizeof data);
    if (!count) return 0;
    if (!size) {
        const char *end = memmem(data, count, response_end, end_size);
        expect(end, "a greeting");
        size = (size_t)(end - data) + end_size;
    }
    expect(count % size == 0 && count / size <= connection->unanswered, "whole responses");
    for (const char *at = data; at < data + count; at += size)
        expect(memcmp(at, response_start, start_size) == 0 &&
                   memcmp(at + size - end_size, response_end, end_size) == 0,
               "a greeting, with 200");
    connection->unanswered -= count / size;
    return count / size;
}

static void exchange(struct connection *connections, size_t count, size_t requests) {
    size_t sent = count * depth, answered = 0;
    for (size_t i = 0; i < count; i++)
        ask(&connections[i]);
    while (answered < requests) {
        struct epoll_event events[EVENT_BATCH];
        int ready = wait_for_events(epoll, events);
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            size_t responses = receive_responses(connection);
            if (!responses) continue;
            for (int64_t latency = now_ns() - connection->sent_at; responses--;)
                latencies[answered++] = latency;
            if (connection->unanswered || sent == requests) continue;
            ask(connection);
            sent += depth;
        }
    }
}

/* The round after each burst keeps the server's backlog from overflowing. */
static void connect_all(struct connection *connections, size_t count, uint16_t port) {
    for (size_t opened = 0, proven = 0; opened < count;) {
        struct connection *connection = &connections[opened++];
        connection->fd = connect_to_loopback(port);
        skip_time_wait(connection->fd);
        watch_input_edges(epoll, connection->fd, (epoll_data_t){.ptr = connection});
        if (opened % CONNECTS_PER_BURST != 0 && opened != count) continue;
        exchange(&connections[proven], opened - proven, (opened - proven) * depth);
        proven = opened;
    }
}

static void expect_all_open(const struct connection *connections, size_t count) {
    char byte;
    for (size_t i = 0; i < count; i++)
        expect(receive_ready(connections[i].fd, &byte, 1) == 0, "nothing after the responses");
}

static void report_window(struct connection *connections, size_t count, size_t requests,
                          clockid_t server_clock) {
    struct meter meter = server_meter_start(server_clock);
    exchange(connections, count, requests);
    server_meter_stop(&meter);
    meter_report(&meter, requests, latencies);
}

int main(int argc, char **argv) {
    usage_unless(argc == 7,
                 "load_greetings PORT SERVER_PID CONNECTIONS DEPTH REQUESTS bare|browser");
    size_t count = parse_count(argv[3]), requests = parse_count(argv[5]);
    depth = parse_count(argv[4]);
    expect(requests >= count * depth && requests % depth == 0,
           "whole batches, and one for each connection");
    clockid_t server_clock;
    expect(clock_getcpuclockid((pid_t)parse_count(argv[2]), &server_clock) == 0, "a live server");
    const char *request = parse_choice(argv[6], "bare", "browser") ? browser_request : bare_request;
    batch = allocate((batch_size = depth * strlen(request)) + 1, 1);
    for (char *end = batch; end < batch + batch_size;)
        end = stpcpy(end, request);

    epoll = must(epoll_create1(0), "epoll_create1");
    latencies = allocate(requests, sizeof *latencies);
    struct connection *connections = allocate(count, sizeof *connections);
    connect_all(connections, count, (uint16_t)parse_count(argv[1]));
    pause_for_driver();
    expect_all_open(connections, count);
    report_window(connections, count, requests, server_clock);
    free(connections);
    return 0;
}
