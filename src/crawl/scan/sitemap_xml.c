/* Reads urlset/url/loc and sitemapindex/sitemap/loc, in whatever namespace. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/scan/sitemap.h"

#include <string.h>

enum {
    LOC_DEPTH = 3,
    /* One bound on all that hostile XML can make expat keep: long tokens, nesting and names. */
    XML_MEMORY_MAX = 4 << 20,
};

/* expat gives its allocator no argument. */
static THREAD_LOCAL gyre_sitemap *reading;

union block_head {
    struct {
        gyre_sitemap *owner;
        size_t size;
    };
    max_align_t alignment;
};

static void *xml_reallocate(void *memory, size_t size) {
    union block_head *head = memory ? (union block_head *)memory - 1 : NULL;
    gyre_sitemap *owner = head ? head->owner : reading;
    size_t others = owner->xml_memory - (head ? head->size : 0);
    size = min_size(size, XML_MEMORY_MAX) + sizeof *head;
    owner->xml_refused |= others + size > XML_MEMORY_MAX;
    if (owner->xml_refused || !(head = gyre_realloc(head, size))) return NULL;
    head->owner = owner;
    head->size = size;
    owner->xml_memory = others + size;
    return head + 1;
}

static void *xml_allocate(size_t size) {
    return xml_reallocate(NULL, size);
}

static void xml_release(void *memory) {
    if (!memory) return;
    union block_head *head = (union block_head *)memory - 1;
    head->owner->xml_memory -= head->size;
    gyre_free(head);
}

static void stop_on_error(gyre_sitemap *self) {
    reading = self; /* the callback may have read another sitemap */
    if (self->error) XML_StopParser(self->xml, XML_FALSE);
}

static void refuse(gyre_sitemap *self) {
    if (!self->error) self->error = -EBADMSG;
    stop_on_error(self);
}

static void start_element(void *sitemap, const char *name, const char **attributes) {
    static const char *const paths[][LOC_DEPTH] = {{"urlset", "url", "loc"},
                                                   {"sitemapindex", "sitemap", "loc"}};
    gyre_sitemap *self = sitemap;
    const char *colon = strrchr(name, ':');
    if (colon) name = colon + 1;
    if (!self->depth) self->is_index = strcmp(name, paths[true][0]) == 0;
    if (self->matched == self->depth && self->depth < LOC_DEPTH &&
        strcmp(name, paths[self->is_index][self->depth]) == 0)
        self->matched++;
    self->depth++;
    if (!self->matched) refuse(self);
}

static void end_element(void *sitemap, const char *name) {
    gyre_sitemap *self = sitemap;
    if (self->matched == self->depth-- && self->matched-- == LOC_DEPTH) gyre__sitemap_end_url(self);
    stop_on_error(self);
}

static void add_text(void *sitemap, const char *text, int size) {
    gyre_sitemap *self = sitemap;
    if (self->matched == LOC_DEPTH) gyre__sitemap_add_text(self, (gyre_slice){text, (size_t)size});
    stop_on_error(self);
}

/* Entities, and default attributes that are added to every element, are declared in the subset. */
static void start_doctype(void *sitemap, const char *name, const char *system_id,
                          const char *public_id, int has_internal_subset) {
    if (has_internal_subset) refuse(sitemap);
}

static bool start_parser(gyre_sitemap *self) {
    static const XML_Memory_Handling_Suite memory = {xml_allocate, xml_reallocate, xml_release};
    if (!(self->xml = XML_ParserCreate_MM(NULL, &memory, NULL))) return false;
    XML_SetUserData(self->xml, self);
    XML_SetElementHandler(self->xml, start_element, end_element);
    XML_SetCharacterDataHandler(self->xml, add_text);
    XML_SetStartDoctypeDeclHandler(self->xml, start_doctype);
    return true;
}

void gyre__sitemap_read_xml(gyre_sitemap *self, gyre_slice text, bool last) {
    if (self->error) return;
    reading = self;
    if (!self->xml && !start_parser(self)) self->error = -ENOMEM;
    if (self->error || XML_Parse(self->xml, text.data, (int)text.size, last) || self->error) return;
    if (self->xml_refused)
        self->error = -GYRE_ETOO_LARGE;
    else
        self->error = XML_GetErrorCode(self->xml) == XML_ERROR_NO_MEMORY ? -ENOMEM : -EBADMSG;
}

void gyre__sitemap_free_xml(gyre_sitemap *self) {
    if (self->xml) XML_ParserFree(self->xml);
}
