/* Content codings, as a stream that reads a stream. */
#ifndef GYRE_DECODE_H
#define GYRE_DECODE_H

#include <gyre/stream.h>

GYRE_BEGIN_DECLS

typedef enum gyre_coding {
    GYRE_CODING_GZIP,
    GYRE_CODING_DEFLATE, /* with or without the zlib wrapper */
    GYRE_CODING_BROTLI,
    GYRE_CODING_ZSTD,
} gyre_coding;

/* Decoding stops with -GYRE_EHTTP_BOMB once the output is past both. Zero means the default. */
typedef struct gyre_decode_limits {
    uint64_t size;    /* 100 MB */
    uint64_t ratio;   /* to the input: 500 */
    bool needs_input; /* none at all counts as cut short, and not as an empty stream */
    /* If it is known. Up to 128 KiB of gzip or zstd then gets 0.1 s to arrive whole, which decodes
     * faster. The HTTP client sets this itself. */
    uint64_t input_size;
} gyre_decode_limits;

/* Finds the coding that a Content-Encoding token names, in any case. */
bool gyre_coding_parse(gyre_coding *coding, gyre_slice name);

/* Makes a stream of what `source` decodes to. It owns `source`, on failure too, and takes over its
 * inactivity limit. Input that stops short ends in -GYRE_EHTTP_TRUNCATED, and input that is damaged
 * in -GYRE_EHTTP_CORRUPT. Up to 1 MiB of garbage may follow
 * any coding but zstd, whose window may be 8 MiB at most. `limits` may be NULL. */
int gyre_decode(gyre_stream **stream, gyre_stream *source, gyre_coding coding,
                const gyre_decode_limits *limits);

GYRE_END_DECLS

#endif
