/* Converts between a document's encoding and UTF-8. iconv is opened only when it is needed. */
#ifndef GYRE_CRAWL_SCAN_CHARSET_H
#define GYRE_CRAWL_SCAN_CHARSET_H

#include <gyre/buffer.h>
#include <iconv.h>

#include "crawl/scan/encodings.h"

struct converter {
    const struct encoding *encoding; /* NULL while closed */
    iconv_t iconv;
    gyre_buffer *output;
};

/* Zeroed, it is ready. */
struct charset {
    struct converter decoder, encoder;
};

/* Each call returns 0, -ENOMEM, or -ENOTSUP if iconv lacks the encoding. Its result lasts until
 * the next such call. */

/* Takes bytes from `*input` and gives their UTF-8, with U+FFFD for invalid ones. Unless it is the
 * `last` input, it leaves a character that is cut short, and the next call goes on from there. */
int gyre__charset_decode(struct charset *self, const struct encoding *encoding, gyre_slice *input,
                         bool last, gyre_slice *utf8);

/* Percent-encodes the non-ASCII in the query of `*url`, as a document in `encoding` has it sent. */
int gyre__charset_encode_query(struct charset *self, const struct encoding *encoding,
                               gyre_slice *url);

void gyre__charset_free(struct charset *self);

#endif
