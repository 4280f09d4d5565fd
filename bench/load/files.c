/* Load for a file server. It asks for the FILEs in turn, with one request in flight on each
 * connection, and checks every byte against its own reading of FOLDER. After warming up
 * it reports the CPU time that the server spends on REQUESTS. */
#include "../common/loopback.h"
#include "../common/server_meter.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct file {
    char *request;
    const char *bytes;
    size_t size;
};

struct connection {
    int fd;
    const struct file *file;
    size_t received; /* of the body */
    bool in_body;
    int64_t sent_at;
};

static int epoll;
static int64_t *latencies;
static struct file *files;
static size_t file_count;

static struct file load_file(int folder, const char *name) {
    struct stat status;
    int fd = must(openat(folder, name, O_RDONLY), name);
    must(fstat(fd, &status), name);
    struct file file = {.size = (size_t)status.st_size};
    file.bytes = mmap(NULL, file.size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    expect(file.bytes != MAP_FAILED, "a file that is not empty");
    must(asprintf(&file.request, "GET /%s HTTP/1.1\r\nHost: localhost\r\n\r\n", name), "asprintf");
    close(fd);
    return file;
}

static void ask(struct connection *connection, size_t serial) {
    const struct file *file = &files[serial % file_count];
    *connection = (struct connection){.fd = connection->fd, .file = file, .sent_at = now_ns()};
    send_whole(connection->fd, file->request, strlen(file->request));
}

/* Returns whether the response is now complete. */
static bool receive_response(struct connection *connection) {
    static char data[256 * 1024];
    const struct file *file = connection->file;
    for (size_t count = sizeof data; count == sizeof data;) {
        if (!(count = receive_ready(connection->fd, data, sizeof data))) return false;
        const char *body = data;
        if (!connection->in_body) {
            const char *blank = memmem(data, count, "\r\n\r\n", 4);
            expect(blank && memcmp(data, "HTTP/1.1 200 ", 13) == 0, "a whole head, with 200");
            body = blank + 4;
            connection->in_body = true;
        }
        size_t size = (size_t)(data + count - body);
        expect(size <= file->size - connection->received &&
                   memcmp(body, file->bytes + connection->received, size) == 0,
               "the bytes of the file");
        connection->received += size;
    }
    return connection->received == file->size;
}

static void exchange(struct connection *connections, size_t count, size_t requests) {
    size_t sent = 0, answered = 0;
    for (; sent < count; sent++)
        ask(&connections[sent], sent);
    while (answered < requests) {
        struct epoll_event events[EVENT_BATCH];
        int ready = wait_for_events(epoll, events);
        for (int i = 0; i < ready; i++) {
            struct connection *connection = events[i].data.ptr;
            if (!receive_response(connection)) continue;
            latencies[answered++] = now_ns() - connection->sent_at;
            if (sent < requests) ask(connection, sent++);
        }
    }
}

int main(int argc, char **argv) {
    usage_unless(argc > 6, "load_files PORT SERVER_PID CONNECTIONS REQUESTS FOLDER FILE...");
    size_t count = parse_count(argv[3]), requests = parse_count(argv[4]);
    expect(requests >= 5 * count, "at least five requests for each connection");
    clockid_t server_clock;
    expect(clock_getcpuclockid((pid_t)parse_count(argv[2]), &server_clock) == 0, "a live server");
    int folder = must(open(argv[5], O_PATH), argv[5]);
    files = allocate(file_count = (size_t)argc - 6, sizeof *files);
    for (size_t i = 0; i < file_count; i++)
        files[i] = load_file(folder, argv[6 + i]);

    epoll = must(epoll_create1(0), "epoll_create1");
    latencies = allocate(requests, sizeof *latencies);
    struct connection *connections = allocate(count, sizeof *connections);
    for (size_t i = 0; i < count; i++) {
        connections[i].fd = connect_to_loopback((uint16_t)parse_count(argv[1]));
        watch_input_edges(epoll, connections[i].fd, (epoll_data_t){.ptr = &connections[i]});
    }
    exchange(connections, count, requests / 5);

    struct meter meter = server_meter_start(server_clock);
    exchange(connections, count, requests);
    server_meter_stop(&meter);
    meter_report(&meter, requests, latencies);
    free(connections);
    return 0;
}
