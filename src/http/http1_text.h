/* HTTP's classes of bytes, and its lines. */
#ifndef GYRE_HTTP_HTTP1_TEXT_H
#define GYRE_HTTP_HTTP1_TEXT_H

#include "base/slice.h"

enum {
    HTTP_TOKEN = 1 << 0,
    HTTP_VALUE = 1 << 1,
    HTTP_TARGET = 1 << 2,
    HTTP_HOST = 1 << 3,
    HTTP_DIGIT = 1 << 4,
    HTTP_BLANK = 1 << 5, /* a space or a tab */
    HTTP_LINE_BREAK = 1 << 6,
};

extern const uint8_t gyre__http_classes[256];

static inline unsigned http_classes_of(char c) {
    return gyre__http_classes[(unsigned char)c];
}

static inline bool http_starts_with(gyre_slice text, unsigned classes) {
    return text.size && (http_classes_of(text.data[0]) & classes);
}

/* Takes from `*text` the leading bytes that are of one class. */
static inline gyre_slice http_take_all(gyre_slice *text, unsigned wanted) {
    const char *start = text->data, *at = start, *end = slice_end(*text);
    while (end - at >= 4 && (wanted & http_classes_of(at[0]) & http_classes_of(at[1]) &
                             http_classes_of(at[2]) & http_classes_of(at[3])))
        at += 4;
    while (at < end && (wanted & http_classes_of(*at)))
        at++;
    *text = slice_between(at, end);
    return slice_between(start, at);
}

/* Takes a line, the lines folded into it, and their breaks; all of `*text` if that ends first. */
static inline gyre_slice http_take_folded_line(gyre_slice *text) {
    const char *start = text->data, *end = slice_end(*text);
    do {
        const char *newline = memchr(text->data, '\n', text->size);
        *text = slice_between(newline ? newline + 1 : end, end);
    } while (http_starts_with(*text, HTTP_BLANK));
    return slice_between(start, text->data);
}

#endif
