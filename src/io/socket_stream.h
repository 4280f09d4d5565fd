/* A stream over a socket. Its operations use the stream's memory, not a task's, so that a cancelled
 * read loses nothing and need not wait for the kernel. */
#ifndef GYRE_IO_SOCKET_STREAM_H
#define GYRE_IO_SOCKET_STREAM_H

#include <gyre/net.h>
#include <gyre/park.h>

struct socket_stream {
    gyre_stream base;
    gyre_socket *socket; /* NULL once closed */
    gyre_buffer *input;
    gyre_buffer *arrival;  /* where `receive` puts its bytes */
    struct output *output; /* only while something is unsent */
    gyre_callback reader;  /* runs when `receive` completes */
    void *reader_arg;
    int16_t read_error, write_error; /* both final */
    bool at_end, shut_down;
    bool receiving;  /* `receive` is in use */
    bool announcing; /* a call is queued to tell the reader of input that was here already */
    bool reader_is_task;
    bool reader_holds_loop;
    bool orphaned; /* destroyed by its user; freed when its operations have ended */
    gyre_op receive;
};

/* socket_stream.c */
void gyre__stream_free_if_idle(struct socket_stream *self);

/* socket_output.c */
int gyre__stream_writev(gyre_stream *stream, const struct iovec *parts, size_t count);
int gyre__stream_flush(gyre_stream *stream);
int gyre__stream_shutdown(gyre_stream *stream);

/* Closes the socket once the output has gone, or resets it. */
int gyre__stream_close_output(struct socket_stream *self);

#endif
