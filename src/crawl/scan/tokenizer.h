/* The WHATWG tokenizer, with those of its states merged that differ only in the text they emit. */
#ifndef GYRE_CRAWL_SCAN_TOKENIZER_H
#define GYRE_CRAWL_SCAN_TOKENIZER_H

#include "crawl/scan/foreign.h"
#include "crawl/scan/lines.h"
#include "crawl/scan/skim.h"
#include "crawl/scan/text.h"

enum tokenizer_state {
    IN_DATA,
    IN_TAG_OPEN,
    IN_END_TAG_OPEN,
    IN_DECLARATION_OPEN,
    IN_KEYWORD,
    IN_BOGUS_COMMENT, /* or a DOCTYPE, which ends the same way */
    IN_COMMENT_START,
    IN_COMMENT,
    IN_COMMENT_END_BANG,
    IN_CDATA,
    IN_PLAINTEXT,

    IN_TEXT, /* RCDATA, RAWTEXT or script data */
    IN_TEXT_LESS_THAN,
    IN_TEXT_KEYWORD,

    IN_TAG_NAME,
    IN_BEFORE_NAME,
    IN_NAME,
    IN_AFTER_NAME,
    IN_BEFORE_VALUE,
    IN_QUOTED_VALUE,
    IN_UNQUOTED_VALUE,
};

enum script_escape {
    NOT_ESCAPED,
    ESCAPED,
    DOUBLE_ESCAPED,
};

/* A callback's result other than 0 ends the scan. */
struct tokenizer_options {
    int (*on_tag)(const struct tag *tag, void *arg);
    /* May be NULL. Gets a style element's content in pieces, the last of which says so. */
    int (*on_style)(gyre_slice text, uint64_t offset, bool last, void *arg);
    void *arg;
    bool skim; /* may leave out the tags that gyre__skim does */
    bool ids;
    bool lines;
};

struct tokenizer {
    struct tokenizer_options options;
    enum tokenizer_state state;
    int error;
    struct foreign foreign;

    const char *piece; /* being fed */
    uint64_t piece_offset;
    const char *counted; /* `line` is that of this byte of the piece */
    uint64_t line;

    const char *keyword; /* what is still to match of it */
    unsigned repeats;    /* of '-' or ']' just before, up to 2 */

    const struct element *text_element;
    enum script_escape escape;
    char seen[16]; /* from a '<' in text, while that may start the end tag */
    size_t seen_size;
    bool in_style;
    uint64_t style_offset; /* of the first byte that on_style has not had */

    struct tag tag;
    bool is_end_tag, after_slash;
    bool has_attribute; /* the name before this value was kept */
    char quote;
    struct field field; /* being read */
    size_t kept;        /* at least the sum of the tag's fields */
    gyre_buffer *store; /* the fields of a tag that spans pieces */
    size_t stored_attributes;
    struct attribute attributes[GYRE_HTML_ATTRIBUTES_MAX];
    struct skimmer skimmer;
};

/* The tokenizer must not move afterwards. */
void gyre__tokenizer_init(struct tokenizer *self, struct tokenizer_options options);

/* Returns 0, -ENOMEM or a callback's result; later calls repeat it. */
int gyre__tokenizer_feed(struct tokenizer *self, gyre_slice piece);

/* Ends a style element that is still open. Returns as the call above does. */
int gyre__tokenizer_finish(struct tokenizer *self);

void gyre__tokenizer_free(struct tokenizer *self);

/* The rest is for the tokenizer's own files. Each _read takes what it can, and returns its end. */

/* Starts a tag, at the first letter of its name. */
void gyre__tag_begin(struct tokenizer *self, const char *at, bool is_end_tag);
/* Does that for a start tag, or reads all of it at once. */
const char *gyre__tag_open(struct tokenizer *self, const char *at, const char *end);
const char *gyre__tag_read(struct tokenizer *self, const char *at, const char *end);
/* Copies what the tag has in the piece, which ends at `end`. */
void gyre__tag_store(struct tokenizer *self, const char *end);

/* Starts the content of the element whose start tag has just been read. */
void gyre__text_begin(struct tokenizer *self);
const char *gyre__text_read(struct tokenizer *self, const char *at, const char *end);
/* Passes on the style element's content up to an offset. */
void gyre__style_flush(struct tokenizer *self, uint64_t end, bool last);
/* What is in `seen` has turned out to end nothing. */
void gyre__style_resume(struct tokenizer *self);

static inline uint64_t offset_of(const struct tokenizer *self, const char *at) {
    return self->piece_offset + (uint64_t)(at - self->piece);
}

/* `at` never goes back. */
static inline uint64_t line_of(struct tokenizer *self, const char *at) {
    if (!self->options.lines) return 0;
    if (at > self->counted) self->line += count_lines(self->counted, at);
    self->counted = at;
    return self->line;
}

/* Keeps `repeats` up to date. */
static inline void count_repeat(struct tokenizer *self, bool is_mark) {
    self->repeats = is_mark ? self->repeats + (self->repeats < 2) : 0;
}

#endif
