/* Byte buffers from the loop's pool. Hold one only while it holds data, and idling is free. */
#ifndef GYRE_BUFFER_H
#define GYRE_BUFFER_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* The contents are data[start] up to data[end]. */
typedef struct gyre_buffer {
    struct gyre_buffer *next; /* for the holder's use */
    char *data;
    size_t start, end, capacity;
} gyre_buffer;

/* Returns an empty buffer with room for at least `size` bytes, or NULL. */
gyre_buffer *gyre_buffer_new(size_t size);

/* Returns a buffer to the pool, or frees it if this thread has no loop. Takes NULL. */
void gyre_buffer_free(gyre_buffer *buffer);

/* Adds bytes to `*buffer`, which may be NULL and may be replaced by a larger one.
 * Returns 0, or -ENOMEM with the contents unchanged. */
int gyre_buffer_append(gyre_buffer **buffer, const void *data, size_t size);

/* Drops the first `size` bytes. A buffer left empty is freed and `*buffer` becomes NULL. */
void gyre_buffer_consume(gyre_buffer **buffer, size_t size);

/* The contents; empty for NULL. */
static inline gyre_slice gyre_buffer_bytes(const gyre_buffer *buffer) {
    gyre_slice bytes = {"", 0};
    if (buffer) {
        bytes.data = buffer->data + buffer->start;
        bytes.size = buffer->end - buffer->start;
    }
    return bytes;
}

GYRE_END_DECLS

#endif
