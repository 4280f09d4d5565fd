/* The calls on any stream, in terms of its ops. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/stream.h>
#include <gyre/task.h>
#include <string.h>

#include "base/format.h"
#include "io/stream_defaults.h"
#include "io/stream_users.h"

/* After any result but an error, the stream is still open. */
ssize_t gyre_peek(gyre_stream *stream, size_t min, const char **data) {
    int err = enter(stream, READER);
    if (err < 0) return err;
    ssize_t size = stream->ops->fill(stream, min, data);
    if (unlikely(stream->closed)) size = -EBADF;
    leave(stream, READER);
    return size;
}

void gyre_consume(gyre_stream *stream, size_t size) {
    if (size) stream->ops->consume(stream, size);
}

static ssize_t read_between(gyre_stream *stream, void *data, size_t min, size_t max) {
    int err = enter(stream, READER);
    if (err < 0) return err;
    ssize_t count = max >= LARGE_READ && stream->ops->read
                        ? stream->ops->read(stream, data, min, max)
                        : read_by_copy(stream, data, min, max);
    if (unlikely(stream->closed)) count = -EBADF;
    leave(stream, READER);
    return count;
}

ssize_t gyre_read(gyre_stream *stream, void *data, size_t size) {
    return size ? read_between(stream, data, 1, size) : -EINVAL; /* 0 would look like the end */
}

int gyre_read_exactly(gyre_stream *stream, void *data, size_t size) {
    ssize_t count = read_between(stream, data, size, size);
    return count < 0 ? (int)count : (size_t)count < size ? -GYRE_EEOF : 0;
}

ssize_t gyre_read_line(gyre_stream *stream, char *line, size_t size) {
    if (size < 2) return -EINVAL;
    for (size_t searched = 0;;) {
        const char *unread;
        ssize_t count = gyre_peek(stream, searched + 1, &unread);
        if (count < 0) return count;
        size_t window = min_size((size_t)count, size - 1);
        const char *end =
            window > searched ? memchr(unread + searched, '\n', window - searched) : NULL;
        if (end || (size_t)count <= searched) {
            size_t length = end ? (size_t)(end + 1 - unread) : (size_t)count;
            line[length] = '\0';
            return copy_out(stream, line, unread, length);
        }
        if ((size_t)count >= size) return -EMSGSIZE;
        searched = (size_t)count;
    }
}

/* Takes all that is unread. A copy of much would double the memory, and fault all of it in. */
static char *take_as_text(gyre_stream *stream, const char *unread, size_t size) {
    if (size >= LARGE_READ && stream->ops->take_all) return stream->ops->take_all(stream);
    char *text = gyre_alloc(size + 1);
    if (!text) return NULL;
    text[size] = '\0';
    copy_out(stream, text, unread, size);
    return text;
}

ssize_t gyre_read_all(gyre_stream *stream, char **data, size_t max) {
    for (size_t known = 0;;) {
        const char *unread;
        ssize_t count = gyre_peek(stream, known + 1, &unread);
        if (count < 0) return count;
        if ((size_t)count > max) return -EMSGSIZE;
        if ((size_t)count > known) {
            known = (size_t)count;
            continue;
        }
        char *text = take_as_text(stream, unread, known);
        if (!text) return -ENOMEM;
        *data = text;
        return count;
    }
}

int gyre_writev(gyre_stream *stream, const struct iovec *parts, size_t count) {
    int err = enter(stream, WRITER);
    if (err) return err;
    err = stream->ops->writev ? stream->ops->writev(stream, parts, count) : -ENOTSUP;
    leave(stream, WRITER);
    return err;
}

int gyre_write(gyre_stream *stream, const void *data, size_t size) {
    return gyre_writev(stream, &(struct iovec){(void *)data, size}, 1);
}

/* It stays the reader throughout, so that a close cannot free the bytes under the write. */
ssize_t gyre_copy(gyre_stream *from, gyre_stream *to) {
    int err = enter(from, READER);
    if (err < 0) return err;
    ssize_t total = 0, count;
    const char *data;
    while ((count = from->ops->fill(from, 1, &data)) > 0 && !from->closed) {
        if ((err = gyre_write(to, data, (size_t)count)) || from->closed) break;
        gyre_consume(from, (size_t)count);
        total += count;
    }
    if (from->closed) err = -EBADF;
    leave(from, READER);
    return err ? err : count < 0 ? count : total;
}

int gyre_printf(gyre_stream *stream, const char *format, ...) {
    char small[512], *text;
    va_list args;
    va_start(args, format);
    int size = format_text(&text, small, sizeof small, format, args);
    va_end(args);
    if (size < 0) return size;
    int err = gyre_write(stream, text, (size_t)size);
    if (text != small) gyre_free(text);
    return err;
}

static int as_writer(gyre_stream *stream, int (*action)(gyre_stream *stream)) {
    int err = enter(stream, WRITER);
    if (err) return err;
    err = action ? action(stream) : -ENOTSUP;
    leave(stream, WRITER);
    return err;
}

int gyre_flush(gyre_stream *stream) {
    return as_writer(stream, stream->ops->flush);
}

int gyre_shutdown(gyre_stream *stream) {
    return as_writer(stream, stream->ops->shutdown);
}

int gyre_close(gyre_stream *stream) {
    if (!stream) return 0;
    if (stream->closed) return -EBADF;
    stream->closed = true;
    stream->users |= CLOSER;
    int err = stream->ops->close(stream);
    leave(stream, CLOSER);
    return err;
}

void gyre_close_now(gyre_stream *stream) {
    if (!gyre_task_id()) {
        gyre_close(stream);
        return;
    }
    gyre_scope cancelled;
    gyre_scope_begin_shielded(&cancelled, GYRE_NEVER);
    gyre_scope_cancel(&cancelled);
    gyre_close(stream);
    gyre_scope_end(&cancelled);
}

void gyre_stream_set_inactivity_limit(gyre_stream *stream, int64_t duration) {
    stream->inactivity_limit = duration > 0 && duration != GYRE_NEVER ? duration : 0;
}

int gyre_when_readable(gyre_stream *stream, gyre_callback fn, void *arg, unsigned flags) {
    if (stream->closed) return -EBADF;
    if (stream->users & READER) return -EBUSY;
    if (!stream->ops->when_readable) return -ENOTSUP;
    return stream->ops->when_readable(stream, fn, arg, flags);
}
