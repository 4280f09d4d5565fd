/* What the crawler adds to the engine's attempt at one URL. */
#include "base/list.h"
#include "crawl/crawler/check.h"
#include "crawl/crawler/harvest.h"

enum {
    WORTH_THE_CONNECTION = 64 * 1024 /* a checked body up to this size is read to its end */
};

struct visit {
    gyre_buffer *home; /* the pooled memory that this lives in */
    struct origin *origin;
    int64_t started; /* or 0 if no request was made */
    bool has_turn;   /* at an origin with a delay */
    enum document document;
    gyre_buffer *body; /* for on_page */
    struct harvest harvest;
};

static gyre_crawl *crawl_of(struct guide *guide) {
    return container_of(guide, gyre_crawl, guide);
}

static void skip(struct transfer *transfer, gyre_skip reason) {
    transfer->result.skip = reason;
    transfer->result.error = 0;
    transfer->result.kind = NULL;
    if (transfer->item->entry.trail->marks & MARK_SEED)
        gyre__transfer_fail(transfer, -GYRE_ESEED_SKIPPED, STAGE_REQUEST);
}

static int add_sitemaps(struct visit *self) {
    size_t cursor = 0, count = 0;
    int err = 0;
    self->origin->sitemaps_added = true;
    for (gyre_slice url; !err && self->origin->robots &&
                         gyre_robots_next_sitemap(self->origin->robots, &cursor, &url);
         count++)
        err = gyre__leads_add_sitemap(&self->harvest.leads, url, false);
    return err || count
               ? err
               : gyre__leads_add_sitemap(&self->harvest.leads, SLICE("/sitemap.xml"), true);
}

/* Returns whether the request may go. */
static bool obey_robots(gyre_crawl *crawl, struct visit *self, struct transfer *transfer) {
    gyre_fetch_item *item = transfer->item;
    unsigned marks = item->entry.trail->marks;
    bool obeys = !crawl->options.ignore_robots;
    if (!obeys && !(crawl->options.sitemaps && (marks & MARK_SEED))) return true;
    int err = gyre__origin_ask_robots(crawl, self->origin, item->url);
    if (!obeys) return true;
    if (err == -GYRE_EROBOTS_UNAVAILABLE ||
        (!err && !gyre_robots_allows(self->origin->robots, item->url->target)))
        skip(transfer, GYRE_SKIP_ROBOTS);
    /* The job is not done until it answers; but an outside link is not broken for that. */
    if (err && !(transfer->result.skip && (marks & MARK_PROBE))) {
        gyre__count_attempt(&crawl->options.fetch, item);
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
    }
    return !err && !transfer->result.skip;
}

/* An item that comes too early goes back, and so holds up no other host. */
static bool take_turn(struct visit *self, gyre_fetch_item *item, int64_t now) {
    struct origin *origin = self->origin;
    bool may_overlap = origin->busy || (origin->delay && item->shares_host);
    int64_t due = may_overlap ? now + origin->delay : origin->next_request_at;
    item->host_delay = origin->delay;
    if (now < due) {
        item->retry_at = item->host_resumes_at = due;
        if (item->attempts) item->deadline = later_by(item->deadline, due - now);
        return false;
    }
    origin->busy = self->has_turn = origin->delay;
    return true;
}

