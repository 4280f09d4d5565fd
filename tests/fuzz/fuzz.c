#include "fuzz.h"

#include <stdio.h>

enum {
    BY_BYTE_MAX = 16 << 10
};

const struct target *const targets[] = {
    &request_target, &response_target, &url_target,  &html_target,    &css_target,
    &robots_target,  &cookies_target,  &list_target, &sitemap_target, NULL,
};

void broken(const char *invariant, const char *file, int line) {
    fprintf(stderr, "%s:%d: broken invariant: %s\n", file, line, invariant);
    abort();
}

size_t next_piece_size(enum split split, size_t left) {
    if (split == WHOLE) return left;
    if (split == BY_BYTE && left <= BY_BYTE_MAX) return min_size(1, left);
    uint64_t mixed = (left + split) * 0x9e3779b97f4a7c15;
    return min_size(1 + (mixed >> 32) % (2U << (mixed >> 61)), left);
}

gyre_slice exact_copy(gyre_slice bytes) {
    char *copy = malloc(bytes.size);
    require(copy);
    return slice_between(copy, slice_copy(copy, bytes));
}

void free_copy(gyre_slice copy) {
    free((char *)copy.data);
}

int feed(gyre_slice document, enum split split, int (*take)(void *parser, gyre_slice piece),
         void *parser) {
    int err = 0;
    while (document.size && !err) {
        size_t size = next_piece_size(split, document.size);
        gyre_slice piece = exact_copy((gyre_slice){document.data, size});
        err = take(parser, piece);
        free_copy(piece);
        document = slice_skip(document, size);
    }
    return err;
}

gyre_slice take_line(gyre_slice *text) {
    const char *newline = memchr(text->data, '\n', text->size);
    gyre_slice line = slice_between(text->data, newline ?: slice_end(*text));
    *text = slice_skip(*text, line.size + !!newline);
    return line;
}

bool lies_within(gyre_slice part, gyre_slice whole) {
    return !part.size || (part.data >= whole.data && slice_end(part) <= slice_end(whole));
}

void append(gyre_buffer **buffer, gyre_slice bytes) {
    require(gyre_buffer_append(buffer, bytes.data, bytes.size) == 0);
}

void record_number(gyre_buffer **transcript, uint64_t number) {
    append(transcript, (gyre_slice){(const char *)&number, sizeof number});
}

void record_text(gyre_buffer **transcript, gyre_slice text) {
    record_number(transcript, text.size);
    append(transcript, text);
}

bool same_contents(gyre_buffer *one, gyre_buffer *other) {
    bool same = slice_equal(gyre_buffer_bytes(one), gyre_buffer_bytes(other));
    gyre_buffer_free(one);
    gyre_buffer_free(other);
    return same;
}

void require_same_for_any_split(gyre_buffer *(*transcribe)(gyre_slice input, enum split split),
                                gyre_slice input) {
    gyre_buffer *whole = transcribe(input, WHOLE), *copy = NULL;
    append(&copy, gyre_buffer_bytes(whole));
    require(same_contents(whole, transcribe(input, IN_PIECES)));
    require(same_contents(copy, transcribe(input, BY_BYTE)));
}
