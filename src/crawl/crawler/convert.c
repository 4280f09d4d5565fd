/* The last step of a crawl whose copy is to be browsed. Every page is rewritten from its original,
 * as what it links to may have come or gone since. */
#include <gyre/memory.h>

#include "base/list.h"
#include "crawl/crawler/rewrite.h"
#include "crawl/naming.h"

enum {
    PAGES_AT_ONCE = 32 /* enough to fill the sink's batches */
};

/* Where a URL is saved, or to which it redirects. */
struct place {
    struct place *next_page;
    uint64_t moved_to; /* a key, or 0 */
    const char *url;   /* only of what may have links */
    char path[];
};

struct conversion {
    gyre_crawl *crawl;
    gyre_sink *sink;
    struct table places;
    struct place *pages;
};

static bool has_ending_of_page(gyre_slice path) {
    return !*gyre__missing_ending(path, SLICE("text/html")) ||
           !*gyre__missing_ending(path, SLICE("application/xhtml+xml")) ||
           !*gyre__missing_ending(path, SLICE("text/css"));
}

/* A URL that led round a circle of redirects has two memos, and the one with the file counts. */
static int add_place(struct conversion *self, gyre_slice url, gyre_slice path, gyre_slice moved_to,
                     bool is_page) {
    if (slice_ends_with(url, ONCE_MORE)) url.size -= ONCE_MORE.size;
    uint64_t salt = self->crawl->salt, *value = gyre__table_add(&self->places, key_of(url, salt));
    if (!value) return -ENOMEM;
    struct place *place = pointer_in(*value);
    if (place && (*place->path || !path.size)) return 0;
    gyre_free(place);
    place = gyre_alloc_zeroed(sizeof *place + path.size + (is_page ? url.size : 0) + 2);
    if (!(*value = (uintptr_t)place)) return -ENOMEM;
    place->moved_to = moved_to.size ? key_of(moved_to, salt) : 0;
    char *own_url = slice_copy(place->path, path) + 1;
    if (!is_page) return 0;
    slice_copy(own_url, url);
    place->url = own_url;
    place->next_page = self->pages;
    self->pages = place;
    return 0;
}

/* A page that came without a type got no ending from the sink, so only its URL tells. */
static int note_place(void *conversion, const gyre_frontier_memo *memo) {
    bool is_page = has_ending_of_page(memo->path);
    if (!is_page && memo->path.size) {
        gyre_url *url;
        int err = gyre_url_parse(&url, memo->url.data, memo->url.size, NULL);
        if (err == -ENOMEM) return err;
        is_page = url && gyre__document_of(url, SLICE("")) != DOCUMENT_OTHER;
        gyre_url_free(url);
    }
    return add_place(conversion, memo->url, memo->path, memo->final_url, is_page);
}

static int open_held(gyre_sink *sink, const gyre_url *url, gyre_sink_held *held, void **body) {
    *held = (gyre_sink_held){0};
    return sink->ops->open(sink, &(gyre_sink_target){.url = url, .stored_before = true}, held,
                           body);
}

/* A file from an earlier run is still worth linking to when its URL has failed in this one. */
static int note_older_copy(struct conversion *self, gyre_slice text) {
    gyre_sink *sink = self->sink;
    gyre_url *url;
    gyre_sink_held held;
    void *body;
    char *path = NULL;
    int err =
        gyre_url_parse(&url, text.data, text.size, NULL) ?: open_held(sink, url, &held, &body);
    if (!err && !held.whole.path) sink->ops->abort(sink, body, true);
    if (!err && held.whole.path)
        err = sink->ops->commit(sink, body, &path)
                  ?: add_place(self, text, slice_of(path), SLICE(""), false);
    gyre_free(path);
    gyre_url_free(url);
    return err;
}

static const char *path_of(void *arg, gyre_slice url) {
    const struct conversion *self = arg;
    uint64_t key = key_of(url, self->crawl->salt);
    for (int hops = 0; hops <= HOPS_MAX; hops++) {
        const uint64_t *value = gyre__table_find(&self->places, key);
        const struct place *place = value ? pointer_in(*value) : NULL;
        if (!place || !place->moved_to) return place && *place->path ? place->path : NULL;
        key = place->moved_to;
    }
    return NULL;
}

