/* A start tag as it is written: nothing is folded or decoded, and attributes may repeat. */
#ifndef GYRE_CRAWL_SCAN_TAG_H
#define GYRE_CRAWL_SCAN_TAG_H

#include <gyre/html.h>

#include "base/slice.h"
#include "crawl/scan/elements.h"

/* A stretch of the document. */
struct field {
    gyre_slice text;
    uint64_t offset, line;
    size_t stored_at; /* for the tokenizer, while `text` has no data */
    bool plain;       /* known to be ASCII without NUL, '&' or backslash */
};

struct attribute {
    struct field name, value;
    bool has_value;
};

struct tag {
    struct field name;
    const struct element *element;
    struct attribute *attributes;
    size_t count;
    uint64_t start, end, end_line;
    bool self_closing, foreign, incomplete;
};

/* The first value that has this name; empty if there is none. */
static inline gyre_slice tag_value(const struct tag *tag, gyre_slice name) {
    for (size_t i = 0; i < tag->count; i++)
        if (slice_equal_any_case(tag->attributes[i].name.text, name))
            return tag->attributes[i].value.text;
    return SLICE("");
}

#endif
