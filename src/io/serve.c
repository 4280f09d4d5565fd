/* A server's life: accepting, and stopping. */
#include "io/serve.h"

#include <gyre/error.h>
#include <gyre/signal.h>
#include <gyre/task.h>
#include <signal.h>
#include <string.h>

#include "base/descriptors.h"
#include "io/endpoint.h"

enum {
    /* An accept through the selector can take a turn, so those behind it are taken too. */
    ACCEPTS_PER_TURN = 64,
    /* Or each client that does not read would pin megabytes, which all the machine's sockets share.
     */
    UNSENT_LIMIT = 32 * 1024,
};

#define SHORTAGE_PAUSE GYRE_MSEC(20)

/* In a stop, a client that is between requests may have the next on its way, and one that has only
 * connected is about to send its first. */
#define STOPPING_IDLE_LIMIT GYRE_MSEC(250)
#define STOPPING_FIRST_BYTE_LIMIT GYRE_SEC(2)

/* The rest are for the handlers' files and connections. */
static size_t share_of_descriptors(void) {
    size_t limit = raise_descriptor_limit();
    return limit - limit / 8;
}

static int settle(gyre_serve_options *options, gyre_event *own_stop) {
    if (!options->max_connections) options->max_connections = share_of_descriptors();
    if (!options->handshake_limit) options->handshake_limit = GYRE_SEC(10);
    if (!options->idle_limit) options->idle_limit = GYRE_SEC(60);
    if (!options->crowded_idle_limit || options->crowded_idle_limit > options->idle_limit)
        options->crowded_idle_limit = options->idle_limit;
    if (!options->grace) options->grace = GYRE_SEC(30);
    if (!options->stop) options->stop = own_stop;
    bool negative = options->handshake_limit < 0 || options->first_byte_limit < 0 ||
                    options->idle_limit < 0 || options->crowded_idle_limit < 0 ||
                    options->inactivity_limit < 0 || options->grace < 0;
    return negative ? -EINVAL : 0;
}

static void task_failed(void *self, const char *task_name, int error) {
    gyre__serve_report(self, error);
}

static void signal_came(void *arg, int number) {
    struct server *self = arg;
    gyre_event_set(self->options.stop);
    if (number == SIGINT && ++self->interrupts > 1) gyre_scope_set_deadline(&self->scope, 0);
}

static bool has_room(struct server *self) {
    return self->connections < self->options.max_connections && gyre__slots_reserve(self) == 0;
}

static int await_room(struct server *self) {
    int err = 0;
    while (!err && !has_room(self))
        err = self->connections < self->options.max_connections
                  ? gyre_sleep(SHORTAGE_PAUSE)
                  : gyre_waitlist_park(&self->departures, NULL);
    return err;
}

static bool is_lasting(int error) {
    return error == -EBADF || error == -EINVAL || error == -ENOTSOCK || error == -EBUSY;
}

static int keep_accepting(void *arg) {
    struct server *self = arg;
    for (int reported = 0;;) {
        gyre_stream *stream;
        int err = await_room(self) ?: gyre_accept(self->listener, &stream);
        if (err == -ECANCELED || is_lasting(err)) return err;
        if (err && err != reported) gyre__serve_report(self, err);
        if ((reported = err)) continue; /* the next accept begins with a pause */
        int taken = 0;
        do
            gyre__connection_begin(self, stream);
        while (++taken < ACCEPTS_PER_TURN && has_room(self) &&
               gyre_try_accept(self->listener, &stream) == 0);
    }
}

static int accept_until_stopped(struct server *self) {
    gyre_scope accepting;
    gyre_scope_begin(&accepting, GYRE_NEVER);
    gyre_spawn(&accepting, keep_accepting, self);
    gyre_event_wait(self->options.stop);
    gyre_scope_cancel(&accepting);
    return gyre_scope_end(&accepting);
}

/* Moves the kernel's queue to `queued`, without parking, so that it does not fill up meanwhile.
 * Returns whether that is done with. */
