/* What the scanner and the link finder know of each element. */
#ifndef GYRE_CRAWL_SCAN_ELEMENTS_H
#define GYRE_CRAWL_SCAN_ELEMENTS_H

#include <gyre/links.h>

/* The attributes that matter to the link finder. */
enum attribute_name {
    ATTRIBUTE_OTHER,
    ATTRIBUTE_ACTION,
    ATTRIBUTE_BACKGROUND,
    ATTRIBUTE_CITE,
    ATTRIBUTE_CONTENT,
    ATTRIBUTE_DATA,
    ATTRIBUTE_FORMACTION,
    ATTRIBUTE_HREF,
    ATTRIBUTE_ID,
    ATTRIBUTE_IMAGESRCSET,
    ATTRIBUTE_NAME,
    ATTRIBUTE_POSTER,
    ATTRIBUTE_REL,
    ATTRIBUTE_SRC,
    ATTRIBUTE_SRCSET,
    ATTRIBUTE_STYLE,
    ATTRIBUTE_XLINK_HREF,
};

#define HAS(name) (1U << ATTRIBUTE_##name)

/* Those that have rules of their own. */
enum element_kind {
    ELEMENT_OTHER,
    ELEMENT_A,
    ELEMENT_ANNOTATION_XML,
    ELEMENT_BASE,
    ELEMENT_FONT,
    ELEMENT_INPUT,
    ELEMENT_LINK,
    ELEMENT_MATH,
    ELEMENT_META,
    ELEMENT_PLAINTEXT,
    ELEMENT_SCRIPT,
    ELEMENT_STYLE,
    ELEMENT_SVG,
};

enum {
    HOLDS_TEXT = 1 << 0,         /* in HTML, no tag counts before its end tag */
    LEAVES_FOREIGN = 1 << 1,     /* either of its tags ends SVG and MathML */
    END_LEAVES_FOREIGN = 1 << 2, /* its end tag does, as it is taken to be open around them */
    HOLDS_HTML_IN_SVG = 1 << 3,
    HOLDS_HTML_IN_MATH = 1 << 4,
};

struct element {
    gyre_slice name;
    unsigned traits;
    enum element_kind kind;
    gyre_role role;
    unsigned in_html, in_svg; /* the attributes that hold URLs */
};

extern const struct element gyre__elements[];
extern const size_t gyre__element_count;

/* Call it before the others, from any thread. */
void gyre__elements_prepare(void);

/* Takes any case. An unknown name gets an element with no name and no traits. */
const struct element *gyre__element_named(gyre_slice name);

enum attribute_name gyre__attribute_named(gyre_slice name);

#endif
