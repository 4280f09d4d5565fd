#include "support/sockets.h"

#include <netinet/tcp.h>

int listen_plainly(gyre_address *address) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    expect_ok(gyre_address_parse(address, "127.0.0.1:0"));
    expect_ok(bind(fd, &address->any, address->size));
    expect_ok(listen(fd, 128));
    expect_ok(getsockname(fd, &address->any, &address->size));
    return fd;
}

static int without_delay(int fd) {
    expect_ok(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)));
    return fd;
}

int connect_plainly(const gyre_address *address) {
    int fd = socket(address->any.sa_family, SOCK_STREAM, 0);
    expect_ok(connect(fd, &address->any, address->size));
    return without_delay(fd);
}

void unix_pair(int pair[2]) {
    gyre_address address;
    char name[64];
    snprintf(name, sizeof name, "unix:@gyre-pair-%d", getpid());
    expect_ok(gyre_address_parse(&address, name));
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    expect_ok(bind(listener, &address.any, address.size) ?: listen(listener, 1));
    pair[0] = socket(AF_UNIX, SOCK_STREAM, 0);
    expect_ok(connect(pair[0], &address.any, address.size));
    pair[1] = accept(listener, NULL, NULL);
    close(listener);
}

static gyre_socket *adopt(int fd) {
    gyre_socket *socket;
    expect_ok(gyre_socket_adopt(&socket, fd));
    return socket;
}

static gyre_stream *stream_of(gyre_socket *socket) {
    gyre_stream *stream;
    expect_ok(gyre_stream_from_socket(&stream, socket));
    return stream;
}

gyre_socket *socket_with_peer(int *peer) {
    gyre_address address;
    int listener = listen_plainly(&address);
    int near = connect_plainly(&address);
    *peer = without_delay(accept(listener, NULL, NULL));
    close(listener);
    return adopt(near);
}

gyre_stream *stream_with_peer(int *peer) {
    return stream_of(socket_with_peer(peer));
}

void stream_pair(gyre_stream **near, gyre_stream **far) {
    int peer;
    *near = stream_with_peer(&peer);
    *far = stream_of(adopt(peer));
}

void send_text(int fd, const char *text) {
    expect(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

size_t flood(int fd, size_t offset) {
    char block[16384];
    for (size_t total = 0;;) {
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = pattern_at(offset + total + i);
        ssize_t count = send(fd, block, sizeof block, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count <= 0) return total;
        total += (size_t)count;
    }
}

void reset(int fd) {
    expect_ok(setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                         sizeof(struct linger)));
    close(fd);
}

size_t fill_until_blocked(gyre_stream *stream) {
    char block[1000];
    for (size_t total = 0;; total += sizeof block) {
        require(total < 64 << 20);
        for (size_t i = 0; i < sizeof block; i++)
            block[i] = pattern_at(total + i);
        gyre_scope patience;
        gyre_scope_begin(&patience, gyre_after(GYRE_MSEC(100)));
        int err = gyre_write(stream, block, sizeof block);
        expect(gyre_scope_end(&patience), err ? -ETIMEDOUT : 0);
        if (err && total) return total;
    }
}

void record_outcome(void *outcome, ssize_t result) {
    ((struct outcome *)outcome)->calls++;
    ((struct outcome *)outcome)->result = result;
}

ssize_t await_outcome(struct outcome *outcome) {
    run_until(&outcome->calls);
    expect(outcome->calls, 1);
    outcome->calls = 0;
    return outcome->result;
}
