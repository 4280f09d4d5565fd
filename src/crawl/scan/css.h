/* Finds the URLs in CSS, by as much of its tokenizer as that takes. */
#ifndef GYRE_CRAWL_SCAN_CSS_H
#define GYRE_CRAWL_SCAN_CSS_H

#include <gyre/buffer.h>

#include "crawl/scan/encodings.h"
#include "crawl/scan/tag.h"

/* Gets a URL as it is written, without its quotes. Any result but 0 ends the search. */
typedef int (*css_url_fn)(const struct field *url, gyre_role role, void *arg);

enum css_state {
    CSS_BETWEEN_TOKENS,
    CSS_IN_WORD,
    CSS_AFTER_SLASH,
    CSS_IN_COMMENT,
    CSS_AFTER_STAR,
    CSS_IN_STRING,
    CSS_BEFORE_URL,
    CSS_IN_URL,
    CSS_AFTER_URL,
    CSS_IN_BAD_URL,
};

enum css_place {
    CSS_IN_RULES,
    CSS_AFTER_IMPORT,
    CSS_IN_PRELUDE, /* of an at-rule, where a URL is only a name or a test */
};

/* The first four are the caller's to set; the rest starts as zero. */
struct css {
    css_url_fn on_url;
    void *arg;
    const struct encoding *encoding;
    uint64_t line; /* 0 if lines are not counted */

    int error;
    enum css_state state;
    enum css_place place;
    bool after_lead_byte;
    unsigned escape_size; /* so far, with its backslash */
    uint32_t escape_value;
    bool after_escaped_return;
    char word[20]; /* in lower case */
    size_t word_size;
    uint64_t depth, image_set_depth; /* in parentheses */
    char quote;

    bool in_url;
    struct field url;
    uint64_t url_end;
    gyre_slice piece;
    uint64_t piece_offset;
    gyre_buffer *held; /* of a URL that began in an earlier piece */
};

/* `offset` is that of the piece, and `last` ends the text. Returns 0, -ENOMEM or the callback's
 * result; later calls repeat it. */
int gyre__css_feed(struct css *self, gyre_slice piece, uint64_t offset, bool last);

static inline void css_free(struct css *self) {
    gyre_buffer_free(self->held);
}

/* Undoes the escapes in UTF-8, and returns the end. `out` needs MAX_GROWTH bytes for each. */
char *gyre__css_unescape(char *out, gyre_slice text);

#endif
