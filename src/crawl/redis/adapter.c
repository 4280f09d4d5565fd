/* The library says which events it wants, and a watcher tells it when they have come. */
#include "crawl/redis/adapter.h"

#include <gyre.h>
#include <signal.h>

struct adapter {
    redisAsyncContext *context;
    gyre_watcher *watcher;
    unsigned events;
};

static void watch(struct adapter *self, unsigned add, unsigned remove) {
    self->events = (self->events | add) & ~remove;
    gyre_watcher_modify(self->watcher, self->events);
}

static void add_read(void *self) {
    watch(self, GYRE_READABLE, 0);
}

static void remove_read(void *self) {
    watch(self, 0, GYRE_READABLE);
}

static void add_write(void *self) {
    watch(self, GYRE_WRITABLE, 0);
}

static void remove_write(void *self) {
    watch(self, 0, GYRE_WRITABLE);
}

/* hiredis calls this before it closes the descriptor, as a watcher needs. */
static void clean_up(void *arg) {
    struct adapter *self = arg;
    self->context->ev.cleanup = NULL;
    gyre_watcher_stop(self->watcher);
    gyre_free(self);
}

/* hiredis uses write(2), which could end the program with SIGPIPE. */
static void write_quietly(redisAsyncContext *context) {
    sigset_t pipe_only, earlier;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &earlier);
    redisAsyncHandleWrite(context);
    if (sigismember(&earlier, SIGPIPE)) return;
    sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
}

/* Either call may free the context, so only one is made. The other event will come again. */
static void on_ready(void *arg, int fd, unsigned events) {
    struct adapter *self = arg;
    if (events & GYRE_READABLE)
        redisAsyncHandleRead(self->context);
    else
        write_quietly(self->context);
}

int gyre__hiredis_attach(redisAsyncContext *context) {
    struct adapter *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int err = gyre_watcher_start(&self->watcher, context->c.fd, 0, on_ready, self);
    if (err) {
        gyre_free(self);
        return err;
    }
    self->context = context;
    context->ev.data = self;
    context->ev.addRead = add_read;
    context->ev.delRead = remove_read;
    context->ev.addWrite = add_write;
    context->ev.delWrite = remove_write;
    context->ev.cleanup = clean_up;
    return 0;
}
