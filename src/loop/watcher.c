/* A watcher is a poll operation that starts again after each callback. */
#include <fcntl.h>
#include <gyre/memory.h>
#include <poll.h>
#include <string.h>

#include "loop/loop.h"
#include "selector/sim/sim.h"

enum {
    ALL_EVENTS = GYRE_READABLE | GYRE_WRITABLE
};

struct gyre_watcher {
    gyre_socket descriptor; /* first: freeing it frees the watcher */
    gyre_op op;
    gyre_watcher_fn fn;
    void *arg;
    unsigned events;
    bool unreferenced;
};

/* Which descriptors have a watcher. epoll allows one each, so every back end does. */
static THREAD_LOCAL bool *watched;
static THREAD_LOCAL size_t watched_size;

/* A loop watches only real descriptors, or only simulated ones. */
static size_t index_of(int fd) {
    return (size_t)(gyre__loop->simulated ? fd - SIM_FIRST_FD : fd);
}

static int claim_descriptor(size_t fd) {
    if (fd >= watched_size) {
        size_t size = max_size(2 * fd, 64);
        bool *larger = gyre_realloc(watched, size);
        if (!larger) return -ENOMEM;
        memset(larger + watched_size, 0, size - watched_size);
        watched = larger;
        watched_size = size;
    }
    if (watched[fd]) return -EEXIST;
    watched[fd] = true;
    return 0;
}

void gyre__watchers_free_index(void) {
    gyre_free(watched);
    watched = NULL;
    watched_size = 0;
}

static void poll_ended(void *arg, ssize_t result);

static void arm(gyre_watcher *watcher) {
    if (!watcher->events) return;
    watcher->op.kind = OP_POLL;
    watcher->op.events = (watcher->events & GYRE_READABLE ? POLLIN : 0) |
                         (watcher->events & GYRE_WRITABLE ? POLLOUT : 0);
    gyre__op_start(&watcher->descriptor, &watcher->op, poll_ended, watcher);
    if (watcher->unreferenced) gyre_op_unref(&watcher->op);
}

static unsigned events_of(ssize_t result) {
    if (result == -ECANCELED) return 0;
    if (result < 0 || (result & (POLLERR | POLLHUP | POLLNVAL))) return ALL_EVENTS;
    return (result & POLLIN ? GYRE_READABLE : 0) | (result & POLLOUT ? GYRE_WRITABLE : 0);
}

/* Arming first is safe, as the kernel is asked only at the next poll, and leaves nothing to do
 * after a callback that may stop the watcher. */
static void poll_ended(void *arg, ssize_t result) {
    gyre_watcher *watcher = arg;
    unsigned events = events_of(result) & watcher->events;
    arm(watcher);
    if (events) CALLEE(watcher->fn)(watcher->arg, watcher->descriptor.fd, events);
}

int gyre_watcher_start(gyre_watcher **watcher, int fd, unsigned events, gyre_watcher_fn fn,
                       void *arg) {
    if (this_loop()->closing) return -ECANCELED;
    if (events & ~(unsigned)ALL_EVENTS) return -EINVAL;
    bool is_real = fcntl(fd, F_GETFD) >= 0;
    if (is_real && gyre__loop->simulated) return -ENOTSUP;
    if (!is_real && !gyre__sim_has(fd)) return -EBADF;
    gyre_watcher *self = gyre_alloc(sizeof *self);
    int err = self ? claim_descriptor(index_of(fd)) : -ENOMEM;
    if (err) {
        gyre_free(self);
        return err;
    }
    memset(self, 0, sizeof *self);
    self->descriptor.foreign = true;
    self->fn = fn;
    self->arg = arg;
    self->events = events;
    gyre__socket_init(&self->descriptor, fd);
    arm(self);
    *watcher = self;
    return 0;
}

int gyre_watcher_modify(gyre_watcher *watcher, unsigned events) {
    if (events & ~(unsigned)ALL_EVENTS) return -EINVAL;
    if (events && this_loop()->closing) return -ECANCELED;
    if (events == watcher->events) return 0;
    watcher->events = events;
    if (watcher->op.socket)
        gyre_op_cancel(&watcher->op);
    else
        arm(watcher);
    return 0;
}

void gyre_watcher_unref(gyre_watcher *watcher) {
    watcher->unreferenced = true;
    gyre_op_unref(&watcher->op);
}

void gyre_watcher_stop(gyre_watcher *watcher) {
    if (!watcher) return;
    watched[index_of(watcher->descriptor.fd)] = false;
    gyre_socket_close(&watcher->descriptor);
}

void gyre__watchers_stop_all(gyre_loop *loop) {
    while (!list_empty(&loop->watchers))
        gyre_watcher_stop(container_of(loop->watchers.first, gyre_watcher, descriptor.link));
}
