/* What the crawler adds to the engine's attempt at one URL. */
#ifndef GYRE_CRAWL_CRAWLER_VISIT_H
#define GYRE_CRAWL_CRAWLER_VISIT_H

#include "base/list.h"
#include "crawl/crawler/harvest.h"

struct visit {
    gyre_buffer *home; /* the pooled memory that this lives in */
    const gyre_fetch_item *item;
    struct origin *origin;
    int64_t started;   /* or 0 if no request was made */
    bool has_turn;     /* at an origin with a delay */
    bool is_tentative; /* and counted as such by its origin */
    bool goes_round;   /* a circle of redirects has ended at an earlier URL */
    enum document document;
    gyre_buffer *body; /* for on_page */
    struct harvest harvest;
};

static inline gyre_crawl *crawl_of(struct guide *guide) {
    return container_of(guide, gyre_crawl, guide);
}

/* admission.c */

/* The guide's first call, which makes the visit; and its undoing, if a request was `started`. */
void gyre__visit_admit(struct guide *guide, struct transfer *transfer);
void gyre__visit_end_request(gyre_crawl *crawl, struct visit *visit, gyre_fetch_item *item);

/* Turns the result into a skip, which for a seed is a failure. */
void gyre__visit_skip(struct transfer *transfer, gyre_skip reason);

/* Brings the trail's root into scope, and has the page's links carry it on. */
int gyre__visit_take_root(gyre_crawl *crawl, struct leads *leads);

void gyre__visit_settle_seed(struct visit *visit);

/* Parks until the origin's tentative seeds are settled, those of other workers too. */
int gyre__visit_await_scope(struct visit *visit);

#endif
