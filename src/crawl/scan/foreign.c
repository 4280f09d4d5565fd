#include "crawl/scan/foreign.h"

static void leave(struct foreign *self) {
    while (in_foreign_content(self))
        self->depth--;
}

static bool breaks_out(const struct tag *tag) {
    if (tag->element->kind != ELEMENT_FONT) return tag->element->traits & LEAVES_FOREIGN;
    return tag_value(tag, SLICE("color")).size || tag_value(tag, SLICE("face")).size ||
           tag_value(tag, SLICE("size")).size;
}

static bool holds_html(const struct tag *tag, const struct element *root) {
    if (root->kind == ELEMENT_SVG) return tag->element->traits & HOLDS_HTML_IN_SVG;
    if (tag->element->kind != ELEMENT_ANNOTATION_XML)
        return tag->element->traits & HOLDS_HTML_IN_MATH;
    gyre_slice encoding = tag_value(tag, SLICE("encoding"));
    return slice_equal_any_case(encoding, SLICE("text/html")) ||
           slice_equal_any_case(encoding, SLICE("application/xhtml+xml"));
}

bool gyre__foreign_start(struct foreign *self, const struct tag *tag) {
    if (breaks_out(tag)) leave(self);
    bool inside = in_foreign_content(self), root = is_foreign_root(tag->element);
    bool changes = root || (inside && holds_html(tag, self->open[self->depth - 1]));
    if (changes && !tag->self_closing && self->depth < DEEPEST_FOREIGN)
        self->open[self->depth++] = tag->element;
    return inside || root;
}

void gyre__foreign_end(struct foreign *self, const struct element *element) {
    for (size_t depth = self->depth; depth--;) {
        if (self->open[depth] != element) continue;
        self->depth = depth;
        return;
    }
    if (element->traits & (LEAVES_FOREIGN | END_LEAVES_FOREIGN)) leave(self);
}
