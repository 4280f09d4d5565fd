/* Load for an echo server. Each line of input starts a window of MESSAGES round trips, one in
 * flight on each connection, and gets a report of the CPU time that the server spent in that
 * window. With `churn`, each round trip is on a new connection. */
#include "../common/loopback.h"
#include "../common/server_meter.h"

enum {
    LARGEST_MESSAGE = 64 * 1024,
    CONNECTS_PER_BURST = 256
};

struct connection {
    int fd;
    size_t received;
    int64_t sent_at;
    uint64_t *message;
};

static int epoll;
static uint16_t port;
static size_t message_size;
static int64_t *latencies;

static void open_connection(struct connection *connection) {
    connection->fd = connect_to_loopback(port);
    skip_time_wait(connection->fd);
    watch_input_edges(epoll, connection->fd, (epoll_data_t){.ptr = connection});
}

static void send_unique_message(struct connection *connection) {
    static uint64_t serial;
    for (size_t i = 0; i < message_size / sizeof serial; i++)
        connection->message[i] = ++serial * UINT64_C(0x9e3779b97f4a7c15);
    connection->received = 0;
    connection->sent_at = now_ns();
    send_whole(connection->fd, connection->message, message_size);
}

/* Returns whether the echo is now complete. */
static bool receive_echo(struct connection *connection) {
    static char data[2 * LARGEST_MESSAGE];
    size_t count = receive_ready(connection->fd, data, sizeof data);
    expect(connection->received + count <= message_size, "no more than was sent");
    expect(memcmp(data, (char *)connection->message + connection->received, count) == 0,
           "the bytes that were sent");
    connection->received += count;
    return count > 0 && connection->received == message_size;
}

static void exchange(struct connection *connections, size_t count, size_t messages, bool churn) {
    size_t sent = 0, echoed = 0;
    for (; sent < count; sent++)
        send_unique_message(&connections[sent]);
    while (echoed < messages) {
        struct epoll_event events[EVENT_BATCH];
        int ready = wait_for_events(epoll, events);
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            if (!receive_echo(connection)) continue;
            latencies[echoed++] = now_ns() - connection->sent_at;
            if (sent == messages) continue;
            if (churn) {
                close(connection->fd);
                open_connection(connection);
            }
            send_unique_message(connection);
            sent++;
        }
    }
}

/* The round trip after each burst keeps the server's backlog from overflowing, and has the server
 * set up every connection before the first window. */
static void connect_all(struct connection *connections, size_t count) {
    size_t proven = 0;
    for (size_t opened = 0; opened < count;) {
        struct connection *connection = &connections[opened++];
        connection->message = allocate(message_size, 1);
        open_connection(connection);
        if (opened % CONNECTS_PER_BURST != 0 && opened != count) continue;
        exchange(&connections[proven], opened - proven, opened - proven, false);
        proven = opened;
    }
}

int main(int argc, char **argv) {
    usage_unless(argc == 7, "load_echo PORT SERVER_PID CONNECTIONS MESSAGES SIZE (keep | churn)");
    port = (uint16_t)parse_count(argv[1]);
    message_size = parse_count(argv[5]);
    expect(message_size <= LARGEST_MESSAGE, "a smaller message");
    bool churn = parse_choice(argv[6], "keep", "churn");
    size_t count = parse_count(argv[3]), messages = parse_count(argv[4]);
    expect(messages >= count, "at least one message for each connection");
    clockid_t server_clock;
    expect(clock_getcpuclockid((pid_t)parse_count(argv[2]), &server_clock) == 0, "a live server");

    epoll = must(epoll_create1(0), "epoll_create1");
    latencies = allocate(messages, sizeof *latencies);
    struct connection *connections = allocate(count, sizeof *connections);
    connect_all(connections, count);

    for (char line[64]; fgets(line, sizeof line, stdin);) {
        struct meter meter = server_meter_start(server_clock);
        exchange(connections, count, messages, churn);
        server_meter_stop(&meter);
        meter_report(&meter, messages, latencies);
    }
    for (size_t i = 0; i < count; i++)
        free(connections[i].message);
    free(connections);
    free(latencies);
    return 0;
}
