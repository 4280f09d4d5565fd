/* A codec as a stream. It decodes only as far as its reader asks, so memory stays flat. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/decode_codec.h"
#include "http/decode_whole.h"

enum {
    DEFAULT_SIZE = 100 * 1000 * 1000,
    DEFAULT_RATIO = 500,
    OUTPUT_SIZE = 64 << 10,
    LEAST_ROOM = 4 << 10,
    BYTES_PER_TURN = 1 << 20, /* a few milliseconds of work */
};

/* For a small input of known size to arrive whole, before its start is decoded without the rest. */
#define GATHERING_LIMIT GYRE_MSEC(100)

struct decoder {
    gyre_stream base;
    gyre_stream *source;
    struct codec codec;
    gyre_buffer *output; /* NULL while empty */
    gyre_decode_limits limits;
    uint64_t taken, made;
    const uint64_t
        *received;       /* `taken` of the first decoder in a chain, or ratios would multiply */
    uint64_t turn_start; /* taken + made when the loop last had a turn */
    int error;
    bool backlog; /* the codec may have output that needs no more input */
    bool ended;
};

static int make_room(struct decoder *self) {
    if (self->output && self->output->capacity - self->output->end >= LEAST_ROOM) return 0;
    gyre_slice held = gyre_buffer_bytes(self->output);
    gyre_buffer *larger = gyre_buffer_new(max_size(OUTPUT_SIZE, held.size * 2));
    if (!larger) return -ENOMEM;
    slice_copy(larger->data, held);
    larger->end = held.size;
    gyre_buffer_free(self->output);
    self->output = larger;
    return 0;
}

static bool is_bomb(const struct decoder *self) {
    return self->made > self->limits.size && self->made / self->limits.ratio > *self->received;
}

static bool decode_whole(struct decoder *self, gyre_slice *input) {
    if (self->codec.place != CODEC_AT_START || self->output ||
        self->limits.size < WHOLE_OUTPUT_MAX ||
        !(self->output = gyre__decode_whole(self->codec.coding, input)))
        return false;
    self->codec.place = CODEC_BETWEEN;
    return true;
}

static int decode(struct decoder *self, gyre_slice input) {
    size_t offered = input.size, held = gyre_buffer_bytes(self->output).size;
    if (!decode_whole(self, &input)) {
        int err = make_room(self);
        if (err) return err;
        self->error = gyre__codec_run(&self->codec, &input, self->output);
        self->backlog = self->output->end == self->output->capacity;
    }
    self->taken += offered - input.size;
    self->made += gyre_buffer_bytes(self->output).size - held;
    if (!self->error && is_bomb(self)) self->error = -GYRE_EHTTP_BOMB;
    gyre_consume(self->source, offered - input.size);
    gyre_buffer_consume(&self->output, 0);
    return 0;
}

/* Never parks. An error of the source is left for the next wait to find. */
static int decode_arrived(struct decoder *self) {
    const char *data;
    ssize_t count = self->source->ops->fill(self->source, 0, &data);
    if (count > 0) return decode(self, (gyre_slice){data, (size_t)count});
    return self->backlog ? decode(self, SLICE("")) : 0;
}

/* Unlike a yield, a sleep lets the loop poll and fire its timers. */
static int give_loop_a_turn(struct decoder *self) {
    self->turn_start = self->taken + self->made;
    return gyre_sleep(0);
}

/* Whatever stops this, the wait that follows meets too. */
static void gather(struct decoder *self) {
    size_t size = (size_t)self->limits.input_size;
    self->limits.input_size = 0;
    gyre_scope patience;
    gyre_scope_begin(&patience, gyre_after(GATHERING_LIMIT));
    gyre_peek(self->source, size, &(const char *){NULL});
    gyre_scope_end(&patience);
}

/* Only the source's end ends the stream, so that its errors show and its connection is reused. */
static int advance(struct decoder *self) {
    if (self->taken + self->made - self->turn_start >= BYTES_PER_TURN)
        return give_loop_a_turn(self);
    if (self->backlog) return decode_arrived(self);
    const char *data;
    self->source->inactivity_limit = self->base.inactivity_limit;
    if (self->limits.input_size && !self->taken) gather(self);
    if (self->base.closed) return -EBADF;
    ssize_t count = gyre_peek(self->source, 1, &data);
    if (count < 0) return (int)count;
    if (count > 0) return decode(self, (gyre_slice){data, (size_t)count});
    self->ended = true;
    if (!codec_may_end(&self->codec) || (self->limits.needs_input && !self->taken))
        self->error = -GYRE_EHTTP_TRUNCATED;
    return 0;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct decoder *self = (struct decoder *)stream;
    if (stream->closed) return -EBADF;
    int err = min || self->output || self->ended || self->error ? 0 : decode_arrived(self);
    while (!err && !self->ended && !self->error && gyre_buffer_bytes(self->output).size < min) {
        err = advance(self);
        if (stream->closed) return -EBADF;
    }
    if (err) return err;
    gyre_slice held = gyre_buffer_bytes(self->output);
    if (self->error && held.size < max_size(min, 1)) return self->error;
    *data = held.data;
    return (ssize_t)held.size;
}

static void consume(gyre_stream *stream, size_t size) {
    gyre_buffer_consume(&((struct decoder *)stream)->output, size);
}

static int close_source(gyre_stream *stream) {
    return gyre_close(((struct decoder *)stream)->source);
}

static void destroy(gyre_stream *stream) {
    struct decoder *self = (struct decoder *)stream;
    gyre__codec_free(&self->codec);
    gyre_buffer_free(self->output);
    gyre_free(self);
}

int gyre_decode(gyre_stream **stream, gyre_stream *source, gyre_coding coding,
                const gyre_decode_limits *limits) {
    static const gyre_stream_ops ops = {
        .fill = fill, .consume = consume, .close = close_source, .destroy = destroy};
    struct decoder *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) {
        gyre_close_now(source);
        return -ENOMEM;
    }
    self->base = (gyre_stream){.ops = &ops, .inactivity_limit = source->inactivity_limit};
    self->source = source;
    self->received = source->ops == &ops ? ((struct decoder *)source)->received : &self->taken;
    self->codec.coding = coding;
    self->limits.size = limits && limits->size ? limits->size : DEFAULT_SIZE;
    self->limits.ratio = limits && limits->ratio ? limits->ratio : DEFAULT_RATIO;
    self->limits.needs_input = limits && limits->needs_input;
    if (limits && limits->input_size <= WHOLE_INPUT_MAX && may_decode_whole(coding))
        self->limits.input_size = limits->input_size;
    *stream = &self->base;
    return 0;
}

bool gyre_coding_parse(gyre_coding *coding, gyre_slice name) {
    static const struct {
        const char *name;
        gyre_coding coding;
    } known[] = {
        {"gzip", GYRE_CODING_GZIP}, {"x-gzip", GYRE_CODING_GZIP}, {"deflate", GYRE_CODING_DEFLATE},
        {"br", GYRE_CODING_BROTLI}, {"zstd", GYRE_CODING_ZSTD},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!slice_equal_any_case(name, slice_of(known[i].name))) continue;
        *coding = known[i].coding;
        return true;
    }
    return false;
}
