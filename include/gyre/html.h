/* A streaming HTML scanner: the start tags that the WHATWG tokenizer finds, with byte offsets. It
 * reads any encoding that keeps ASCII as it is, and needs no loop. For URLs, see <gyre/links.h>. */
#ifndef GYRE_HTML_H
#define GYRE_HTML_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Past these the scan goes on, and the tag is reported as `incomplete`. */
#define GYRE_HTML_ATTRIBUTES_MAX 256        /* on one tag; later ones are left out */
#define GYRE_HTML_VALUE_MAX (1024 * 1024)   /* an attribute with a longer part is left out */
#define GYRE_HTML_TAG_MAX (2 * 1024 * 1024) /* as is one that takes the tag's sum past this */

typedef struct gyre_html gyre_html;

/* Offsets count bytes from the start of the document, and an end is exclusive. */
typedef struct gyre_html_attribute {
    gyre_slice name;     /* in lower case */
    gyre_slice value;    /* character references have become UTF-8, and each line break a LF */
    uint64_t start, end; /* of the value as written, without its quotes */
} gyre_html_attribute;

typedef struct gyre_html_tag {
    gyre_slice name;                       /* in lower case; empty if over GYRE_HTML_VALUE_MAX */
    const gyre_html_attribute *attributes; /* in order; of several with one name, the first */
    size_t attribute_count;
    uint64_t start, end; /* from '<' to '>' */
    bool self_closing;
    bool foreign; /* an SVG or MathML element */
    bool incomplete;
} gyre_html_tag;

/* The tag lasts for the call. Any result but 0 ends the scan. */
typedef int (*gyre_html_fn)(void *arg, const gyre_html_tag *tag);

/* Returns 0 or -ENOMEM. */
int gyre_html_new(gyre_html **html, gyre_html_fn on_tag, void *arg);

/* Scans the next piece, which may end anywhere. The end of the document needs no call: a tag that
 * it cuts short is no tag. Returns 0, -ENOMEM or the callback's result; later calls repeat it. */
int gyre_html_feed(gyre_html *html, const void *data, size_t size);

/* Takes NULL. */
void gyre_html_free(gyre_html *html);

GYRE_END_DECLS

#endif
