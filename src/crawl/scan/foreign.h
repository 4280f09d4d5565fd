/* The part of tree building that decides whether a tag is HTML, or SVG or MathML. It follows only
 * the elements at which that changes. */
#ifndef GYRE_CRAWL_SCAN_FOREIGN_H
#define GYRE_CRAWL_SCAN_FOREIGN_H

#include "crawl/scan/tag.h"

enum {
    DEEPEST_FOREIGN = 32
};

/* Zeroed, it is ready. */
struct foreign {
    size_t depth;
    const struct element *open[DEEPEST_FOREIGN];
};

static inline bool is_foreign_root(const struct element *element) {
    return element->kind == ELEMENT_SVG || element->kind == ELEMENT_MATH;
}

static inline bool in_foreign_content(const struct foreign *self) {
    return self->depth && is_foreign_root(self->open[self->depth - 1]);
}

/* Returns whether the element is foreign. */
bool gyre__foreign_start(struct foreign *self, const struct tag *tag);

void gyre__foreign_end(struct foreign *self, const struct element *element);

#endif
