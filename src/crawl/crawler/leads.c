#include "crawl/crawler/leads.h"

#include "crawl/crawler/check.h"
#include "crawl/crawler/harvest.h"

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

/* Adds it with an ending that sets it apart, and flushes. */
static int add_apart(struct leads *self, gyre_url *url, gyre_slice ending,
                     const gyre_trail *trail) {
    gyre_slice bare = without_fragment(url);
    gyre_buffer *text = NULL;
    int err = gyre_buffer_append(&text, bare.data, bare.size)
                  ?: gyre_buffer_append(&text, ending.data, ending.size);
    if (!err) err = add(self, NULL, gyre_buffer_bytes(text), trail) ?: gyre__leads_flush(self);
    gyre_buffer_free(text);
    gyre_url_free(url);
    return err;
}

/* `hops` goes on from the page's own count, or starts again. */
static gyre_trail next_trail(const struct leads *self, unsigned marks, bool hops) {
    if (hops) marks |= (self->trail->marks / MARK_HOP + 1U) * MARK_HOP;
    return (gyre_trail){.referrer = without_fragment(self->page),
                        .depth = self->trail->depth,
                        .marks = (uint16_t)marks,
                        .root = self->root};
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

/* `place` is the scope's verdict. It must not hide a nofollow, which would hold if it changed. */
static void judge(const struct leads *self, const gyre_crawl_link *link, gyre_skip place,
                  gyre_trail *trail) {
    bool probes = place && self->crawl->options.external;
    if (probes) trail->marks |= place == GYRE_SKIP_HOST ? MARK_PROBE : MARK_FRINGE;
    trail->counts &= !place;
    if (trail->skip == GYRE_SKIP_NOFOLLOW && may_join_late(self->crawl, place)) return;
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

static bool leads_deeper(const gyre_url *page, const gyre_url *url) {
    gyre_slice own = gyre__root_of(page), other = gyre__root_of(url);
    return other.size > own.size && slice_starts_with(other, own);
}

/* Mentions are kept until their URL is fetched, so those of one that never will be are not. */
static bool may_be_fetched(const gyre_crawl *crawl, const gyre_url *url, gyre_skip skip) {
    if (may_join_late(crawl, skip)) return true;
    if (skip == GYRE_SKIP_PARENT) /* unless another page turns out to need it */
        return gyre__document_of(url, SLICE("")) != DOCUMENT_HTML;
    return !skip || skip == GYRE_SKIP_NOFOLLOW || skip == GYRE_SKIP_DEPTH;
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
    if (is_page && self->is_echo && leads_deeper(self->page, url)) trail.skip = GYRE_SKIP_REPEATS;
    gyre_skip place = gyre__scope_place(crawl, url);
    if (place == GYRE_SKIP_PARENT && !is_page) place = GYRE_SKIP_NONE;
    if (place && (self->trail->marks & MARK_FRINGE)) {
        gyre_url_free(url);
        return 0;
    }
    const gyre_crawl_link link = {url, self->page, reference->role, trail.depth,
                                  reference->nofollow};
    judge(self, &link, place, &trail);
    if (crawl->check && may_be_fetched(crawl, url, trail.skip) &&
        (err = gyre__check_link(crawl->check, trail.referrer, url, reference))) {
        gyre_url_free(url);
        return err;
    }
    return add(self, url, SLICE(""), &trail);
}

static int add_if_in_scope(struct leads *self, const gyre_url *url,
                           const gyre_frontier_memo *memo) {
    gyre_trail trail = memo->trail;
    bool is_asset = trail.marks & MARK_ASSET;
    gyre_skip place = gyre__scope_place(self->crawl, url);
    const gyre_crawl_link link = {url, self->page, is_asset ? GYRE_ROLE_ASSET : GYRE_ROLE_PAGE,
                                  trail.depth, false};
    if (place == GYRE_SKIP_HOST ||
        (!is_asset && (place || trail.depth > self->crawl->options.depth)) ||
        objection_to(self, &link, &trail))
        return 0;
    trail.skip = GYRE_SKIP_NONE;
    trail.counts = !is_asset;
    return add(self, NULL, memo->url, &trail) ?: gyre__leads_flush(self) ?: 1;
}

int gyre__leads_add_latecomer(gyre_crawl *crawl, const gyre_frontier_memo *skipped) {
    int err = gyre__scope_catch_up(crawl);
    if (err || !crawl->scope_grew || !may_join_late(crawl, skipped->trail.skip)) return err;
    gyre_url *url = NULL, *page = NULL;
    int result = gyre__parse_link(&url, skipped->url, NULL)
                     ?: gyre__parse_link(&page, skipped->trail.referrer, NULL);
    if (!result)
        result = add_if_in_scope(&(struct leads){.crawl = crawl, .page = page}, url, skipped);
    else if (result != -ENOMEM)
        result = 0;
    gyre_url_free(url);
    gyre_url_free(page);
    return result;
}

/* A seed stands for wherever it leads on the same site. */
static int move_seed(const struct leads *self, const gyre_url *url, gyre_trail *trail) {
    gyre_crawl *crawl = self->crawl;
    gyre_skip place = gyre__scope_place(crawl, url);
    if (!slice_equal(without_www(url->host), without_www(self->page->host))) {
        trail->skip = place == GYRE_SKIP_HOST ? place : GYRE_SKIP_NONE;
        trail->root = SLICE("");
        trail->marks &= (uint16_t)~MARK_TENTATIVE;
        return 0;
    }
    if (place == GYRE_SKIP_HOST)
        gyre__crawl_notice(crawl, "%s redirects to %s, so %.*s joins the scope",
                           self->page->href.data, url->href.data, (int)url->authority.size,
                           url->authority.data);
    if (!self->trail->root.size) return 0;
    int err = gyre__scope_follow_seed(crawl, self->trail, url, trail);
    if (!err)
        gyre__scope_share(crawl, trail->marks & MARK_TENTATIVE ? url->authority : trail->root);
    return err;
}

/* What was in scope stays so where it redirects on its own host. */
int gyre__leads_add_redirect(struct leads *self, gyre_slice target, bool again) {
    gyre_url *url;
    int err = gyre__parse_link(&url, target, NULL);
    if (err) return err;
    unsigned marks = self->trail->marks % MARK_HOP, outside = MARK_PROBE | MARK_FRINGE;
    gyre_trail trail = next_trail(self, marks & ~outside, true);
    if ((marks & MARK_SEED) && (err = move_seed(self, url, &trail))) {
        gyre_url_free(url);
        return err;
    }
    gyre_skip place =
        marks & (MARK_SITEMAP | MARK_SEED) ? GYRE_SKIP_NONE : gyre__scope_place(self->crawl, url);
    if (place == GYRE_SKIP_PARENT && !(marks & outside)) place = GYRE_SKIP_NONE;
    const gyre_crawl_link link = {
        url, self->page, marks & MARK_ASSET ? GYRE_ROLE_ASSET : GYRE_ROLE_PAGE, trail.depth, false};
    judge(self, &link, place, &trail);
    return add_apart(self, url,
                     again                  ? ONCE_MORE
                     : marks & MARK_SITEMAP ? AS_SITEMAP
                                            : SLICE(""),
                     &trail);
}

/* A sitemap may be on any host; what it lists must be in scope. */
int gyre__leads_add_sitemap(struct leads *self, gyre_slice text, bool is_guess) {
    gyre_url *url;
    int err = gyre__parse_link(&url, text, self->page);
    if (err) return err == -ENOMEM ? err : 0;
    gyre_trail trail = next_trail(self, MARK_SITEMAP | (is_guess ? MARK_GUESS : 0), true);
    judge(self, &(gyre_crawl_link){.url = url}, GYRE_SKIP_NONE, &trail);
    return add_apart(self, url, AS_SITEMAP, &trail);
}
