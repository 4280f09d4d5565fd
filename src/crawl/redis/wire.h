/* What the script's struct.pack and struct.unpack speak. A number is little-endian, in a given
 * number of bytes ("I6"), and a text follows its size in three ("I3c0"). */
#ifndef GYRE_CRAWL_REDIS_WIRE_H
#define GYRE_CRAWL_REDIS_WIRE_H

#include <endian.h>
#include <gyre/buffer.h>
#include <gyre/clock.h>

#include "base/slice.h"

enum {
    TEXT_SIZE_WIDTH = 3,
    TEXT_MAX = 0xffffff,
};

/* Zeroed, it is empty. The first error stays, so only the whole needs checking. */
struct writer {
    gyre_buffer *bytes;
    int error;
};

static inline void put_bytes(struct writer *self, const void *data, size_t size) {
    if (!self->error && size) self->error = gyre_buffer_append(&self->bytes, data, size);
}

static inline void put_number(struct writer *self, uint64_t value, size_t width) {
    value = htole64(value);
    put_bytes(self, &value, width);
}

static inline void put_text(struct writer *self, gyre_slice text) {
    put_number(self, text.size, TEXT_SIZE_WIDTH);
    put_bytes(self, text.data, text.size);
}

/* In whole microseconds, and never shorter; but within what Lua's numbers can add to a date. */
static inline void put_duration(struct writer *self, int64_t duration) {
    const int64_t longest = GYRE_SEC(10 * 365 * 24 * 3600);
    duration = duration < 0 ? 0 : duration < longest ? duration : longest;
    put_number(self, (uint64_t)(duration + 999) / 1000, 8);
}

/* Past the end it gives zeros, and is `broken`. */
struct reader {
    gyre_slice rest;
    bool broken;
};

static inline gyre_slice take_bytes(struct reader *self, size_t size) {
    if ((self->broken |= size > self->rest.size)) return SLICE("");
    gyre_slice bytes = {self->rest.data, size};
    self->rest = slice_skip(self->rest, size);
    return bytes;
}

static inline uint64_t take_number(struct reader *self, size_t width) {
    uint64_t value = 0;
    slice_copy((char *)&value, take_bytes(self, width));
    return le64toh(value);
}

static inline gyre_slice take_text(struct reader *self) {
    return take_bytes(self, take_number(self, TEXT_SIZE_WIDTH));
}

/* A duration, or a date by the server's clock. */
static inline int64_t take_time(struct reader *self) {
    uint64_t microseconds = take_number(self, 8);
    self->broken |= microseconds > INT64_MAX / 2000;
    return self->broken ? 0 : GYRE_USEC((int64_t)microseconds);
}

#endif
