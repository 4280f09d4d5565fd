#include <fcntl.h>
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>

#include "io/endpoint.h"
#include "io/listening.h"

#define EXHAUSTION_PAUSE GYRE_MSEC(20)

struct gyre_listener {
    gyre_socket *socket; /* NULL once closed */
    gyre_address address;
    gyre_scope *accepting; /* of the task inside gyre_accept, which frees a closed listener */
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

int gyre_listener_from_fd(gyre_listener **listener, int fd) {
    int err = gyre__listening_check(fd) ?: adopt(listener, fd, true);
    if (err) return err;
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    if ((*listener)->address.any.sa_family != AF_UNIX)
        enable_option((*listener)->socket, IPPROTO_TCP, TCP_NODELAY);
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
    if (listener->address.any.sa_family != AF_UNIX)
        gyre_socket_set_option(listener->socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &size,
                               sizeof size);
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
