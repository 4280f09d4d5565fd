/* The link finder's state, and what its files ask of each other. Each call returns 0, an error or
 * the callback's result. */
#ifndef GYRE_CRAWL_SCAN_LINKS_H
#define GYRE_CRAWL_SCAN_LINKS_H

#include <gyre/links.h>

#include "crawl/scan/charset.h"
#include "crawl/scan/css.h"
#include "crawl/scan/tokenizer.h"

struct gyre_links {
    gyre_links_kind kind;
    gyre_links_fn on_reference;
    void *arg;
    unsigned flags;
    int error;

    bool sniffed;
    const struct encoding *encoding; /* NULL if none is declared */
    struct charset charset;
    gyre_buffer *waiting; /* the head until it is sniffed; then a character that a piece cut */
    uint64_t offset;      /* of a stylesheet's next piece */

    bool has_base, nofollow;
    bool in_svg_style;
    gyre_buffer *outline, *without_entities, *without_escapes;
    struct css css;
    struct tokenizer tokenizer;
};

/* How a reference is written. */
enum {
    WITH_ENTITIES = 1 << 0,
    WITH_CSS_ESCAPES = 1 << 1,
    WITH_NOFOLLOW = 1 << 2,
    WITHOUT_PLACE = 1 << 3, /* nothing could be written in its stead */
};

int gyre__links_report(gyre_links *self, const struct field *written, gyre_role role, unsigned how);

/* The tokenizer's callback. */
int gyre__links_in_tag(const struct tag *tag, void *links);

/* Attributes that have URLs among other things. */
int gyre__links_in_srcset(gyre_links *self, const struct field *value);
int gyre__links_in_refresh(gyre_links *self, const struct field *value);
int gyre__links_in_style(gyre_links *self, const struct field *value);

/* Gives a value in which each character reference has become one byte: its own if it is ASCII. The
 * result lasts until the next call. */
int gyre__links_outline(gyre_links *self, gyre_slice value, gyre_slice *outline);

/* Readies `css` for a stylesheet or a style element. */
void gyre__links_begin_css(gyre_links *self, uint64_t line);

#endif
