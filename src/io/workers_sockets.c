#include "io/workers_sockets.h"

#include <fcntl.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/workers.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "io/endpoint.h"

/* Returns 0 for a variable that is not set. */
static int take_number(const char *variable) {
    const char *text = getenv(variable);
    if (!text) return 0;
    size_t digits = strspn(text, "0123456789");
    int number = digits && digits < 10 && !text[digits] ? (int)strtol(text, NULL, 10) : -EINVAL;
    unsetenv(variable);
    return number;
}

int gyre_take_activated(void) {
    int meant_for = take_number("LISTEN_PID"), count = take_number("LISTEN_FDS");
    unsetenv("LISTEN_FDNAMES");
    if (meant_for != getpid()) return meant_for < 0 ? meant_for : 0;
    for (int i = 0; i < count; i++)
        if (fcntl(GYRE_FIRST_ACTIVATED + i, F_SETFD, FD_CLOEXEC) != 0) return last_error();
    return count;
}

static int get_option(int fd, int name) {
    int value;
    socklen_t size = sizeof value;
    return or_error(gyre_system_real()->getsockopt(fd, SOL_SOCKET, name, &value, &size)) ?: value;
}

static int enable(int fd, int level, int name) {
    return or_error(gyre_system_real()->setsockopt(fd, level, name, &(int){1}, sizeof(int)));
}

static int find_address(int fd, gyre_address *address) {
    *address = (gyre_address){.size = sizeof address->local};
    return or_error(gyre_system_real()->getsockname(fd, &address->any, &address->size));
}

static int adopt_activated(struct server_sockets *self, size_t count) {
    for (int fd = GYRE_FIRST_ACTIVATED; self->count < count; fd++) {
        int listening = get_option(fd, SO_ACCEPTCONN);
        if (listening < 0) return listening;
        if (!listening || get_option(fd, SO_TYPE) != SOCK_STREAM) return -EINVAL;
        self->fds[self->count++] = fd;
    }
    return 0;
}

/* Waits as gyre_listen does for the port of a server that was just killed. */
static int bind_patiently(int fd, const gyre_address *address) {
    for (int pauses_left = 10;; pauses_left--) {
        int err = or_error(gyre_system_real()->bind(fd, &address->any, address->size));
        if (err != -EADDRINUSE || !pauses_left) return err;
        usleep(10000);
    }
}

/* The first socket binds before it allows sharing. Otherwise it would quietly join another server
 * on that port, and take half of its clients. */
static int add_socket(struct server_sockets *self, const gyre_address *address) {
    const gyre_system *system = gyre_system_real();
    int fd = or_error(system->socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd < 0) return fd;
    bool is_first = self->count == 0;
    self->fds[self->count++] = fd;
    int err = address->any.sa_family == AF_UNIX ? 0 : enable(fd, SOL_SOCKET, SO_REUSEADDR);
    if (!err && !is_first) err = enable(fd, SOL_SOCKET, SO_REUSEPORT);
    if (!err) err = bind_patiently(fd, address);
    if (!err && is_first) err = find_address(fd, &self->made);
    if (!err && is_first && self->one_each) err = enable(fd, SOL_SOCKET, SO_REUSEPORT);
    return err ?: or_error(system->listen(fd, INT_MAX));
}

struct naming {
    const char *endpoint;
    gyre_address address;
};

static int look_up(void *arg) {
    struct naming *self = arg;
    return gyre__find_local_address(&self->address, self->endpoint);
}

static int listen_at(struct server_sockets *self, const char *endpoint, size_t workers) {
    struct naming name = {.endpoint = endpoint};
    int err = gyre_address_parse(&name.address, endpoint);
    if (err)
        err = gyre_run_with(&(gyre_loop_options){.backend = GYRE_BACKEND_EPOLL}, look_up, &name);
    if (err) return err;
    self->one_each = workers > 1 && name.address.any.sa_family != AF_UNIX;
    err = add_socket(self, &name.address);
    while (!err && self->one_each && self->count < workers)
        err = add_socket(self, &self->made);
    return err;
}

int gyre__server_sockets_open(struct server_sockets *self, const char *endpoint, size_t workers) {
    *self = (struct server_sockets){0};
    int activated = gyre_take_activated();
    if (activated < 0) return activated;
    self->fds = gyre_alloc(((size_t)activated + workers + 1) * sizeof *self->fds);
    if (!self->fds) return -ENOMEM;
    int err =
        activated ? adopt_activated(self, (size_t)activated) : listen_at(self, endpoint, workers);
    if (err) gyre__server_sockets_close(self);
    return err;
}

void gyre__server_sockets_announce(const struct server_sockets *self,
                                   void (*fn)(void *arg, const gyre_address *address), void *arg) {
    gyre_address address;
    for (size_t i = 0; fn && i < (self->one_each ? 1 : self->count); i++)
        if (find_address(self->fds[i], &address) == 0) fn(arg, &address);
}

void gyre__server_sockets_narrow(struct server_sockets *self, size_t worker) {
    self->made = (gyre_address){0};
    if (!self->one_each) return;
    for (size_t i = 0; i < self->count; i++)
        if (i != worker) gyre_system_real()->close(self->fds[i]);
    self->fds[0] = self->fds[worker];
    self->count = 1;
}

void gyre__server_sockets_close(struct server_sockets *self) {
    if (self->made.any.sa_family == AF_UNIX && self->made.local.sun_path[0])
        gyre_system_real()->unlinkat(AT_FDCWD, self->made.local.sun_path, 0);
    for (size_t i = 0; i < self->count; i++)
        if (self->fds[i] >= 0) gyre_system_real()->close(self->fds[i]);
    gyre_free(self->fds);
    *self = (struct server_sockets){0};
}
