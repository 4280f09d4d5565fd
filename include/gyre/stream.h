/* Byte streams for tasks. A stream has one reader and one writer at a time; a second gets -EBUSY.
 *
 * Every read, write, flush and shutdown is a cancel point. A read that fails has consumed nothing.
 * A task parked on a stream that gets closed wakes with -EBADF, and must not touch it again. A task
 * that is parked elsewhere cannot know, so cancel it instead. */
#ifndef GYRE_STREAM_H
#define GYRE_STREAM_H

#include <gyre/loop.h>
#include <sys/uio.h>

GYRE_BEGIN_DECLS

typedef struct gyre_stream gyre_stream;

/* Reads what has arrived, at least one byte. Returns the count, or 0 at the end of the stream. */
ssize_t gyre_read(gyre_stream *stream, void *data, size_t size);

/* Reads all of `size` bytes. Returns 0, or -GYRE_EEOF if the stream ends first. */
int gyre_read_exactly(gyre_stream *stream, void *data, size_t size);

/* Reads through the next '\n', or to the end of the stream, and adds a NUL, as fgets does.
 * Returns the length, 0 at the end of the stream, or -EMSGSIZE if the line does not fit. */
ssize_t gyre_read_line(gyre_stream *stream, char *line, size_t size);

/* Reads to the end of the stream, into memory to be freed with gyre_free, and adds a NUL.
 * Returns the length, or -EMSGSIZE if there are more than `max` bytes. */
ssize_t gyre_read_all(gyre_stream *stream, char **data, size_t max);

/* Shows the unread bytes in place, once there are at least `min`; fewer means that the stream has
 * ended. Returns their count. They stay valid until the stream is next read, consumed or closed. */
ssize_t gyre_peek(gyre_stream *stream, size_t min, const char **data);

/* Drops the first `size` of the bytes that gyre_peek showed. */
void gyre_consume(gyre_stream *stream, size_t size);

/* Accepts all of the bytes, parking while the peer is behind. Small writes gather, and leave
 * together when the loop's turn ends; an error in sending them comes out of a later write, flush
 * or close. A write cut part-way breaks the stream: later ones return -GYRE_EBROKEN. */
int gyre_write(gyre_stream *stream, const void *data, size_t size);
int gyre_writev(gyre_stream *stream, const struct iovec *parts, size_t count);
int gyre_printf(gyre_stream *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Writes all that `from` gives to `to`, to the end of the stream, without a buffer of its own.
 * Returns the count, or either side's error; what `to` did not accept is still unread. */
ssize_t gyre_copy(gyre_stream *from, gyre_stream *to);

/* Writes `size` bytes of a file: by sendfile(2) to a non-blocking socket, and else through
 * gyre_file_read. Returns as gyre_write does, or -GYRE_EEOF if the file is too short. */
int gyre_write_file(gyre_stream *stream, int fd, off_t offset, uint64_t size);

/* Parks until all that was written is with the kernel. */
int gyre_flush(gyre_stream *stream);

/* Flushes, then tells the peer that no more will come. Reading goes on. */
int gyre_shutdown(gyre_stream *stream);

/* Flushes and frees the stream; it is freed whatever the result. In a cancelled scope, unsent bytes
 * are dropped, a connection is reset, and the result is -ECANCELED. From a callback it returns at
 * once, and the flush goes on behind. The descriptor may close only in the loop's next turn.
 * Closing with input unread can reset the peer and lose the output, so shut down and drain first.
 * Takes NULL. */
int gyre_close(gyre_stream *stream);

/* Closes as in a cancelled scope: it does not wait to send what is unsent. */
void gyre_close_now(gyre_stream *stream);

/* A read, write or flush that sees no progress for `duration` returns -ETIMEDOUT. 0 is no limit.
 * A write's stall is noticed up to a quarter late. */
void gyre_stream_set_inactivity_limit(gyre_stream *stream, int64_t duration);

enum {
    GYRE_UNREFERENCED = 1, /* waiting does not keep the loop running */
    GYRE_MORE_INPUT = 2,   /* input that the stream holds already does not count */
};

/* Calls `fn` once, when a read would not park, so that it can start a task to do the reading. It
 * waits with no stack and no buffer, and counts as the stream's reader. Closing the stream, or a
 * NULL `fn`, withdraws it. Returns 0, -EBUSY, -ENOMEM, or -ENOTSUP for a kind of stream that
 * cannot. */
int gyre_when_readable(gyre_stream *stream, gyre_callback fn, void *arg, unsigned flags);

/* To make a stream of your own, put a gyre_stream first in your struct, zeroed but for `ops`.
 * The calls above see to cancel points, to -EBUSY, and to keeping it alive under a parked task. */
typedef struct gyre_stream_ops {
    /* As gyre_peek. With `min` 0 it never parks. */
    ssize_t (*fill)(gyre_stream *stream, size_t min, const char **data);
    void (*consume)(gyre_stream *stream, size_t size);
    /* These three are NULL in a stream that is only read. */
    int (*writev)(gyre_stream *stream, const struct iovec *parts, size_t count);
    int (*flush)(gyre_stream *stream);
    int (*shutdown)(gyre_stream *stream);
    /* As gyre_when_readable; NULL if unsupported. */
    int (*when_readable)(gyre_stream *stream, gyre_callback fn, void *arg, unsigned flags);
    /* As gyre_close, waking parked tasks, but frees nothing. */
    int (*close)(gyre_stream *stream);
    /* Follows close, once no task is inside a call. */
    void (*destroy)(gyre_stream *stream);
    /* The connection that this stream wraps; NULL if it is not that kind. */
    gyre_stream *(*wire)(gyre_stream *stream);
    /* The last three spare a copy, and may be NULL. This reads from `min` to `max` bytes, where
     * `max` is 64 KiB or more. Returns the count; 0, with nothing consumed, if the stream ends
     * first. */
    ssize_t (*read)(gyre_stream *stream, void *data, size_t min, size_t max);
    /* Consumes all that `fill` has shown, 64 KiB or more, and returns it as gyre_read_all does; or
     * returns NULL without memory, having consumed nothing. */
    char *(*take_all)(gyre_stream *stream);
    /* As gyre_write_file, of at least one byte. */
    int (*write_file)(gyre_stream *stream, int fd, off_t offset, uint64_t size);
} gyre_stream_ops;

struct gyre_stream {
    const gyre_stream_ops *ops;
    int64_t inactivity_limit;
    bool closed; /* gyre_close has been called; the rest is private */
    uint8_t users;
};

GYRE_END_DECLS

#endif
