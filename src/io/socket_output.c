/* A socket stream's writing side. One send is in flight at a time; small writes gather behind it,
 * and large ones wait for it and then go from the caller's memory. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>
#include <linux/tcp.h>
#include <string.h>

#include "base/util.h"
#include "io/socket_stream.h"
#include "io/stream_defaults.h"

enum {
    GATHER_LIMIT = 64 * 1024,
    LARGE_WRITE = 32 * 1024,
    CHECKS_PER_LIMIT = 4,
};

/* How long a flush that nobody waits for may stall, in a stream with no limit of its own. */
#define ORPHAN_INACTIVITY_LIMIT GYRE_SEC(30)

struct output {
    gyre_buffer *home; /* the pooled memory that this lives in */
    struct socket_stream *stream;
    gyre_buffer *gathered;
    gyre_buffer *sending;  /* NULL during a large write, or what goes ahead of a file */
    gyre_waitlist waiters; /* the writer or the closer, until the send in flight ends */
    bool scheduled, in_flight, direct;
    bool close_when_sent;
    gyre_call call;
    gyre_op send;
    gyre_timer stall_timer; /* runs while someone depends on progress */
    uint64_t last_mark;
    unsigned quiet_checks;
};

static struct output *output_of(struct socket_stream *self) {
    if (self->output) return self->output;
    gyre_buffer *home = gyre_buffer_new(sizeof(struct output));
    if (!home) return NULL;
    struct output *output = self->output = (struct output *)home->data;
    output->home = home;
    output->stream = self;
    output->gathered = output->sending = NULL;
    output->waiters = (gyre_waitlist){0};
    output->scheduled = output->in_flight = output->direct = output->close_when_sent = false;
    output->stall_timer = (gyre_timer){0};
    return output;
}

static void close_socket(struct socket_stream *self, bool reset) {
    if (!self->socket) return;
    if (reset)
        gyre_socket_set_option(self->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                               sizeof(struct linger));
    gyre_socket_close(self->socket);
    self->socket = NULL;
}

static void fail(struct socket_stream *self, int error) {
    if (!self->write_error) self->write_error = (int16_t)error;
}

static void sent(void *arg, ssize_t result);

/* Sends what has gathered, or with nothing left, lets go of the output. */
static void proceed(struct output *output) {
    struct socket_stream *self = output->stream;
    if (output->in_flight || output->scheduled) return;
    if (output->gathered && !self->write_error) {
        gyre_slice bytes = gyre_buffer_bytes(output->gathered);
        int err =
            gyre_socket_send(self->socket, &output->send, bytes.data, bytes.size, sent, output);
        if (likely(!err)) {
            output->sending = output->gathered;
            output->gathered = NULL;
            output->in_flight = true;
            return;
        }
        fail(self, err);
    }
    gyre_waitlist_wake_all(&output->waiters, 0);
    gyre_timer_stop(&output->stall_timer);
    if (output->close_when_sent) close_socket(self, self->write_error);
    gyre_buffer_free(output->gathered);
    gyre_buffer_free(output->home);
    self->output = NULL;
    if (unlikely(self->orphaned)) gyre__stream_free_if_idle(self);
}

static void sent(void *arg, ssize_t result) {
    struct output *output = arg;
    int err = result < 0 ? (int)result : 0;
    if (err == -ECANCELED && output->direct) {
        if (output->send.sent || output->sending) fail(output->stream, -GYRE_EBROKEN);
    } else if (err) {
        fail(output->stream, err);
    }
    gyre_waitlist_wake_all(&output->waiters, output->direct ? err : 0);
    gyre_buffer_free(output->sending);
    output->sending = NULL;
    output->in_flight = output->direct = false;
    output->last_mark = UINT64_MAX;
    proceed(output);
}

static void turn_ended(void *arg) {
    struct output *output = arg;
    output->scheduled = false;
    proceed(output);
}

static void check_progress(void *arg);

/* A send moves only when much of the kernel's buffer is free, so TCP is asked what the peer took.
 */
static uint64_t progress_mark(struct output *output) {
    struct tcp_info info = {0};
    socklen_t size = sizeof info;
    if (output->stream->socket)
        gyre_socket_get_option(output->stream->socket, IPPROTO_TCP, TCP_INFO, &info, &size);
    return info.tcpi_bytes_acked + (output->in_flight ? output->send.sent : 0);
}

static void schedule_check(struct output *output) {
    int64_t limit = output->stream->base.inactivity_limit;
    if (!limit && output->close_when_sent) limit = ORPHAN_INACTIVITY_LIMIT;
    if (limit)
        gyre_timer_start(&output->stall_timer, gyre_after(limit / CHECKS_PER_LIMIT + 1),
                         check_progress, output);
}

/* The first check only takes the mark, so a send that ends soon costs no system call. */
static void watch_progress(struct output *output) {
    output->last_mark = UINT64_MAX;
    schedule_check(output);
}

static void check_progress(void *arg) {
    struct output *output = arg;
    uint64_t mark = progress_mark(output);
    output->quiet_checks =
        output->in_flight && mark == output->last_mark ? output->quiet_checks + 1 : 0;
    output->last_mark = mark;
    if (output->quiet_checks < CHECKS_PER_LIMIT) {
        schedule_check(output);
    } else if (output->close_when_sent) {
        fail(output->stream, -ETIMEDOUT);
        close_socket(output->stream, true);
    } else if (output->direct) {
        gyre_op_cancel(&output->send);
    } else {
        gyre_waitlist_wake_all(&output->waiters, -ETIMEDOUT);
    }
}

