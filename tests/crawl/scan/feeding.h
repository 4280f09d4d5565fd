/* Feeds documents to the parsers in pieces, and writes down what they report. */
#ifndef GYRE_TESTS_CRAWL_SCAN_FEEDING_H
#define GYRE_TESTS_CRAWL_SCAN_FEEDING_H

#include <gyre/html.h>
#include <gyre/links.h>

#include "base/slice.h"
#include "base/util.h"
#include "support/test.h"

/* Sizes of piece, besides a number. */
#define WHOLE SIZE_MAX
#define AT_RANDOM 0

/* Each piece is an allocation of its own, so a sanitizer sees a read past it or after the call. */
int feed_in_pieces(gyre_slice document, size_t piece_size,
                   int (*feed)(void *parser, const void *data, size_t size), void *parser);

/* Zeroed, it is empty. */
struct text {
    char *data; /* NUL-terminated; the holder frees it */
    size_t size, capacity;
};

void add(struct text *text, gyre_slice more);
void add_repeated(struct text *text, gyre_slice unit, size_t count);
__attribute__((format(printf, 2, 3))) void add_format(struct text *text, const char *format, ...);

static inline gyre_slice text_bytes(struct text text) {
    return (gyre_slice){text.data ?: "", text.size};
}

/* `count` times `unit` between the other two. */
struct text repeated_between(const char *before, const char *unit, size_t count, const char *after);

/* Frees `found`. */
void expect_text(struct text found, const char *expected, gyre_slice document);

struct search {
    gyre_links_kind kind;
    const char *charset;
    unsigned flags;
    bool places; /* adds @start-end, or @start!end if it is not rewritable, and :line if counted */
};

#define IN_HTML ((struct search){.kind = GYRE_LINKS_HTML, .charset = "utf-8"})
#define IN_CSS ((struct search){.kind = GYRE_LINKS_CSS, .charset = "utf-8"})

/* Feeds and finishes. */
int search_in_pieces(gyre_links *links, gyre_slice document, size_t piece_size);

/* As in "page(a) asset(b) nofollow-page(c) ". */
struct text references_in(struct search search, gyre_slice document, size_t piece_size);

/* Whole and in small pieces; HTML also with enough after it for the vector code to run. */
void expect_references(struct search search, gyre_slice document, const char *expected);

/* As in "<a href=[x]>", with '/' if it closes itself, '~' if foreign and '!' if incomplete. */
struct text tags_in(gyre_slice document, size_t piece_size, bool places);

#endif
