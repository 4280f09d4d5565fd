/* A socket stream's life, and its reading side. */
#include "io/socket_stream.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>

#include "base/buffer_pool.h"
#include "base/util.h"
#include "base/waiting.h"

void gyre__stream_free_if_idle(struct socket_stream *self) {
    if (!self->orphaned || self->receiving || self->announcing || self->output) return;
    gyre_buffer_free(self->input);
    gyre_buffer_free(self->receive.received);
    gyre_free(self);
}

static void set_reader(struct socket_stream *self, gyre_callback fn, void *arg, bool holds_loop) {
    self->reader = fn;
    self->reader_arg = arg;
    if (holds_loop != self->reader_holds_loop)
        (holds_loop ? gyre_loop_ref : gyre_loop_unref)(gyre_loop_current());
    self->reader_holds_loop = holds_loop;
}

static void clear_reader(struct socket_stream *self) {
    set_reader(self, NULL, NULL, false);
}

/* The back end fills it in before our callback runs. */
static bool has_arrival(const struct socket_stream *self) {
    return self->receive.received && !self->receiving;
}

static bool has_news(const struct socket_stream *self) {
    return (self->input && !self->reader_wants_more) || has_arrival(self) || self->at_end ||
           self->read_error;
}

static void tell_reader(struct socket_stream *self) {
    gyre_callback reader = self->reader;
    if (!reader) {
        gyre__stream_free_if_idle(self);
        return;
    }
    void *arg = self->reader_arg;
    clear_reader(self);
    reader(arg);
}

/* Only a reader's own call does this, as it may move bytes that the reader was shown. */
static int take_arrival(struct socket_stream *self) {
    gyre_slice bytes = gyre_buffer_bytes(self->receive.received);
    if (!self->input)
        self->input = self->receive.received;
    else if (gyre_buffer_append(&self->input, bytes.data, bytes.size) == 0)
        gyre_buffer_free(self->receive.received);
    else
        return -ENOMEM;
    self->receive.received = NULL;
    return 0;
}

void gyre__stream_note_receive(struct socket_stream *self, ssize_t result) {
    if (result == 0 && self->write_error == -ECONNRESET) result = -ECONNRESET; /* told only once */
    if (result < 0) self->read_error = (int16_t)result;
    self->at_end = result == 0;
}

static int start_receiving(struct socket_stream *self);

static void received(void *arg, ssize_t result) {
    struct socket_stream *self = arg;
    self->receiving = false;
    if (result == -ECANCELED) { /* its reader left; another may have come since */
        bool wanted = self->reader && (self->reader_is_task || !has_news(self));
        if (!self->reader) gyre__stream_free_if_idle(self);
        if (!wanted || start_receiving(self) == 0) return;
    }
    gyre__stream_note_receive(self, result);
    tell_reader(self);
}

/* The reader keeps the loop running, not the operation, which can outlast it. */
static int start_receiving(struct socket_stream *self) {
    if (self->receiving) return 0;
    int err = gyre_socket_recv_buffer(self->socket, &self->receive, &self->receive.received,
                                      received, self);
    if (err) return err;
    gyre_op_unref(&self->receive);
    self->receiving = true;
    return 0;
}

static int park_for_input(struct socket_stream *self) {
    int err = start_receiving(self);
    if (err) return err;
    gyre_wait wait;
    gyre_timer timer = {0};
    gyre_wait_init(&wait);
    limit_silence(self, &timer, wake_timed_out, &wait);
    set_reader(self, wake_up, &wait, true);
    self->reader_is_task = true;
    err = gyre_park(&wait, NULL, NULL);
    self->reader_is_task = false;
    if (self->reader) clear_reader(self);
    gyre_timer_stop(&timer);
    /* Or it would take input that a child or the shell, sharing the descriptor, should get. */
    if (unlikely(err) && self->receiving) gyre_op_cancel(&self->receive);
    return self->base.closed ? -EBADF : err;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct socket_stream *self = (struct socket_stream *)stream;
    if (unlikely(self->reader) && min) return -EBUSY;
    for (int err = 0;; err = park_for_input(self)) {
        if (has_arrival(self) && take_arrival(self) && !err && min) return -ENOMEM;
        gyre_slice unread = gyre_buffer_bytes(self->input);
        /* Bytes that came in the same turn as the limit were not silence. */
        bool enough = unread.size >= min || self->at_end;
        if (err && !(err == -ETIMEDOUT && enough)) return err;
        if (enough) {
            *data = unread.data;
            return (ssize_t)unread.size;
        }
        if (self->read_error) return self->read_error;
    }
}

