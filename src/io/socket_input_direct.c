/* A socket stream's large reads, which go straight to the caller's memory. */
#include "base/slice.h"
#include "base/waiting.h"
#include "io/endpoint.h"
#include "io/socket_stream.h"
#include "io/stream_defaults.h"

static void give_up(void *op) {
    gyre_op_cancel(op);
}

static ssize_t receive(struct socket_stream *self, void *data, size_t size) {
    gyre_wait wait;
    gyre_timer timer = {0};
    gyre_wait_init(&wait);
    int err = gyre_socket_recv(self->socket, &self->receive, data, size, wake_with_result, &wait);
    if (err) return err;
    limit_silence(self, &timer, give_up, &self->receive);
    self->reads_directly = true;
    int result = gyre_park(&wait, cancel_op, &self->receive);
    self->reads_directly = false;
    gyre_timer_stop(&timer);
    if (self->base.closed) return -EBADF;
    if (result == -ECANCELED) return gyre_cancelled() ? result : -ETIMEDOUT;
    gyre__stream_note_receive(self, result);
    return self->read_error ?: result;
}

/* If too little comes, that goes back to the stream. */
static ssize_t receive_between(struct socket_stream *self, char *data, size_t min, size_t max) {
    gyre_slice held = gyre_buffer_bytes(self->input);
    slice_copy(data, held);
    size_t filled = held.size;
    ssize_t count = 0;
    for (; filled < min; filled += (size_t)count)
        if ((count = refuse_if_cancelled() ?: receive(self, data + filled, max - filled)) <= 0)
            break;
    if (self->base.closed) return -EBADF;
    if (filled >= min) {
        gyre_buffer_consume(&self->input, held.size);
        return (ssize_t)filled;
    }
    if (gyre_buffer_append(&self->input, data + held.size, filled - held.size) != 0)
        return self->read_error = -ENOMEM;
    return count;
}

static bool must_receive(const struct socket_stream *self, size_t wanted) {
    return gyre_buffer_bytes(self->input).size < wanted && !self->receiving &&
           !self->receive.received && !self->reader && !self->at_end && !self->read_error;
}

ssize_t gyre__stream_read(gyre_stream *stream, void *data, size_t min, size_t max) {
    struct socket_stream *self = (struct socket_stream *)stream;
    return must_receive(self, min) ? receive_between(self, data, min, max)
                                   : read_by_copy(stream, data, min, max);
}