static int gather(void *text, gyre_slice bytes) {
    return gyre_buffer_append(text, bytes.data, bytes.size);
}

/* Writes the new text to the open body, unless the file in place is right as it is. */
static int store_rewrite(struct conversion *self, struct rewrite *job, const gyre_sink_copy *copy,
                         void *body) {
    struct validators known = gyre__parse_notes(copy->notes);
    job->type = known.type;
    if ((job->document = gyre__document_of(job->url, known.type)) == DOCUMENT_OTHER) return 0;
    if (copy->size > GYRE_CRAWL_PAGE_MAX) return -GYRE_ETOO_LARGE;
    gyre_buffer *original = gyre_buffer_new(copy->size),
                *text = gyre_buffer_new(copy->size + copy->size / 8);
    int err = original && text ? gyre__read_back(copy, gather, &original) : -ENOMEM;
    if (!err) err = gyre__rewrite(job, gyre_buffer_bytes(original), &text);
    bool in_place = slice_equal(slice_of(copy->path), job->path);
    if (!err && !(in_place && slice_equal(gyre_buffer_bytes(original), gyre_buffer_bytes(text)))) {
        gyre_sink *sink = self->sink;
        gyre_sink_arrival arrival = {.notes = copy->notes, .rewrite = true};
        gyre_http_date_parse(&arrival.modified, known.modified);
        err = sink->ops->begin(sink, body, &arrival) ?: sink->ops->wait_for_room(sink, body);
        if (!err) err = sink->ops->write(sink, body, gyre_buffer_bytes(text));
    }
    gyre_buffer_free(original);
    gyre_buffer_free(text);
    return err;
}

static int convert_page(struct conversion *self, const struct place *page, const gyre_url *url) {
    gyre_sink *sink = self->sink;
    gyre_sink_held held;
    void *body;
    int err = open_held(sink, url, &held, &body);
    if (err) return err;
    struct rewrite job = {
        .url = url, .path = slice_of(page->path), .path_of = path_of, .arg = self};
    err = held.whole.path ? store_rewrite(self, &job, &held.whole, body) : -GYRE_EFOREIGN_FILE;
    if (err) {
        sink->ops->abort(sink, body, true);
        return err;
    }
    char *path = NULL;
    err = sink->ops->commit(sink, body, &path);
    gyre_free(path);
    return err;
}

/* One page's own trouble does not keep the others from being converted. */
static int convert_pages(void *arg) {
    struct conversion *self = arg;
    int err = 0;
    for (const struct place *page; !err && (page = self->pages);) {
        self->pages = page->next_page;
        gyre_url *url;
        err = gyre_url_parse(&url, page->url, strlen(page->url), NULL)
                  ?: convert_page(self, page, url);
        gyre_url_free(url);
        if (err != -GYRE_EFOREIGN_FILE && err != -GYRE_ETOO_LARGE && err != -ENOTSUP) continue;
        gyre__crawl_notice(self->crawl, "cannot convert the links of %s: %s", page->path,
                           gyre_strerror(err));
        self->crawl->progress->succeeded--;
        self->crawl->progress->failed++;
        err = 0;
    }
    return err;
}

int gyre__convert_links(gyre_crawl *crawl, gyre_sink *sink) {
    struct conversion conversion = {.crawl = crawl, .sink = sink};
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    int err =
        crawl->frontier->ops->review(crawl->frontier, GYRE_REVIEW_FETCHED, note_place, &conversion);
    for (gyre_slice rest = gyre_buffer_bytes(crawl->failures); !err && rest.size;
         rest = slice_skip(rest, strlen(rest.data) + 1))
        err = note_older_copy(&conversion, slice_of(rest.data));
    for (int i = 0; !err && i < PAGES_AT_ONCE; i++)
        err = gyre_spawn(&scope, convert_pages, &conversion);
    err = gyre_scope_end(&scope) ?: err;
    gyre__table_free_with(&conversion.places, gyre_free);
    return err;
}