static bool empty_kernel_queue(struct server *self, gyre_buffer **queued) {
    for (;;) {
        gyre_stream *stream = NULL;
        if (gyre_buffer_append(queued, &stream, sizeof(gyre_stream *))) return false;
        int err = gyre_try_accept(self->listener, &stream);
        char *place = (*queued)->data + (*queued)->end - sizeof(gyre_stream *);
        memcpy(place, &stream, sizeof(gyre_stream *));
        if (!err) continue;
        (*queued)->end -= sizeof(gyre_stream *);
        gyre_buffer_consume(queued, 0);
        return err == -EAGAIN || is_lasting(err);
    }
}

static gyre_stream *shift(gyre_buffer **queued) {
    gyre_stream *stream;
    memcpy(&stream, gyre_buffer_bytes(*queued).data, sizeof(gyre_stream *));
    gyre_buffer_consume(queued, sizeof(gyre_stream *));
    return stream;
}

/* Waits a little for the count of connections to fall below `count`. If none has stirred all that
 * while, the loop is not behind with their input, so those that rest are truly idle. */
static int thin_out(struct server *self, size_t count) {
    gyre_scope quiet;
    gyre_scope_begin(&quiet, gyre_after(STOPPING_IDLE_LIMIT));
    self->stirred = false;
    while (self->connections >= count && gyre_waitlist_park(&self->departures, NULL) == 0)
        continue;
    int err = gyre_scope_end(&quiet);
    if (err != -ETIMEDOUT) return err;
    if (!self->stirred)
        gyre__slots_sweep(self, STOPPING_FIRST_BYTE_LIMIT, STOPPING_IDLE_LIMIT,
                          gyre__connection_expire);
    return 0;
}

static void close_listener(struct server *self) {
    gyre_listener_close(self->listener);
    self->listener = NULL;
}

/* The cap still holds: those who were queued wait their turn here. */
static void stop_gracefully(struct server *self) {
    gyre_event_set(self->options.stop); /* it is not set yet if the listener failed */
    if (self->interrupts < 2)
        gyre_scope_set_deadline(&self->scope, gyre_after(self->options.grace));
    gyre_buffer *queued = NULL;
    for (int err = 0; !err;) {
        if (self->listener && empty_kernel_queue(self, &queued)) close_listener(self);
        while (queued && has_room(self))
            gyre__connection_begin(self, shift(&queued));
        bool more_to_come = queued || self->listener;
        if (!more_to_come && !self->connections) break;
        err = self->connections ? thin_out(self, more_to_come ? self->connections : 1)
                                : gyre_sleep(SHORTAGE_PAUSE);
    }
    while (queued)
        gyre_close_now(shift(&queued));
}

static int run(struct server *self) {
    gyre__listener_limit_unsent(self->listener, UNSENT_LIMIT);
    gyre_scope_begin(&self->scope, GYRE_NEVER);
    gyre_scope_collect(&self->scope, task_failed, self);
    int err = accept_until_stopped(self);
    if (err != -ECANCELED) stop_gracefully(self);
    close_listener(self);
    gyre_scope_cancel(&self->scope);
    gyre__slots_sweep(self, -GYRE_SEC(1), -GYRE_SEC(1), gyre__connection_drop);
    return gyre_scope_end(&self->scope) ?: err;
}

int gyre_serve(gyre_listener *listener, gyre_connection_fn handler, void *arg,
               const gyre_serve_options *options) {
    struct server self = {
        .handler = handler, .arg = arg, .listener = listener, .next_sweep = GYRE_NEVER};
    if (options) self.options = *options;
    gyre_event own_stop = {0};
    gyre_signal *terminate = NULL, *interrupt = NULL;
    int err = handler ? settle(&self.options, &own_stop) : -EINVAL;
    if (!err && self.options.stop_on_signals)
        err = gyre_signal_start(&terminate, SIGTERM, signal_came, &self)
                  ?: gyre_signal_start(&interrupt, SIGINT, signal_came, &self);
    if (!err) err = run(&self);
    if (terminate) gyre_signal_stop(terminate);
    if (interrupt) gyre_signal_stop(interrupt);
    close_listener(&self);
    gyre__slots_free(&self);
    return err;
}
