#include "crawl/crawler/harvest.h"

#include "base/util.h"
#include "crawl/crawler/check.h"
#include "crawl/naming.h"

enum {
    HELD_LIMIT = 256 * 1024 /* a page with more has passed its head long since */
};

static bool ends_in(const gyre_url *url, gyre_slice ending) {
    return url->path.size >= ending.size &&
           slice_equal_any_case(slice_skip(url->path, url->path.size - ending.size), ending);
}

enum document gyre__document_of(const gyre_url *url, gyre_slice type) {
    type = gyre__media_type(type);
    if (slice_equal_any_case(type, SLICE("text/html")) ||
        slice_equal_any_case(type, SLICE("application/xhtml+xml")))
        return DOCUMENT_HTML;
    if (slice_equal_any_case(type, SLICE("text/css"))) return DOCUMENT_CSS;
    if (type.size && !slice_equal_any_case(type, SLICE("application/octet-stream")))
        return DOCUMENT_OTHER;
    if (ends_in(url, SLICE(".css"))) return DOCUMENT_CSS;
    const char *name = slice_end(gyre__root_of(url));
    bool has_no_ending = !memchr(name, '.', (size_t)(slice_end(url->path) - name));
    return ends_in(url, SLICE(".html")) || ends_in(url, SLICE(".htm")) ||
                   (has_no_ending && !type.size)
               ? DOCUMENT_HTML
               : DOCUMENT_OTHER;
}

static gyre_slice charset_of(gyre_slice type) {
    for (const char *mark; type.size && (mark = memchr(type.data, ';', type.size));) {
        type = slice_trim(slice_between(mark + 1, slice_end(type)));
        if (!slice_take_any_case(&type, SLICE("charset="))) continue;
        slice_take(&type, SLICE("\""));
        size_t size = 0;
        while (size < type.size && !strchr("\"; \t", type.data[size]))
            size++;
        return (gyre_slice){type.data, size};
    }
    return SLICE("");
}

int gyre__links_for(gyre_links **links, enum document document, gyre_slice type,
                    gyre_links_fn on_reference, void *arg, unsigned flags) {
    return gyre_links_new(links, document == DOCUMENT_CSS ? GYRE_LINKS_CSS : GYRE_LINKS_HTML,
                          charset_of(type), on_reference, arg, flags);
}

/* Most links of a page differ only in their fragments, and need resolving once. Returns 1 if it is
 * new, with the fragment's text cut off. */
static int is_news(struct harvest *self, gyre_reference *reference) {
    const char *hash = memchr(reference->text.data, '#', reference->text.size);
    if (hash == reference->text.data && self->has_own_fragment) return 0;
    self->has_own_fragment |= hash == reference->text.data;
    if (hash) reference->text = slice_between(reference->text.data, hash + 1);
    uint64_t *seen =
        gyre__table_add(&self->known, key_of(reference->text, self->leads.crawl->salt));
    if (!seen) return -ENOMEM;
    uint64_t before = *seen;
    *seen |= 1U << (2 * reference->role + reference->nofollow);
    return *seen != before;
}

static int hold(struct harvest *self, const gyre_reference *reference) {
    return gyre_buffer_append(&self->held, reference, sizeof *reference)
               ?: gyre_buffer_append(&self->held, reference->text.data, reference->text.size);
}

static int set_base(struct harvest *self, gyre_slice text) {
    gyre_url *base;
    int err = gyre__parse_link(&base, text, self->base ?: self->leads.page);
    if (err) return err == -ENOMEM ? err : 0;
    gyre_url_free(self->base);
    self->base = base;
    return 0;
}

static int on_reference(void *arg, const gyre_reference *found) {
    struct harvest *self = arg;
    struct leads *leads = &self->leads;
    struct check *check = leads->crawl->check;
    if (found->role == GYRE_ROLE_ANCHOR)
        return gyre__check_anchor(check, without_fragment(leads->page), found->text);
    if (found->role == GYRE_ROLE_INERT || (leads->trail->marks & MARK_PROBE)) return 0;
    if (found->role == GYRE_ROLE_BASE) return set_base(self, found->text);
    gyre_reference reference = *found;
    int wanted = check ? 1 : is_news(self, &reference);
    return wanted > 0 ? hold(self, &reference) : wanted;
}

