/* A stream over a socket. But for large ones, its operations use the stream's memory, not a task's,
 * so that a cancelled read loses nothing and need not wait for the kernel. */
#ifndef GYRE_IO_SOCKET_STREAM_H
#define GYRE_IO_SOCKET_STREAM_H

#include <gyre/clock.h>
#include <gyre/net.h>
#include <gyre/park.h>
#include <gyre/timer.h>

struct socket_stream {
    gyre_stream base;
    gyre_socket *socket; /* NULL once closed */
    gyre_buffer *input;
    struct output *output; /* only while something is unsent */
    gyre_callback reader;  /* runs when `receive` completes */
    void *reader_arg;
    int16_t read_error, write_error; /* both final */
    bool receiving;                  /* `receive` is in use */
    bool reader_holds_loop;
    bool reader_is_task;
    bool reader_wants_more : 1; /* than `input` holds */
    bool announcing : 1; /* a call is queued to tell the reader of input that was here already */
    bool reads_directly : 1; /* `receive` is in use, with the reader's memory */
    bool at_end : 1, shut_down : 1;
    bool orphaned : 1; /* destroyed by its user; freed when its operations have ended */
    gyre_op receive;   /* its `received` holds an arrival until the reader moves it to `input` */
};

_Static_assert(sizeof(struct socket_stream) <= 152, "every idle connection pays for this");

/* Has `fn` called if a read that begins now outlasts the stream's limit. */
static inline void limit_silence(const struct socket_stream *self, gyre_timer *timer,
                                 gyre_callback fn, void *arg) {
    if (self->base.inactivity_limit)
        gyre_timer_start(timer, gyre_after(self->base.inactivity_limit), fn, arg);
}

/* socket_stream.c */
void gyre__stream_free_if_idle(struct socket_stream *self);
void gyre__stream_note_receive(struct socket_stream *self, ssize_t result);

/* socket_input_direct.c */
ssize_t gyre__stream_read(gyre_stream *stream, void *data, size_t min, size_t max);

/* socket_output.c */
int gyre__stream_writev(gyre_stream *stream, const struct iovec *parts, size_t count);
int gyre__stream_write_file(gyre_stream *stream, int fd, off_t offset, uint64_t size);
int gyre__stream_flush(gyre_stream *stream);
int gyre__stream_shutdown(gyre_stream *stream);

/* Closes the socket once the output has gone, or resets it. */
int gyre__stream_close_output(struct socket_stream *self);

#endif
