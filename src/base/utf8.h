/* UTF-8, through libunistring, which libidn2 brings along anyway. Not for libgyre itself. */
#ifndef GYRE_BASE_UTF8_H
#define GYRE_BASE_UTF8_H

#include <gyre/base.h>
#include <unistr.h>

static inline bool utf8_is_valid(gyre_slice text) {
    return !u8_check((const uint8_t *)text.data, text.size);
}

static inline bool utf8_is_continuation(char byte) {
    return (byte & 0xc0) == 0x80;
}

/* The size of the first character, or 0 if it is invalid, or controls a terminal or the direction
 * of text. `text` is not empty. */
static inline size_t utf8_printable_size(gyre_slice text) {
    if (text.data[0] >= ' ' && text.data[0] <= '~') return 1;
    ucs4_t c;
    int size = u8_mbtoucr(&c, (const uint8_t *)text.data, text.size);
    if (size < 0 || c < 0xa0 || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
        return 0;
    return (size_t)size;
}

#endif
