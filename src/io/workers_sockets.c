#include "io/workers_sockets.h"

#include <fcntl.h>
#include <gyre/memory.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <gyre/workers.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "io/endpoint.h"
#include "io/listening.h"

enum {
    FIRST_ACTIVATED = 3
};

/* Returns 0 for a variable that is not set. */
static int take_number(const char *variable) {
    const char *text = getenv(variable);
    if (!text) return 0;
    size_t digits = strspn(text, "0123456789");
    int number = digits && digits < 10 && !text[digits] ? (int)strtol(text, NULL, 10) : -EINVAL;
    unsetenv(variable);
    return number;
}

/* Returns how many descriptors systemd has passed to this process, and hides them and its variables
 * from children. */
static int take_activated(void) {
    int meant_for = take_number("LISTEN_PID"), count = take_number("LISTEN_FDS");
    unsetenv("LISTEN_FDNAMES");
    if (meant_for != getpid()) return meant_for < 0 ? meant_for : 0;
    for (int i = 0; i < count; i++)
        if (fcntl(FIRST_ACTIVATED + i, F_SETFD, FD_CLOEXEC) != 0) return last_error();
    return count;
}

static int adopt_activated(struct server_sockets *self, size_t count) {
    for (int fd = FIRST_ACTIVATED; self->count < count; fd++) {
        int err = gyre__listening_check(fd);
        if (err) return err;
        self->fds[self->count++] = fd;
    }
    return 0;
}

/* Takes what opening returned. */
static int keep(struct server_sockets *self, int fd) {
    if (fd < 0) return fd;
    self->fds[self->count++] = fd;
    return 0;
}

struct opening {
    struct server_sockets *sockets;
    const char *endpoint;
    size_t workers;
};

static int open_all(void *arg) {
    const struct opening *job = arg;
    struct server_sockets *self = job->sockets;
    self->one_each = job->workers > 1 && !gyre__is_unix_endpoint(job->endpoint);
    enum port_sharing sharing = self->one_each ? PORT_SHARED_FIRST : PORT_UNSHARED;
    int err = keep(self, gyre__listening_open_at(job->endpoint, sharing))
                  ?: gyre__listening_address(self->fds[0], &self->made);
    while (!err && self->one_each && self->count < job->workers)
        err = keep(self, gyre__listening_open(&self->made, PORT_SHARED));
    return err;
}

/* The loop is only for looking up the name, and for waiting. */
static int listen_at(struct server_sockets *self, const char *endpoint, size_t workers) {
    return gyre_run_with(&(gyre_loop_options){.backend = GYRE_BACKEND_EPOLL}, open_all,
                         &(struct opening){self, endpoint, workers});
}

int gyre__server_sockets_open(struct server_sockets *self, const char *endpoint, size_t workers) {
    *self = (struct server_sockets){0};
    int activated = take_activated();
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
        if (gyre__listening_address(self->fds[i], &address) == 0) fn(arg, &address);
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
    gyre__listening_remove_path(&self->made);
    for (size_t i = 0; i < self->count; i++)
        if (self->fds[i] >= 0) gyre_system_real()->close(self->fds[i]);
    gyre_free(self->fds);
    *self = (struct server_sockets){0};
}
