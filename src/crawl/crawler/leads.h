/* The URLs that one page leads to, on their way to the frontier: which are to be fetched, and why
 * the others are not. The calls that add may park, and return 0 or the frontier's error. */
#ifndef GYRE_CRAWL_CRAWLER_LEADS_H
#define GYRE_CRAWL_CRAWLER_LEADS_H

#include "crawl/crawler/crawler.h"

enum {
    LEADS_PER_BATCH = 32
};

/* Ready with its first four fields, and zeroed otherwise. */
struct leads {
    gyre_crawl *crawl;
    const gyre_url *page;
    const gyre_trail *trail;
    gyre_slice root; /* for them to carry on */
    bool nofollow;   /* the page's robots meta tag says so */
    bool is_echo;    /* so its links to deeper folders are a trap */
    size_t count;
    gyre_url_entry entries[LEADS_PER_BATCH];
    gyre_trail trails[LEADS_PER_BATCH];
    gyre_url *urls[LEADS_PER_BATCH];
};

/* The reference's text must last until the flush. */
int gyre__leads_add_link(struct leads *leads, const gyre_reference *reference,
                         const gyre_url *base);

/* These flush. A target that was fetched before can be had `again`. */
int gyre__leads_add_redirect(struct leads *leads, gyre_slice target, bool again);
int gyre__leads_add_sitemap(struct leads *leads, gyre_slice text, bool is_guess);

int gyre__leads_flush(struct leads *leads);

/* Adds a skipped URL again if the answer to a seed has since brought it into scope. Returns 1 if it
 * has, 0, or an error. */
int gyre__leads_add_latecomer(gyre_crawl *crawl, const gyre_frontier_memo *skipped);

#endif
