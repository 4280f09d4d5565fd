/* zlib, brotli and zstd behind one call. */
#ifndef GYRE_HTTP_DECODE_CODEC_H
#define GYRE_HTTP_DECODE_CODEC_H

#define ZLIB_CONST

#include <brotli/decode.h>
#include <gyre/buffer.h>
#include <gyre/decode.h>
#include <zlib.h>
#include <zstd.h>

enum {
    MAX_ZSTD_WINDOW_LOG = 23 /* RFC 9659 */
};

enum codec_place {
    CODEC_AT_START,
    CODEC_INSIDE,
    CODEC_BETWEEN,  /* after a gzip member or a zstd frame */
    CODEC_IN_MAGIC, /* after the first byte of what may be another gzip member */
    CODEC_PAST_END,
};

/* Zeroed but for `coding`, it is ready. A library's state is made when it is first needed. */
struct codec {
    gyre_coding coding;
    enum codec_place place;
    bool started;   /* the library has its state */
    size_t garbage; /* bytes passed over after the end */
    union {
        z_stream zlib;
        BrotliDecoderState *brotli;
        ZSTD_DCtx *zstd;
    };
};

/* Takes bytes from `*input` and adds what they decode to, as far as `output` has room. If that
 * fills it, more may come without further input. Returns 0, -GYRE_EHTTP_CORRUPT or -ENOMEM. */
int gyre__codec_run(struct codec *self, gyre_slice *input, gyre_buffer *output);

void gyre__codec_free(struct codec *self);

static inline bool codec_may_end(const struct codec *self) {
    return self->place != CODEC_INSIDE && self->place != CODEC_IN_MAGIC;
}

#endif
