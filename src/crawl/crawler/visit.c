/* What the crawler makes of one URL's answer. */
#include "crawl/crawler/visit.h"

#include "crawl/crawler/check.h"

enum {
    WORTH_THE_CONNECTION = 64 * 1024 /* a checked body up to this size is read to its end */
};

static int add_sitemaps(struct visit *self) {
    const gyre_url *seed = self->harvest.leads.page;
    bool is_one =
        slice_ends_with(seed->path, SLICE(".xml")) || slice_ends_with(seed->path, SLICE(".xml.gz"));
    int err = is_one ? gyre__leads_add_sitemap(&self->harvest.leads, seed->href, false) : 0;
    if (self->origin->sitemaps_added) return err;
    size_t cursor = 0, count = is_one;
    self->origin->sitemaps_added = true;
    for (gyre_slice url; !err && self->origin->robots &&
                         gyre_robots_next_sitemap(self->origin->robots, &cursor, &url);
         count++)
        err = gyre__leads_add_sitemap(&self->harvest.leads, url, false);
    return err || count
               ? err
               : gyre__leads_add_sitemap(&self->harvest.leads, SLICE("/sitemap.xml"), true);
}

static bool leads_back(const gyre_crawl *crawl, uint64_t key, uint64_t start) {
    const uint64_t *next = &key;
    for (int hops = 0; next && *next != start && hops < HOPS_MAX; hops++)
        next = gyre__table_find(&crawl->redirects, *next);
    return next && *next == start;
}

/* A redirect is a link like any other, so its target is fetched once, if it is in scope. But one
 * that closes a circle is followed: that is a loop, unless a cookie that was set on the way ends
 * it. */
static int on_redirect(void *arg, const gyre_url *next) {
    struct transfer *transfer = arg;
    struct visit *self = transfer->guide_state;
    gyre_crawl *crawl = self->harvest.leads.crawl;
    uint64_t own = key_of(without_fragment(transfer->url), crawl->salt);
    uint64_t key = key_of(without_fragment(next), crawl->salt);
    if (leads_back(crawl, key, own)) return 1;
    if (transfer->item->entry.trail->marks / MARK_HOP >= HOPS_MAX) return -GYRE_EHTTP_REDIRECTS;
    uint64_t *target = gyre__table_add(&crawl->redirects, own);
    gyre_url *bare;
    if (!target || gyre__parse_link(&bare, next->href, NULL) != 0) return -ENOMEM;
    *target = key;
    int err = gyre__note_redirect(transfer, without_fragment(bare));
    gyre_url_free(bare);
    transfer->result.redirects = !err;
    return err;
}

static void adjust(struct guide *guide, struct transfer *transfer, gyre_http_request *request) {
    gyre__origin_address(crawl_of(guide), ((struct visit *)transfer->guide_state)->origin, request);
    request->on_redirect = on_redirect;
    request->on_redirect_arg = transfer;
}

static int begin(struct guide *guide, struct transfer *transfer, gyre_slice type, int64_t length) {
    struct visit *self = transfer->guide_state;
    unsigned marks = transfer->item->entry.trail->marks;
    if (transfer->redirected_to &&
        !slice_equal(transfer->result.final_url, without_fragment(transfer->url))) {
        self->goes_round = transfer->result.redirects = true;
        return INTEREST_ENOUGH;
    }
    int err = self->is_tentative ? gyre__visit_take_root(crawl_of(guide), &self->harvest.leads) : 0;
    gyre__visit_settle_seed(self);
    if (err) return err;
    self->document =
        marks & MARK_SITEMAP ? DOCUMENT_SITEMAP : gyre__document_of(transfer->url, type);
    if (self->document == DOCUMENT_OTHER ||
        (self->document == DOCUMENT_CSS && (marks & MARK_PROBE))) {
        bool only_checks = crawl_of(guide)->check && !transfer->sink;
        return only_checks && (length < 0 || length > WORTH_THE_CONNECTION) ? INTEREST_ENOUGH
                                                                            : INTEREST_NONE;
    }
    return gyre__harvest_begin(&self->harvest, self->document, type) ?: INTEREST_READ;
}

static bool is_for_on_page(const struct visit *self) {
    const struct leads *leads = &self->harvest.leads;
    return leads->crawl->options.on_page && self->document == DOCUMENT_HTML &&
           !(leads->trail->marks & (MARK_PROBE | MARK_FRINGE));
}

static int read_body(void *transfer, gyre_slice bytes) {
    struct visit *self = ((struct transfer *)transfer)->guide_state;
    int err = 0;
    if (is_for_on_page(self))
        err = gyre_buffer_bytes(self->body).size + bytes.size > GYRE_CRAWL_PAGE_MAX
                  ? -GYRE_ETOO_LARGE
                  : gyre_buffer_append(&self->body, bytes.data, bytes.size);
    return err ?: gyre__harvest_feed(&self->harvest, bytes);
}

/* Returns what should stop the crawl. */
static int take_in(gyre_crawl *crawl, struct visit *self, struct transfer *transfer) {
    struct leads *leads = &self->harvest.leads;
    if (transfer->result.redirects)
        return gyre__leads_add_redirect(leads, transfer->result.final_url, self->goes_round);
    int err = 0;
    if (crawl->options.sitemaps && (leads->trail->marks & MARK_SEED)) err = add_sitemaps(self);
    if (err || transfer->interest != INTEREST_READ) return err;
    if ((err = gyre__visit_await_scope(self) ?: gyre__harvest_finish(&self->harvest))) {
        gyre__transfer_fail(transfer, err, STAGE_BODY);
        return 0;
    }
    if (crawl->check && self->document == DOCUMENT_HTML)
        err = gyre__check_page_read(crawl->check, without_fragment(leads->page));
    if (err || !is_for_on_page(self)) return err;
    const gyre_crawl_page page = {leads->page, leads->trail, gyre_buffer_bytes(self->body)};
    return crawl->options.on_page(crawl->options.arg, &page);
}

static int leave(struct guide *guide, struct transfer *transfer) {
    gyre_crawl *crawl = crawl_of(guide);
    struct visit *self = transfer->guide_state;
    if (!self) return 0;
    const gyre_fetch_result *result = &transfer->result;
    gyre__visit_settle_seed(self);
    if (self->started) gyre__visit_end_request(crawl, self, transfer->item);
    int err = self->started && !result->error ? take_in(crawl, self, transfer) : 0;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK); /* or it would count as done */
    if (result->error == -GYRE_EPRIVATE_ADDRESS)
        gyre__visit_skip(transfer, GYRE_SKIP_PRIVATE);
    else if ((transfer->item->entry.trail->marks & MARK_GUESS) &&
             ((result->error == -GYRE_ESITEMAP && !self->harvest.found_any) ||
              (result->status / 100 == 4 && !gyre__is_passing_status(result->status))))
        gyre__visit_skip(transfer, GYRE_SKIP_NO_SITEMAP);
    gyre__harvest_free(&self->harvest);
    gyre_buffer_free(self->body);
    gyre_buffer_free(self->home);
    return err;
}

const struct guide gyre__crawler_guide = {gyre__visit_admit, adjust, begin, read_body, leave};
