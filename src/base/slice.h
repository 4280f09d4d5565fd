/* Making and comparing slices. */
#ifndef GYRE_BASE_SLICE_H
#define GYRE_BASE_SLICE_H

#include <gyre/base.h>
#include <string.h>

#define SLICE(literal) ((gyre_slice){"" literal, sizeof(literal) - 1})

static inline gyre_slice slice_of(const char *text) {
    return (gyre_slice){text, strlen(text)};
}

static inline gyre_slice slice_between(const char *start, const char *end) {
    return (gyre_slice){start, (size_t)(end - start)};
}

static inline const char *slice_end(gyre_slice slice) {
    return slice.data + slice.size;
}

static inline gyre_slice slice_skip(gyre_slice slice, size_t count) {
    return (gyre_slice){slice.data + count, slice.size - count};
}

static inline bool slice_equal(gyre_slice a, gyre_slice b) {
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool slice_starts_with(gyre_slice slice, gyre_slice prefix) {
    return slice.size >= prefix.size && memcmp(slice.data, prefix.data, prefix.size) == 0;
}

static inline bool slice_ends_with(gyre_slice slice, gyre_slice suffix) {
    return slice.size >= suffix.size &&
           memcmp(slice_end(slice) - suffix.size, suffix.data, suffix.size) == 0;
}

/* Protocols fold ASCII alone, whatever the program's locale. */
static inline char ascii_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool slice_equal_any_case(gyre_slice a, gyre_slice b) {
    if (a.size != b.size) return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i])) return false;
    return true;
}

/* Takes `prefix` from `*text` if it is there. */
static inline bool slice_take(gyre_slice *text, gyre_slice prefix) {
    if (!slice_starts_with(*text, prefix)) return false;
    *text = slice_skip(*text, prefix.size);
    return true;
}

/* Takes `word`, given in lower case, if `*text` starts with it in any case. A constant word
 * compiles to a comparison or two: the bit that marks its letters, shifted, is their case bit. */
static inline __attribute__((always_inline)) bool slice_take_any_case(gyre_slice *text,
                                                                      gyre_slice word) {
    if (text->size < word.size) return false;
    size_t i = 0;
    for (; i + sizeof(uint64_t) <= word.size; i += sizeof(uint64_t)) {
        uint64_t found, wanted;
        memcpy(&found, text->data + i, sizeof found);
        memcpy(&wanted, word.data + i, sizeof wanted);
        if ((found | (wanted & 0x4040404040404040) >> 1) != wanted) return false;
    }
    for (; i < word.size; i++)
        if ((text->data[i] | (word.data[i] & 0x40) >> 1) != word.data[i]) return false;
    *text = slice_skip(*text, word.size);
    return true;
}

static inline bool ascii_is_space(char c) {
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
}

static inline gyre_slice slice_trim(gyre_slice text) {
    while (text.size && ascii_is_space(text.data[0]))
        text = slice_skip(text, 1);
    while (text.size && ascii_is_space(slice_end(text)[-1]))
        text.size--;
    return text;
}

/* Copies the slice to `out` and returns the end of the copy. */
static inline char *slice_copy(char *out, gyre_slice slice) {
    memcpy(out, slice.data, slice.size);
    return out + slice.size;
}

#endif
