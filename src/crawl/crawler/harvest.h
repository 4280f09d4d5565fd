/* Takes the links out of one body as it streams past. They are held until its end, as a <base> or a
 * robots meta tag may come after them. */
#ifndef GYRE_CRAWL_CRAWLER_HARVEST_H
#define GYRE_CRAWL_CRAWLER_HARVEST_H

#include <gyre/sitemap.h>

#include "crawl/crawler/leads.h"

enum document {
    DOCUMENT_OTHER,
    DOCUMENT_HTML,
    DOCUMENT_CSS,
    DOCUMENT_SITEMAP
};

/* By its Content-Type, or where that says nothing by its name. Never a sitemap. */
enum document gyre__document_of(const gyre_url *url, gyre_slice type);

/* Starts a link finder for HTML or CSS of that type. */
int gyre__links_for(gyre_links **links, enum document document, gyre_slice type,
                    gyre_links_fn on_reference, void *arg, unsigned flags);

/* Ready with `leads` ready, and zeroed otherwise. */
struct harvest {
    struct leads leads;
    gyre_links *links;
    gyre_sitemap *sitemap;
    gyre_url *base;     /* or NULL */
    gyre_buffer *held;  /* references, each before its text */
    struct table known; /* those held or added */
    bool has_own_fragment, found_any;
};

/* The last two may park. */
int gyre__harvest_begin(struct harvest *harvest, enum document document, gyre_slice type);
int gyre__harvest_feed(struct harvest *harvest, gyre_slice bytes);
int gyre__harvest_finish(struct harvest *harvest);

void gyre__harvest_free(struct harvest *harvest);

#endif
