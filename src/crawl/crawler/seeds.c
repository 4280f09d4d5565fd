/* Where a crawl starts. */
#include <gyre/memory.h>

#include "base/list.h"
#include "crawl/crawler/crawler.h"

struct seed {
    gyre_link link;
    gyre_url *url; /* or NULL */
    gyre_url_entry entry;
    gyre_trail trail;
    char text[];
};

/* Takes over `*url`. */
static int drop_credentials(gyre_url **url) {
    gyre_url *whole = *url;
    if (!whole->username.size && !whole->password.size) return 0;
    /* Without its scheme it is relative to itself, and keeps nothing else. */
    gyre_buffer *text = NULL;
    gyre_slice rest = slice_between(whole->authority.data, slice_end(whole->href));
    *url = NULL;
    int err = gyre_buffer_append(&text, "//", 2) ?: gyre_buffer_append(&text, rest.data, rest.size);
    if (!err) err = gyre_url_parse(url, text->data, text->end, whole);
    gyre_buffer_free(text);
    gyre_url_free(whole);
    return err;
}

int gyre__parse_link(gyre_url **url, gyre_slice text, const gyre_url *base) {
    return gyre_url_parse(url, text.data, text.size, base) ?: drop_credentials(url);
}

static int trust_origin(gyre_crawl *crawl, const gyre_url *url) {
    struct origin *origin = gyre__origin_add(crawl, url);
    if (!origin) return -ENOMEM;
    origin->is_seeds = true;
    if (origin->credentials || (!url->username.size && !url->password.size) ||
        slice_equal(url->password, SLICE("***")))
        return 0;
    gyre_buffer *text = origin->credentials =
        gyre_buffer_new(url->username.size + url->password.size + 2);
    if (!text) return -ENOMEM;
    text->end = gyre_url_credentials(text->data, url);
    text->data[text->end++] = '\0';
    return 0;
}

static int add_entry(gyre_crawl *crawl, const gyre_url_entry *entry) {
    struct seed *seed = gyre_alloc_zeroed(sizeof *seed + entry->text.size);
    if (!seed) return -ENOMEM;
    list_append(&crawl->seeds, &seed->link);
    crawl->seed_count++;
    seed->trail = (gyre_trail){.marks = MARK_SEED, .counts = true};
    seed->entry = (gyre_url_entry){
        .text = slice_between(seed->text, slice_copy(seed->text, entry->text)),
        .line = entry->line,
        .error =
            entry->error ?: gyre_url_parse(&seed->url, entry->text.data, entry->text.size, NULL),
        .trail = &seed->trail,
    };
    if (seed->entry.error) return seed->entry.error == -ENOMEM ? -ENOMEM : 0;
    int err = trust_origin(crawl, seed->url) ?: drop_credentials(&seed->url);
    if (err) return err;
    seed->entry.text = without_fragment(seed->url);
    crawl->identity += key_of(seed->entry.text, 0); /* in any order */
    return gyre__trust_host(crawl, seed->url->host, seed->url)
               ?: gyre__scope_add_seed(crawl, seed->url, &seed->trail);
}

int gyre_crawl_add_seed(gyre_crawl *crawl, const char *url) {
    return add_entry(crawl, &(gyre_url_entry){.text = slice_of(url)});
}

/* What the list reader takes for a frontier. */
struct intake {
    gyre_frontier base;
    gyre_crawl *crawl;
};

static int take_entries(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    int err = 0;
    for (size_t i = 0; !err && i < count; i++)
        err = add_entry(((struct intake *)frontier)->crawl, &entries[i]);
    return err;
}

int gyre_crawl_add_list(gyre_crawl *crawl, int fd) {
    static const gyre_frontier_ops ops = {.add = take_entries};
    struct intake intake = {.base.ops = &ops, .crawl = crawl};
    return gyre_frontier_add_list(&intake.base, fd, NULL);
}

size_t gyre_crawl_seed_count(const gyre_crawl *crawl) {
    return crawl->seed_count;
}

int gyre__seeds_enter(gyre_crawl *crawl) {
    int err = 0;
    list_for_each (link, &crawl->seeds) {
        const struct seed *seed = container_of(link, struct seed, link);
        if (!err) err = crawl->frontier->ops->add(crawl->frontier, &seed->entry, 1);
    }
    gyre__seeds_free(crawl);
    crawl->frontier->ops->seal(crawl->frontier);
    return err;
}

void gyre__seeds_free(gyre_crawl *crawl) {
    for (gyre_link *link; (link = list_shift(&crawl->seeds));) {
        struct seed *seed = container_of(link, struct seed, link);
        gyre_url_free(seed->url);
        gyre_free(seed);
    }
}
