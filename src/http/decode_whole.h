/* Decoding a small input in one call. libdeflate takes under half of zlib's time, and zstd needs no
 * window; but neither can stop half way. */
#ifndef GYRE_HTTP_DECODE_WHOLE_H
#define GYRE_HTTP_DECODE_WHOLE_H

#include <gyre/buffer.h>
#include <gyre/decode.h>

enum {
    WHOLE_INPUT_MAX = 128 * 1024,
    WHOLE_OUTPUT_MAX = 512 * 1024,
};

static inline bool may_decode_whole(gyre_coding coding) {
    return coding == GYRE_CODING_GZIP || coding == GYRE_CODING_ZSTD;
}

/* Takes a whole gzip member or zstd frame off `*input`, and returns what it decodes to. If that is
 * not possible, for whatever reason, it takes nothing and returns NULL. */
gyre_buffer *gyre__decode_whole(gyre_coding coding, gyre_slice *input);

#endif
