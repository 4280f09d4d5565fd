#include <fcntl.h>
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>

#include "io/endpoint.h"
#include "io/listening.h"

#define EXHAUSTION_PAUSE GYRE_MSEC(20)

enum {
    /* As many cores may each have made a connection that is not in the queue yet. */
    CONNECTIONS_ON_THE_WAY = 64
};

struct gyre_listener {
    gyre_socket *socket; /* NULL once closed */
    gyre_address address;
    gyre_scope *accepting; /* of the task inside gyre_accept, which frees a closed listener */
    int unsent_limit;      /* 0 leaves it to the system */
    unsigned older;        /* so many of the next connections may be older than the options */
    bool exhausted;
    bool inherited; /* its path is not ours to remove */
};

/* On failure `fd` stays the caller's. */
static int adopt(gyre_listener **listener, int fd, bool inherited) {
    gyre_listener *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int err = gyre__listening_address(fd, &self->address) ?: gyre_socket_adopt(&self->socket, fd);
    if (err) {
        gyre_free(self);
        return err;
    }
    self->inherited = inherited;
    *listener = self;
    return 0;
}

/* Takes what opening returned. */
static int own(gyre_listener **listener, int fd) {
    if (fd < 0) return fd;
    int err = adopt(listener, fd, false);
    if (!err) return 0;
    gyre_address address;
    if (gyre__listening_address(fd, &address) == 0) gyre__listening_remove_path(&address);
    gyre_system_current()->close(fd);
    return err;
}

int gyre_listen(gyre_listener **listener, const char *endpoint) {
    return own(listener, gyre__listening_open_at(endpoint, PORT_UNSHARED));
}

int gyre_listen_address(gyre_listener **listener, const gyre_address *address) {
    return own(listener, gyre__listening_open(address, PORT_UNSHARED));
}

int gyre_listen_shared(gyre_listener **listener, const gyre_address *address) {
    if (address->any.sa_family == AF_UNIX) return -EAFNOSUPPORT;
    return own(listener, gyre__listening_open(address, PORT_SHARED));
}

static void set_options(const gyre_listener *self, gyre_socket *socket) {
    enable_option(socket, IPPROTO_TCP, TCP_NODELAY);
    if (self->unsent_limit)
        gyre_socket_set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &self->unsent_limit,
                               sizeof self->unsent_limit);
}

/* A connection inherits options as it arrives, so those that are queued get theirs when accepted.
 */
static void pass_options_on(gyre_listener *self) {
    if (self->address.any.sa_family == AF_UNIX) return;
    set_options(self, self->socket);
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    gyre_socket_get_option(self->socket, IPPROTO_TCP, TCP_INFO, &info, &size);
    self->older = info.tcpi_unacked /* a listener's queue */ + CONNECTIONS_ON_THE_WAY;
}

static void catch_up(gyre_listener *self, gyre_socket *accepted) {
    if (!self->older) return;
    self->older--;
    set_options(self, accepted);
}

int gyre_listener_from_fd(gyre_listener **listener, int fd) {
    int err = gyre__listening_check(fd) ?: adopt(listener, fd, true);
    if (err) return err;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    pass_options_on(*listener);
    return 0;
}

int gyre__find_local_address(gyre_address *address, const char *endpoint) {
    int err = gyre_checkpoint();
    if (err) return err;
    if (gyre__is_unix_endpoint(endpoint)) return gyre_address_parse(address, endpoint);
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    if ((err = gyre__split_endpoint(endpoint, host, &port))) return err;
    int count = gyre_resolve(host, port, address, 1);
    return count < 0 ? count : 0;
}

void gyre__listener_limit_unsent(gyre_listener *listener, int size) {
    listener->unsent_limit = size;
    pass_options_on(listener);
}

const gyre_address *gyre_listener_address(const gyre_listener *listener) {
    return &listener->address;
}

/* accept(2) passes on the errors of a connection that died in the queue. */
static bool is_clients_failure(int error) {
    return error == -ECONNABORTED || error == -EPROTO || error == -ENETDOWN ||
           error == -ENETUNREACH || error == -EHOSTDOWN || error == -EHOSTUNREACH ||
           error == -ENONET;
}

static int accept_socket(gyre_listener *self, gyre_socket **socket) {
    int err = self->exhausted ? gyre_sleep(EXHAUSTION_PAUSE) : 0;
    do {
        if (err == -ECANCELED || (err = gyre_checkpoint())) return err;
        gyre_op op;
        gyre_wait wait;
        gyre_wait_init(&wait);
        err = gyre_socket_accept(self->socket, &op, socket, wake_with_result, &wait);
        if (!err) err = gyre_park(&wait, cancel_op, &op);
    } while (is_clients_failure(err));
    if (!err) catch_up(self, *socket);
    self->exhausted = err && err != -ECANCELED;
    return err;
}

int gyre_accept(gyre_listener *listener, gyre_stream **stream) {
    if (listener->accepting) return -EBUSY;
    gyre_scope accepting;
    gyre_scope_begin(&accepting, GYRE_NEVER);
    listener->accepting = &accepting;
    gyre_socket *socket = NULL;
    int err = accept_socket(listener, &socket);
    listener->accepting = NULL;
    if (!listener->socket) {
        gyre_free(listener);
        gyre_socket_close(socket);
        err = -EBADF; /* even with a connection in hand, or the caller would accept again */
    }
    gyre_scope_end(&accepting);
    return err ? err : gyre_stream_from_socket(stream, socket);
}

int gyre_try_accept(gyre_listener *listener, gyre_stream **stream) {
    gyre_socket *socket;
    int err;
    do
        err = gyre_socket_try_accept(listener->socket, &socket);
    while (is_clients_failure(err));
    if (!err) catch_up(listener, socket);
    return err ?: gyre_stream_from_socket(stream, socket);
}

void gyre_listener_close(gyre_listener *listener) {
    if (!listener) return;
    if (!listener->inherited) gyre__listening_remove_path(&listener->address);
    gyre_socket_close(listener->socket);
    listener->socket = NULL;
    if (listener->accepting)
        gyre_scope_cancel(listener->accepting);
    else
        gyre_free(listener);
}