/* Parks until the send in flight, or about to be, has ended. */
static int await_send(struct socket_stream *self) {
    watch_progress(self->output);
    int err = gyre_waitlist_park(&self->output->waiters, NULL);
    /* In a closed stream the timer now serves the close. */
    if (self->output && !self->base.closed) gyre_timer_stop(&self->output->stall_timer);
    return err;
}

static int writable(const struct socket_stream *self) {
    return self->base.closed ? -EBADF : self->write_error;
}

int gyre__stream_flush(gyre_stream *stream) {
    struct socket_stream *self = (struct socket_stream *)stream;
    int err = 0;
    while (!err && self->output && !writable(self))
        err = await_send(self);
    return stream->closed || !err ? writable(self) : err;
}

static gyre_abort cancel_large_write(void *output) {
    gyre_op_cancel(&((struct output *)output)->send);
    return GYRE_WAKE_LATER;
}

/* Parks until a send from the caller's memory or file is over. `err` is what starting it gave. */
static int await_direct(struct socket_stream *self, int err) {
    struct output *output = self->output;
    if (err) {
        proceed(output);
        return err;
    }
    gyre_wait wait;
    gyre_waiter waiter;
    gyre_wait_init(&wait);
    gyre_waitlist_add(&output->waiters, &waiter, &wait, NULL);
    output->in_flight = output->direct = true;
    watch_progress(output);
    err = gyre_park(&wait, cancel_large_write, output);
    /* The stall timer is the only other thing that cancels the send. */
    if (err == -ECANCELED && !gyre_cancelled()) err = -ETIMEDOUT;
    return err && self->base.closed ? -EBADF : err;
}

static int begin_direct(struct socket_stream *self) {
    return gyre__stream_flush(&self->base) ?: output_of(self) ? 0 : -ENOMEM;
}

static int write_large(struct socket_stream *self, const struct iovec *parts, size_t count) {
    int err = begin_direct(self);
    if (err) return err;
    struct output *output = self->output;
    if (count == 1)
        return await_direct(self, gyre_socket_send(self->socket, &output->send, parts->iov_base,
                                                   parts->iov_len, sent, output));
    struct iovec *scratch = gyre_alloc(count * sizeof *parts);
    if (!scratch) return await_direct(self, -ENOMEM);
    memcpy(scratch, parts, count * sizeof *parts);
    err = await_direct(
        self, gyre_socket_writev(self->socket, &output->send, scratch, count, sent, output));
    gyre_free(scratch);
    return err;
}

int gyre__stream_write_file(gyre_stream *stream, int fd, off_t offset, uint64_t size) {
    struct socket_stream *self = (struct socket_stream *)stream;
    if (!gyre_socket_can_sendfile(self->socket))
        return gyre__write_file_by_copy(stream, fd, offset, size);
    /* What has only just gathered, such as a response's head, goes in the same packet. */
    bool joins = self->output && !self->output->in_flight && !writable(self);
    int err = self->shut_down ? -EPIPE : joins ? 0 : begin_direct(self);
    if (err) return err;
    struct output *output = self->output;
    err = gyre_socket_sendfile(self->socket, &output->send, gyre_buffer_bytes(output->gathered), fd,
                               offset, size, sent, output);
    if (!err) {
        output->sending = output->gathered;
        output->gathered = NULL;
    }
    return await_direct(self, err);
}

static int gather(struct socket_stream *self, const struct iovec *parts, size_t count) {
    struct output *output = output_of(self);
    if (!output) return -ENOMEM;
    if (!output->scheduled && !output->in_flight) {
        output->scheduled = true;
        gyre_schedule_before_poll(&output->call, turn_ended, output);
    }
    size_t appended = 0;
    for (size_t i = 0; i < count; appended += parts[i++].iov_len) {
        if (likely(!gyre_buffer_append(&output->gathered, parts[i].iov_base, parts[i].iov_len)))
            continue;
        if (appended) output->gathered->end -= appended;
        gyre_buffer_consume(&output->gathered, 0);
        return -ENOMEM;
    }
    return 0;
}

int gyre__stream_writev(gyre_stream *stream, const struct iovec *parts, size_t count) {
    struct socket_stream *self = (struct socket_stream *)stream;
    if (unlikely(self->shut_down)) return -EPIPE;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (size >= LARGE_WRITE) return write_large(self, parts, count);
    int err = 0;
    while (!err && !writable(self) && self->output &&
           gyre_buffer_bytes(self->output->gathered).size + size > GATHER_LIMIT)
        err = await_send(self);
    if (stream->closed || !err) err = writable(self);
    return err || !size ? err : gather(self, parts, count);
}

int gyre__stream_shutdown(gyre_stream *stream) {
    struct socket_stream *self = (struct socket_stream *)stream;
    int err = gyre__stream_flush(stream);
    if (err || self->shut_down) return err;
    err = gyre_socket_shutdown(self->socket, SHUT_WR);
    self->shut_down = !err;
    return err;
}

int gyre__stream_close_output(struct socket_stream *self) {
    struct output *output = self->output;
    if (output && output->direct) {
        fail(self, -GYRE_EBROKEN); /* its writer wakes once the kernel has let go */
    } else if (output && !self->write_error) {
        gyre_waitlist_wake_all(&output->waiters, -EBADF);
        if (!gyre_task_id()) {
            output->close_when_sent = true;
            watch_progress(output);
            return 0;
        }
        int err = 0;
        while (!err && self->output)
            err = gyre_cancelled() ? gyre_checkpoint() : await_send(self);
        if (self->output) fail(self, err);
    }
    /* A reset tells the peer that what it got is not all. */
    close_socket(self, self->write_error);
    if (self->write_error == -GYRE_EBROKEN && gyre_cancelled()) return gyre_checkpoint();
    return self->write_error;
}
