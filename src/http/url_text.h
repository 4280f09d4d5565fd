/* What each byte means in a URL, and percent-encoding. */
#ifndef GYRE_HTTP_URL_TEXT_H
#define GYRE_HTTP_URL_TEXT_H

#include "base/slice.h"

/* A byte may be in many classes. A part's ESCAPE class leaves out the bytes that end the part. */
enum {
    URL_ESCAPE_IN_USERINFO = 1 << 0,
    URL_ESCAPE_IN_PATH = 1 << 1,
    URL_ESCAPE_IN_QUERY = 1 << 2,
    URL_ESCAPE_IN_FRAGMENT = 1 << 3,
    URL_NOT_IN_DOMAIN = 1 << 4,
    URL_SLASH = 1 << 5, /* either way round */
    URL_QUESTION_MARK = 1 << 6,
    URL_HASH = 1 << 7,
    URL_AT = 1 << 8,
    URL_COLON = 1 << 9,
    URL_PERCENT = 1 << 10,
    URL_UPPER_CASE = 1 << 11,
    URL_NON_ASCII = 1 << 12,
    URL_TAB_OR_NEWLINE = 1 << 13,

    URL_ENDS_PATH = URL_QUESTION_MARK | URL_HASH,
    URL_ENDS_SEGMENT = URL_SLASH | URL_ENDS_PATH,
};

extern const uint16_t gyre__url_classes[256];

static inline unsigned url_classes_of(char c) {
    return gyre__url_classes[(unsigned char)c];
}

/* The union of the classes of every byte. */
static inline unsigned url_classes_in(gyre_slice text) {
    unsigned classes = 0;
    const char *at = text.data, *end = slice_end(text);
    for (; end - at >= 4; at += 4)
        classes |= url_classes_of(at[0]) | url_classes_of(at[1]) | url_classes_of(at[2]) |
                   url_classes_of(at[3]);
    for (; at < end; at++)
        classes |= url_classes_of(*at);
    return classes;
}

/* Takes from `*text` all that stands before the first byte in one of the `stop` classes. */
static inline gyre_slice url_take_until(gyre_slice *text, unsigned stop) {
    gyre_slice run = {text->data, 0};
    while (run.size + 4 <= text->size && !(url_classes_in((gyre_slice){slice_end(run), 4}) & stop))
        run.size += 4;
    while (run.size < text->size && !(url_classes_of(*slice_end(run)) & stop))
        run.size++;
    *text = slice_skip(*text, run.size);
    return run;
}

static inline bool url_starts_with(gyre_slice text, unsigned classes) {
    return text.size && (url_classes_of(text.data[0]) & classes);
}

/* Moves bytes from `*text` to `out`, up to the first in a `stop` class, percent-encoding those in
 * an `escape` class. Returns the end of the output. */
static inline char *url_encode_until(char *out, gyre_slice *text, unsigned escape, unsigned stop) {
    for (;;) {
        out = slice_copy(out, url_take_until(text, escape | stop));
        if (!url_starts_with(*text, escape)) return out;
        unsigned char byte = (unsigned char)text->data[0];
        *out++ = '%';
        *out++ = "0123456789ABCDEF"[byte >> 4];
        *out++ = "0123456789ABCDEF"[byte & 15];
        *text = slice_skip(*text, 1);
    }
}

/* The value of a digit in any base up to 16; 16 for any other byte. */
static inline unsigned url_digit_value(char c) {
    if (c >= '0' && c <= '9') return (unsigned)(c - '0');
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

/* Writes lower-case digits without leading zeros, and returns their end. */
static inline char *url_write_number(char *out, unsigned number, unsigned base) {
    char *end = out + 1;
    for (unsigned rest = number; rest >= base; rest /= base)
        end++;
    for (char *at = end; at > out; number /= base)
        *--at = "0123456789abcdef"[number % base];
    return end;
}

#endif