static void consume(gyre_stream *stream, size_t size) {
    gyre_buffer_consume(&((struct socket_stream *)stream)->input, size);
}

static char *take_all(gyre_stream *stream) {
    struct socket_stream *self = (struct socket_stream *)stream;
    gyre_buffer *input = self->input;
    self->input = NULL;
    return gyre__buffer_into_text(input);
}

/* The callback may have been withdrawn since, and the news read, and another reader have come. */
static void announce(void *arg) {
    struct socket_stream *self = arg;
    self->announcing = false;
    if (self->reader && (self->reader_is_task || !has_news(self))) return;
    tell_reader(self);
}

static int when_readable(gyre_stream *stream, gyre_callback fn, void *arg, unsigned flags) {
    struct socket_stream *self = (struct socket_stream *)stream;
    if (!fn) {
        clear_reader(self);
        return 0;
    }
    if (self->reader) return -EBUSY;
    self->reader_wants_more = flags & GYRE_MORE_INPUT;
    if (!has_news(self)) {
        int err = start_receiving(self);
        if (err) return err;
    } else if (!self->announcing) {
        int err = gyre_defer(announce, self);
        if (err) return err;
        self->announcing = true;
    }
    set_reader(self, fn, arg, !(flags & GYRE_UNREFERENCED));
    return 0;
}

static int close_stream(gyre_stream *stream) {
    struct socket_stream *self = (struct socket_stream *)stream;
    if (self->reader && self->reader_is_task) gyre_wake(self->reader_arg, -EBADF);
    if (self->reads_directly) gyre_op_cancel(&self->receive);
    clear_reader(self);
    return gyre__stream_close_output(self);
}

static void destroy(gyre_stream *stream) {
    struct socket_stream *self = (struct socket_stream *)stream;
    self->orphaned = true;
    gyre__stream_free_if_idle(self);
}

static const gyre_stream_ops socket_stream_ops = {
    .fill = fill,
    .consume = consume,
    .writev = gyre__stream_writev,
    .flush = gyre__stream_flush,
    .shutdown = gyre__stream_shutdown,
    .when_readable = when_readable,
    .close = close_stream,
    .destroy = destroy,
    .read = gyre__stream_read,
    .take_all = take_all,
    .write_file = gyre__stream_write_file,
};

int gyre_stream_from_socket(gyre_stream **stream, gyre_socket *socket) {
    struct socket_stream *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) {
        gyre_socket_close(socket);
        return -ENOMEM;
    }
    self->base.ops = &socket_stream_ops;
    self->socket = socket;
    *stream = &self->base;
    return 0;
}

gyre_socket *gyre_stream_socket(gyre_stream *stream) {
    while (stream && stream->ops->wire)
        stream = stream->ops->wire(stream);
    return stream && stream->ops == &socket_stream_ops ? ((struct socket_stream *)stream)->socket
                                                       : NULL;
}

int gyre_stream_peer_address(gyre_stream *stream, gyre_address *address) {
    gyre_socket *socket = gyre_stream_socket(stream);
    if (!socket) return -ENOTSOCK;
    int err = gyre_socket_peer_address(socket, address);
    if (err != -ENOTCONN) return err;
    /* This option still answers after a reset, but only when asked for the address's own size. */
    return gyre_socket_local_address(socket, address)
               ?: gyre_socket_get_option(socket, SOL_SOCKET, SO_PEERNAME, &address->any,
                                         &address->size);
}