static int on_sitemap_url(void *arg, gyre_slice url, bool is_sitemap) {
    return hold(
        arg, &(gyre_reference){.text = url, .role = is_sitemap ? GYRE_ROLE_INERT : GYRE_ROLE_PAGE});
}

int gyre__harvest_begin(struct harvest *self, enum document document, gyre_slice type) {
    if (document == DOCUMENT_SITEMAP) return gyre_sitemap_new(&self->sitemap, on_sitemap_url, self);
    unsigned flags = self->leads.crawl->check ? GYRE_LINKS_LINES | GYRE_LINKS_ANCHORS : 0;
    return gyre__links_for(&self->links, document, type, on_reference, self, flags);
}

static bool next_held(gyre_slice *rest, gyre_reference *reference) {
    if (!rest->size) return false;
    memcpy(reference, rest->data, sizeof *reference);
    reference->text.data = rest->data + sizeof *reference;
    *rest = slice_skip(*rest, sizeof *reference + reference->text.size);
    return true;
}

/* Whether a relative link goes down through a folder of that name. */
static bool leads_into(void *harvest, gyre_slice name) {
    gyre_reference link;
    for (gyre_slice rest = gyre_buffer_bytes(((struct harvest *)harvest)->held);
         next_held(&rest, &link);) {
        gyre_slice text = link.text;
        for (const char *slash;
             link.role == GYRE_ROLE_PAGE && (slash = memchr(text.data, '/', text.size));) {
            gyre_slice step = slice_between(text.data, slash);
            if (slice_equal(step, name)) return true;
            if (!step.size || slice_equal(step, SLICE(".."))) break;
            text = slice_skip(text, step.size + 1);
        }
    }
    return false;
}

static int pass_on(struct harvest *self) {
    struct leads *leads = &self->leads;
    leads->nofollow =
        self->links && !leads->crawl->options.ignore_robots && gyre_links_nofollow(self->links);
    leads->is_echo |= !self->base && gyre__is_echo(leads->page, leads_into, self);
    self->found_any |= self->held != NULL;
    int err = 0;
    gyre_reference reference;
    for (gyre_slice rest = gyre_buffer_bytes(self->held); !err && next_held(&rest, &reference);) {
        err = reference.role == GYRE_ROLE_INERT /* only a sitemap's is held */
                  ? gyre__leads_add_sitemap(leads, reference.text, false)
                  : gyre__leads_add_link(leads, &reference, self->base ?: leads->page);
    }
    int flush_err = gyre__leads_flush(leads);
    gyre_buffer_consume(&self->held, SIZE_MAX);
    return err ?: flush_err;
}

/* What a sitemap lists before its fault still counts. */
static int after_reading(struct harvest *self, int err, bool at_end) {
    bool due = (at_end && !err) || (err && self->sitemap) ||
               gyre_buffer_bytes(self->held).size > HELD_LIMIT;
    return (due ? pass_on(self) : 0) ?: err == -EBADMSG ? -GYRE_ESITEMAP : err;
}

int gyre__harvest_feed(struct harvest *self, gyre_slice bytes) {
    return after_reading(self,
                         self->sitemap ? gyre_sitemap_feed(self->sitemap, bytes.data, bytes.size)
                                       : gyre_links_feed(self->links, bytes.data, bytes.size),
                         false);
}

int gyre__harvest_finish(struct harvest *self) {
    return after_reading(
        self, self->sitemap ? gyre_sitemap_finish(self->sitemap) : gyre_links_finish(self->links),
        true);
}

void gyre__harvest_free(struct harvest *self) {
    gyre_links_free(self->links);
    gyre_sitemap_free(self->sitemap);
    gyre_url_free(self->base);
    gyre_buffer_free(self->held);
    gyre__table_free(&self->known);
}
