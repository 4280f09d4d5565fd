#include "crawl/crawler/leads.h"

#include "crawl/crawler/check.h"

int gyre__leads_flush(struct leads *self) {
    gyre_frontier *frontier = self->crawl->frontier;
    int err = self->count ? frontier->ops->add(frontier, self->entries, self->count) : 0;
    while (self->count)
        gyre_url_free(self->urls[--self->count]);
    return err;
}

/* Takes over `url`, which is NULL for text that is none. */
static int add(struct leads *self, gyre_url *url, gyre_slice text, const gyre_trail *trail) {
    size_t index = self->count++;
    self->urls[index] = url;
    self->trails[index] = *trail;
    self->entries[index] =
        (gyre_url_entry){.text = url ? without_fragment(url) : text, .trail = &self->trails[index]};
    return self->count == LEADS_PER_BATCH ? gyre__leads_flush(self) : 0;
}

/* `hops` goes on from the page's own count, or starts again. */
static gyre_trail next_trail(const struct leads *self, unsigned marks, bool hops) {
    if (hops) marks |= (self->trail->marks / MARK_HOP + 1U) * MARK_HOP;
    return (gyre_trail){.referrer = without_fragment(self->page),
                        .depth = self->trail->depth,
                        .marks = (uint16_t)marks,
                        .root = self->trail->root};
}

/* Where robots.txt is not known yet, it has its say when the URL's turn comes. */
static gyre_skip objection_to(const struct leads *self, const gyre_crawl_link *link,
                              const gyre_trail *trail) {
    const gyre_crawl_options *options = &self->crawl->options;
    if (trail->marks / MARK_HOP > HOPS_MAX) return GYRE_SKIP_DEPTH;
    gyre_skip trap = gyre__trap_in(link->url);
    if (trap) return trap;
    if (options->filter && !(trail->marks & (MARK_SEED | MARK_SITEMAP)) &&
        !options->filter(options->arg, link))
        return GYRE_SKIP_EXCLUDED;
    const struct origin *origin =
        options->ignore_robots ? NULL : gyre__origin_find(self->crawl, link->url);
    return origin && origin->robots && !gyre_robots_allows(origin->robots, link->url->target)
               ? GYRE_SKIP_ROBOTS
               : GYRE_SKIP_NONE;
}

/* `place` is the scope's verdict. */
static void judge(const struct leads *self, const gyre_crawl_link *link, gyre_skip place,
                  gyre_trail *trail) {
    bool probes = place && self->crawl->options.external;
    if (probes) trail->marks |= MARK_PROBE;
    trail->counts &= !place;
    trail->skip = place && !probes ? place : trail->skip ?: objection_to(self, link, trail);
}

static int add_faulty_link(struct leads *self, const gyre_reference *reference, int error) {
    if (error == -ENOMEM || error == -GYRE_EURL_SCHEME) return error == -ENOMEM ? error : 0;
    gyre_trail trail = next_trail(self, 0, false);
    trail.depth++;
    if (self->crawl->check)
        return gyre__check_faulty_link(self->crawl->check, reference, &trail, error);
    trail.skip = GYRE_SKIP_BAD_URL;
    return add(self, NULL, reference->text, &trail);
}

int gyre__leads_add_link(struct leads *self, const gyre_reference *reference,
                         const gyre_url *base) {
    gyre_crawl *crawl = self->crawl;
    gyre_url *url;
    int err = gyre__parse_link(&url, reference->text, base);
    if (err) return add_faulty_link(self, reference, err);

    bool is_page = reference->role == GYRE_ROLE_PAGE;
    gyre_trail trail = next_trail(self, is_page ? 0 : MARK_ASSET, !is_page);
    trail.depth++;
    trail.counts = is_page || reference->role == GYRE_ROLE_FRAME;
    if (is_page && self->nofollow) trail.skip = GYRE_SKIP_NOFOLLOW;
    if (is_page && trail.depth > crawl->options.depth) trail.skip = GYRE_SKIP_DEPTH;
    gyre_skip place = gyre__scope_place(crawl, url, trail.root);
    const gyre_crawl_link link = {url, self->page, reference->role, trail.depth,
                                  reference->nofollow};
    judge(self, &link, place == GYRE_SKIP_PARENT && !is_page ? GYRE_SKIP_NONE : place, &trail);
    if (crawl->check && trail.skip != GYRE_SKIP_HOST &&
        (err = gyre__check_link(crawl->check, trail.referrer, url, reference))) {
        gyre_url_free(url);
        return err;
    }
    return add(self, url, SLICE(""), &trail);
}

/* A seed stands for wherever it leads on the same site. */
static void move_root(const struct leads *self, const gyre_url *url, gyre_trail *trail) {
    gyre_crawl *crawl = self->crawl;
    gyre_skip place = gyre__scope_place(crawl, url, SLICE(""));
    if (place == GYRE_SKIP_HOST &&
        !slice_equal(without_www(url->host), without_www(self->page->host)))
        return;
    trail->root = place ? gyre__root_of(url) : SLICE("");
    if (place == GYRE_SKIP_HOST && !slice_equal(url->authority, self->page->authority))
        gyre__crawl_notice(crawl, "%s redirects to %s, so %.*s joins the scope",
                           self->page->href.data, url->href.data, (int)url->authority.size,
                           url->authority.data);
}

/* What was in scope stays so where it redirects on its own host. */
int gyre__leads_add_redirect(struct leads *self, gyre_slice target) {
    gyre_url *url;
    int err = gyre__parse_link(&url, target, NULL);
    if (err) return err;
    unsigned marks = self->trail->marks % MARK_HOP;
    gyre_trail trail = next_trail(self, marks & ~(unsigned)MARK_PROBE, true);
    if (marks & MARK_SEED) move_root(self, url, &trail);
    gyre_skip place =
        marks & MARK_SITEMAP ? GYRE_SKIP_NONE : gyre__scope_place(self->crawl, url, trail.root);
    if (place == GYRE_SKIP_PARENT && !(marks & MARK_PROBE)) place = GYRE_SKIP_NONE;
    const gyre_crawl_link link = {
        url, self->page, marks & MARK_ASSET ? GYRE_ROLE_ASSET : GYRE_ROLE_PAGE, trail.depth, false};
    if (place && (marks & MARK_SEED))
        trail.skip = place;
    else
        judge(self, &link, place, &trail);
    return add(self, url, target, &trail) ?: gyre__leads_flush(self);
}

/* A sitemap may be on any host; what it lists must be in scope. */
int gyre__leads_add_sitemap(struct leads *self, gyre_slice text, bool is_guess) {
    gyre_url *url;
    int err = gyre__parse_link(&url, text, self->page);
    if (err) return err == -ENOMEM ? err : 0;
    gyre_trail trail = next_trail(self, MARK_SITEMAP | (is_guess ? MARK_GUESS : 0), true);
    judge(self, &(gyre_crawl_link){.url = url}, GYRE_SKIP_NONE, &trail);
    return add(self, url, text, &trail) ?: gyre__leads_flush(self);
}
