/* What the parsers share for reading and writing text. */
#ifndef GYRE_CRAWL_SCAN_TEXT_H
#define GYRE_CRAWL_SCAN_TEXT_H

#include <gyre/buffer.h>
#include <unistr.h>

#include "base/slice.h"

enum {
    REPLACEMENT_CHARACTER = 0xfffd,
    LAST_CODE_POINT = 0x10ffff,
    MAX_GROWTH = 3, /* no decoding here makes more than this many bytes of one */
};

static inline bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f';
}

static inline bool is_letter(char c) {
    return (unsigned char)((c | 0x20) - 'a') < 26;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool is_ascii(char c) {
    return !(c & 0x80);
}

static inline bool is_quote(char c) {
    return c == '"' || c == '\'';
}

/* Whether a URL means the same with this byte percent-encoded or not. */
static inline bool is_unreserved(char c) {
    return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
}

/* 16 for what is no digit. */
static inline unsigned hex_value(char c) {
    if (is_digit(c)) return (unsigned)(c - '0');
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a' + 10) : 16;
}

static inline const char *skip_spaces(const char *at, const char *end) {
    while (at < end && is_space(*at))
        at++;
    return at;
}

static inline const char *skip_word(const char *at, const char *end) {
    while (at < end && !is_space(*at))
        at++;
    return at;
}

/* The first `c`, or else `end`. */
static inline const char *find_byte(const char *at, const char *end, char c) {
    return memchr(at, c, (size_t)(end - at)) ?: end;
}

static inline gyre_slice trim_spaces(gyre_slice text) {
    text = slice_between(skip_spaces(text.data, slice_end(text)), slice_end(text));
    while (text.size && is_space(text.data[text.size - 1]))
        text.size--;
    return text;
}

static inline bool starts_in_any_case(gyre_slice text, gyre_slice prefix) {
    return text.size >= prefix.size &&
           slice_equal_any_case((gyre_slice){text.data, prefix.size}, prefix);
}

/* Takes a word, which may be empty, and the space or comma after it. */
static inline gyre_slice take_word(gyre_slice *list) {
    const char *start = list->data, *at = start, *end = slice_end(*list);
    while (at < end && !is_space(*at) && *at != ',')
        at++;
    *list = slice_between(at + (at < end), end);
    return slice_between(start, at);
}

/* Writes UTF-8, with U+FFFD for 0 and for what is no character. Returns the end. */
static inline char *put_character(char *out, uint32_t c) {
    if (!c || c > LAST_CODE_POINT || (c >= 0xd800 && c <= 0xdfff)) c = REPLACEMENT_CHARACTER;
    return out + u8_uctomb((uint8_t *)out, c, 4);
}

/* The byte that a %XX at `at` stands for, or -1. */
static inline int percent_encoded_at(const char *at, const char *end) {
    if (*at != '%' || end - at < 3 || hex_value(at[1]) > 15 || hex_value(at[2]) > 15) return -1;
    return (int)(hex_value(at[1]) << 4 | hex_value(at[2]));
}

static inline char *put_percent_encoded(char *out, char byte) {
    *out++ = '%';
    *out++ = "0123456789ABCDEF"[(byte >> 4) & 15];
    *out++ = "0123456789ABCDEF"[byte & 15];
    return out;
}

/* Returns room for `size` bytes in `*buffer`, whose contents are lost, or NULL. */
static inline char *scratch_room(gyre_buffer **buffer, size_t size) {
    if (!*buffer || (*buffer)->capacity < size) {
        gyre_buffer_free(*buffer);
        *buffer = gyre_buffer_new(size);
    }
    return *buffer ? (*buffer)->data : NULL;
}

#endif
