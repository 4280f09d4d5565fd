#include "http/decode_whole.h"

#include <endian.h>
#include <gyre/loop.h>
#include <gyre/memory.h>
#include <libdeflate.h>
#include <zstd.h>

#include "base/slice.h"
#include "http/decode_codec.h"

enum {
    LEAST_SIZE = 18, /* a gzip member's header and trailer */
    GZIP_HAS_HEADER_CRC = 0x02,
    ZSTD_HAS_NO_WINDOW = 0x20,
    ZSTD_WIDEST_WINDOW = (MAX_ZSTD_WINDOW_LOG - 10) << 3,
};

/* Nothing parks while it is in use, so a loop needs only one. */
struct workshop {
    struct libdeflate_decompressor *gzip;
    ZSTD_DCtx *zstd;
    char output[WHOLE_OUTPUT_MAX];
};

static void close_workshop(void *arg) {
    struct workshop *self = arg;
    libdeflate_free_decompressor(self->gzip);
    ZSTD_freeDCtx(self->zstd);
    gyre_free(self);
}

static struct workshop *workshop(void) {
    static const char key;
    struct workshop *self = gyre_loop_attached(&key);
    if (self || !(self = gyre_alloc(sizeof *self))) return self;
    self->gzip = NULL;
    self->zstd = NULL;
    if (gyre_loop_attach(&key, self, close_workshop) == 0) return self;
    gyre_free(self);
    return NULL;
}

static uint32_t number_at(const char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

/* A member ends with its size, which the bytes of one that is cut short seldom look like.
 * libdeflate would not check a header's CRC. */
static gyre_buffer *decode_gzip(struct workshop *self, gyre_slice *input) {
    size_t size = number_at(slice_end(*input) - 4), used;
    if (size > WHOLE_OUTPUT_MAX || input->data[3] & GZIP_HAS_HEADER_CRC ||
        (!self->gzip && !(self->gzip = libdeflate_alloc_decompressor())))
        return NULL;
    gyre_buffer *output = gyre_buffer_new(size);
    if (!output || libdeflate_gzip_decompress_ex(self->gzip, input->data, input->size, output->data,
                                                 size, &used, &output->end) != LIBDEFLATE_SUCCESS) {
        gyre_buffer_free(output);
        return NULL;
    }
    *input = slice_skip(*input, used);
    return output;
}

/* Any frame that streaming would refuse is left to it. */
static gyre_buffer *decode_zstd(struct workshop *self, gyre_slice *input) {
    const uint8_t *header = (const uint8_t *)input->data;
    if (number_at(input->data) != ZSTD_MAGICNUMBER ||
        (!(header[4] & ZSTD_HAS_NO_WINDOW) && header[5] > ZSTD_WIDEST_WINDOW))
        return NULL;
    size_t used = ZSTD_findFrameCompressedSize(input->data, input->size);
    if (ZSTD_isError(used) || (!self->zstd && !(self->zstd = ZSTD_createDCtx()))) return NULL;
    size_t size =
        ZSTD_decompressDCtx(self->zstd, self->output, sizeof self->output, input->data, used);
    gyre_buffer *output = NULL;
    if (ZSTD_isError(size) || gyre_buffer_append(&output, self->output, size) || !output)
        return NULL;
    *input = slice_skip(*input, used);
    return output;
}

gyre_buffer *gyre__decode_whole(gyre_coding coding, gyre_slice *input) {
    bool suits = may_decode_whole(coding) && input->size >= LEAST_SIZE && gyre_loop_current();
    struct workshop *self = suits ? workshop() : NULL;
    if (!self) return NULL;
    return coding == GYRE_CODING_GZIP ? decode_gzip(self, input) : decode_zstd(self, input);
}
