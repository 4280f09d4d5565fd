#include "http/decode_codec.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <limits.h>
#include <zstd_errors.h>

#include "base/foreign_memory.h"
#include "base/slice.h"
#include "base/util.h"

enum {
    GZIP_MAGIC_FIRST = 0x1f,
    GZIP_MAGIC_SECOND = 0x8b,
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
    MAX_GARBAGE = 1 << 20, /* it makes no output, so no limit on size would ever stop it */
};

/* Bare deflate could start so only with a stored block whose padding is not zero. */
static bool starts_zlib_wrapper(uint8_t first) {
    return (first & 0x8f) == Z_DEFLATED;
}

/* A frame of RFC 8878, or a skippable one. libzstd also reads formats from before the standard, to
 * which it does not apply the limit on the window. */
static bool starts_zstd_frame(uint8_t first) {
    return first == (ZSTD_MAGICNUMBER & 0xff) ||
           (first & 0xf0) == (ZSTD_MAGIC_SKIPPABLE_START & 0xff);
}

static bool start_library(struct codec *self, uint8_t first) {
    if (self->coding == GYRE_CODING_BROTLI) {
        self->brotli = BrotliDecoderCreateInstance(foreign_alloc, foreign_free, NULL);
        return self->brotli;
    }
    if (self->coding == GYRE_CODING_ZSTD) {
        if (!(self->zstd = ZSTD_createDCtx())) return false;
        ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, MAX_ZSTD_WINDOW_LOG);
        return true;
    }
    int bits = starts_zlib_wrapper(first) ? MAX_WBITS : -MAX_WBITS;
    if (self->coding == GYRE_CODING_GZIP) bits = GZIP_WINDOW_BITS;
    self->zlib = (z_stream){.zalloc = foreign_alloc_array, .zfree = foreign_free};
    return inflateInit2(&self->zlib, bits) == Z_OK;
}

static int run_zlib(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    z_stream *zlib = &self->zlib;
    zlib->next_in = (const Bytef *)input->data;
    zlib->avail_in = (uInt)min_size(input->size, UINT_MAX);
    zlib->next_out = (Bytef *)output->data + output->end;
    zlib->avail_out = (uInt)min_size(output->capacity - output->end, UINT_MAX);
    int status = inflate(zlib, Z_NO_FLUSH);
    *input = slice_between((const char *)zlib->next_in, slice_end(*input));
    output->end = (size_t)((char *)zlib->next_out - output->data);
    if (status == Z_STREAM_END)
        self->place = self->coding == GYRE_CODING_GZIP ? CODEC_BETWEEN : CODEC_PAST_END;
    else if (status != Z_OK && status != Z_BUF_ERROR)
        return status == Z_MEM_ERROR ? -ENOMEM : -GYRE_EHTTP_CORRUPT;
    return 0;
}

static int run_brotli(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    const uint8_t *from = (const uint8_t *)input->data;
    uint8_t *to = (uint8_t *)output->data + output->end;
    size_t room = output->capacity - output->end;
    BrotliDecoderResult result =
        BrotliDecoderDecompressStream(self->brotli, &input->size, &from, &room, &to, NULL);
    input->data = (const char *)from;
    output->end = output->capacity - room;
    if (result == BROTLI_DECODER_RESULT_SUCCESS) self->place = CODEC_PAST_END;
    if (result != BROTLI_DECODER_RESULT_ERROR) return 0;
    BrotliDecoderErrorCode code = BrotliDecoderGetErrorCode(self->brotli);
    bool no_memory = code <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
                     code >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES;
    return no_memory ? -ENOMEM : -GYRE_EHTTP_CORRUPT;
}

static int run_zstd(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    ZSTD_inBuffer from = {input->data, input->size, 0};
    ZSTD_outBuffer to = {output->data, output->capacity, output->end};
    size_t result = ZSTD_decompressStream(self->zstd, &to, &from);
    *input = slice_skip(*input, from.pos);
    output->end = to.pos;
    if (result == 0) self->place = CODEC_BETWEEN;
    if (!ZSTD_isError(result)) return 0;
    return ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation ? -ENOMEM
                                                                     : -GYRE_EHTTP_CORRUPT;
}

/* Decides what follows a gzip member, a byte at a time. As in browsers, garbage is no error. */
static int seek_member(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    uint8_t wanted = self->place == CODEC_BETWEEN ? GZIP_MAGIC_FIRST : GZIP_MAGIC_SECOND;
    if ((uint8_t)input->data[0] != wanted) {
        self->place = CODEC_PAST_END;
        return 0;
    }
    if (self->place == CODEC_BETWEEN) {
        self->place = CODEC_IN_MAGIC;
        *input = slice_skip(*input, 1);
        return 0;
    }
    if (!self->started && !(self->started = start_library(self, 0))) return -ENOMEM;
    self->place = CODEC_INSIDE;
    inflateReset(&self->zlib);
    return run_zlib(self, &(gyre_slice){&(char){GZIP_MAGIC_FIRST}, 1}, output);
}

static int run_outside(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    uint8_t first = (uint8_t)input->data[0];
    if (self->place == CODEC_PAST_END) {
        self->garbage += input->size;
        *input = slice_skip(*input, input->size);
        return self->garbage > MAX_GARBAGE ? -GYRE_EHTTP_CORRUPT : 0;
    }
    if (self->coding == GYRE_CODING_GZIP && self->place != CODEC_AT_START)
        return seek_member(self, input, output);
    if (self->coding == GYRE_CODING_ZSTD && !starts_zstd_frame(first)) return -GYRE_EHTTP_CORRUPT;
    if (!self->started && !(self->started = start_library(self, first))) return -ENOMEM;
    self->place = CODEC_INSIDE;
    return 0;
}

int gyre__codec_run(struct codec *self, gyre_slice *input, gyre_buffer *output) {
    while (self->place != CODEC_INSIDE) {
        if (!input->size) return 0;
        int err = run_outside(self, input, output);
        if (err) return err;
    }
    if (self->coding == GYRE_CODING_BROTLI) return run_brotli(self, input, output);
    if (self->coding == GYRE_CODING_ZSTD) return run_zstd(self, input, output);
    return run_zlib(self, input, output);
}

void gyre__codec_free(struct codec *self) {
    if (!self->started) return;
    if (self->coding == GYRE_CODING_BROTLI)
        BrotliDecoderDestroyInstance(self->brotli);
    else if (self->coding == GYRE_CODING_ZSTD)
        ZSTD_freeDCtx(self->zstd);
    else
        inflateEnd(&self->zlib);
}
