/* Decides which of a tag's attributes refer to something, and in what role. */
#include "base/util.h"
#include "crawl/scan/keywords.h"
#include "crawl/scan/links.h"
#include "crawl/scan/sniff.h"

/* What one tag's attributes are good for. */
struct reading {
    gyre_links *links;
    const struct tag *tag;
    unsigned wanted; /* attributes */
    gyre_role role;
    unsigned how;
    int error;
};

/* The value of an attribute that holds keywords. It lasts until the next call. */
static gyre_slice keywords_of(struct reading *self, gyre_slice name) {
    gyre_slice outline;
    int err = gyre__links_outline(self->links, tag_value(self->tag, name), &outline);
    if (err) self->error = err;
    return outline;
}

static bool keyword_is(struct reading *self, gyre_slice name, gyre_slice keyword) {
    return slice_equal_any_case(trim_spaces(keywords_of(self, name)), keyword);
}

static unsigned meanings_of(struct reading *self, gyre_slice name) {
    return gyre__keywords_meanings(keywords_of(self, name));
}

static void read_link(struct reading *self, unsigned rel) {
    if ((rel & SAYS_STYLESHEET) ||
        ((rel & SAYS_PRELOAD) && keyword_is(self, SLICE("as"), SLICE("style"))))
        self->role = GYRE_ROLE_STYLESHEET;
    else if (rel & (SAYS_PRELOAD | SAYS_ASSET))
        self->role = GYRE_ROLE_ASSET;
    else if (rel & SAYS_HOST)
        self->wanted = 0;
    else if (rel & SAYS_ENDPOINT)
        self->role = GYRE_ROLE_INERT;
}

static void read_meta(struct reading *self) {
    gyre_links *links = self->links;
    if (!links->encoding) {
        const struct encoding *late = gyre__sniff_meta(self->tag);
        if (!needs_transcoding(late)) links->encoding = late;
    }
    if (meanings_of(self, SLICE("name")) & SAYS_THIS_CRAWLER)
        links->nofollow |= (meanings_of(self, SLICE("content")) & (SAYS_NOFOLLOW | SAYS_NONE)) != 0;
    if (!keyword_is(self, SLICE("http-equiv"), SLICE("refresh"))) self->wanted = 0;
}

static void read_element(struct reading *self, unsigned present) {
    enum element_kind kind = self->tag->element->kind;
    unsigned rel = present & HAS(REL) ? meanings_of(self, SLICE("rel")) : 0;
    if (rel & SAYS_NOFOLLOW) self->how |= WITH_NOFOLLOW;
    if (present & HAS(HREF)) self->wanted &= ~HAS(XLINK_HREF);
    if (kind == ELEMENT_STYLE) {
        self->links->in_svg_style = self->tag->foreign;
        gyre__links_begin_css(self->links, self->tag->end_line);
    }
    if (kind == ELEMENT_A || !self->wanted) return;
    if (kind == ELEMENT_LINK) read_link(self, rel);
    if (kind == ELEMENT_META) read_meta(self);
    if (kind == ELEMENT_INPUT && !keyword_is(self, SLICE("type"), SLICE("image")))
        self->wanted &= ~HAS(SRC);
    if (kind == ELEMENT_BASE && (present & HAS(HREF))) {
        if (self->links->has_base) self->wanted = 0;
        self->links->has_base = true;
    }
}

static int report_attribute(const struct reading *self, enum attribute_name name,
                            const struct attribute *attribute) {
    gyre_links *links = self->links;
    const struct field *value = &attribute->value;
    switch (name) {
    case ATTRIBUTE_STYLE:
        return gyre__links_in_style(links, value);
    case ATTRIBUTE_SRCSET:
    case ATTRIBUTE_IMAGESRCSET:
        return gyre__links_in_srcset(links, value);
    case ATTRIBUTE_CONTENT:
        return gyre__links_in_refresh(links, value);
    case ATTRIBUTE_ID:
    case ATTRIBUTE_NAME:
        return gyre__links_report(links, value, GYRE_ROLE_ANCHOR, WITH_ENTITIES | WITHOUT_PLACE);
    default:
        return gyre__links_report(links, value,
                                  name == ATTRIBUTE_FORMACTION ? GYRE_ROLE_INERT : self->role,
                                  self->how | (attribute->has_value ? 0 : WITHOUT_PLACE));
    }
}

int gyre__links_in_tag(const struct tag *tag, void *links) {
    const struct element *element = tag->element;
    uint8_t names[GYRE_HTML_ATTRIBUTES_MAX];
    size_t count = tag->count;
    unsigned present = 0;
    for (size_t i = 0; i < count; i++) {
        names[i] = (uint8_t)gyre__attribute_named(tag->attributes[i].name.text);
        present |= 1U << names[i];
    }
    struct reading reading = {
        .links = links,
        .tag = tag,
        .wanted = tag->foreign ? element->in_svg : element->in_html,
        .role = element->role,
        .how = WITH_ENTITIES,
    };
    read_element(&reading, present);
    unsigned left = reading.wanted | HAS(STYLE);
    if (reading.links->flags & GYRE_LINKS_ANCHORS)
        left |= HAS(ID) | (element->kind == ELEMENT_A ? HAS(NAME) : 0);
    left &= present;
    for (size_t i = 0; i < count && left && !reading.error; i++) {
        if (!(left & 1U << names[i])) continue;
        left &= ~(1U << names[i]); /* only the first of a name counts */
        reading.error = report_attribute(&reading, names[i], &tag->attributes[i]);
    }
    return reading.error;
}