static void admit(struct guide *guide, struct transfer *transfer) {
    gyre_crawl *crawl = crawl_of(guide);
    gyre_fetch_item *item = transfer->item;
    struct origin *origin = gyre__origin_add(crawl, item->url);
    gyre_buffer *home = origin ? gyre_buffer_new(sizeof(struct visit)) : NULL;
    if (!home) {
        gyre__count_attempt(&crawl->options.fetch, item);
        gyre__transfer_fail(transfer, -ENOMEM, STAGE_REQUEST);
        return;
    }
    const gyre_trail *trail = item->entry.trail;
    struct visit *self = transfer->guide_state = home->data;
    *self = (struct visit){.home = home,
                           .origin = origin,
                           .harvest.leads = {.crawl = crawl, .page = item->url, .trail = trail}};
    if (!obey_robots(crawl, self, transfer)) return;
    int64_t now = gyre_now();
    if (take_turn(self, item, now)) self->started = now;
    if ((trail->marks & MARK_GUESS) ||
        ((trail->marks & MARK_SITEMAP) && gyre__scope_place(crawl, item->url, trail->root)))
        transfer->sink = NULL;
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
    self->document =
        marks & MARK_SITEMAP ? DOCUMENT_SITEMAP : gyre__document_of(transfer->url, type);
    if (self->document == DOCUMENT_OTHER ||
        (self->document == DOCUMENT_CSS && (marks & MARK_PROBE))) {
        bool only_checks = crawl_of(guide)->check && !transfer->sink;
        return only_checks && (length < 0 || length > WORTH_THE_CONNECTION) ? INTEREST_ENOUGH
                                                                            : INTEREST_NONE;
    }
    int err = transfer->redirected_to
                  ? gyre__parse_link(&self->harvest.base, transfer->result.final_url, NULL)
                  : 0;
    return err ?: gyre__harvest_begin(&self->harvest, self->document, type) ?: INTEREST_READ;
}

static bool is_for_on_page(const struct visit *self) {
    const struct leads *leads = &self->harvest.leads;
    return leads->crawl->options.on_page && self->document == DOCUMENT_HTML &&
           !(leads->trail->marks & MARK_PROBE);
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
        return gyre__leads_add_redirect(leads, transfer->result.final_url);
    int err = 0;
    if (crawl->options.sitemaps && (leads->trail->marks & MARK_SEED) &&
        !self->origin->sitemaps_added)
        err = add_sitemaps(self);
    if (err || transfer->interest != INTEREST_READ) return err;
    if ((err = gyre__harvest_finish(&self->harvest))) {
        gyre__transfer_fail(transfer, err, STAGE_BODY);
        return 0;
    }
    if (crawl->check && self->document == DOCUMENT_HTML)
        err = gyre__check_page_read(crawl->check, without_fragment(leads->page));
    if (err || !is_for_on_page(self)) return err;
    const gyre_crawl_page page = {leads->page, leads->trail, gyre_buffer_bytes(self->body)};
    return crawl->options.on_page(crawl->options.arg, &page);
}

static void end_request(gyre_crawl *crawl, struct visit *self, gyre_fetch_item *item) {
    struct origin *origin = self->origin;
    int64_t now = gyre_now();
    gyre__origin_note_time(crawl, origin, now - self->started);
    if (!self->has_turn) return;
    origin->busy = false;
    origin->next_request_at = now + origin->delay;
    if (item->host_resumes_at < origin->next_request_at)
        item->host_resumes_at = origin->next_request_at;
}

static int leave(struct guide *guide, struct transfer *transfer) {
    gyre_crawl *crawl = crawl_of(guide);
    struct visit *self = transfer->guide_state;
    if (!self) return 0;
    const gyre_fetch_result *result = &transfer->result;
    if (self->started) end_request(crawl, self, transfer->item);
    int err = self->started && !result->error ? take_in(crawl, self, transfer) : 0;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK); /* or it would count as done */
    if (result->error == -GYRE_EPRIVATE_ADDRESS)
        skip(transfer, GYRE_SKIP_PRIVATE);
    else if ((transfer->item->entry.trail->marks & MARK_GUESS) &&
             (result->error == -GYRE_ESITEMAP || result->status / 100 == 4))
        skip(transfer, GYRE_SKIP_NO_SITEMAP);
    gyre__harvest_free(&self->harvest);
    gyre_buffer_free(self->body);
    gyre_buffer_free(self->home);
    return err;
}

const struct guide gyre__crawler_guide = {admit, adjust, begin, read_body, leave};
