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
    int64_t started;   /* or 0 if no request was made */
    bool has_turn;     /* at an origin with a delay */
    bool is_tentative; /* and counted as such by its origin */
    bool goes_round;   /* a circle of redirects has ended at an earlier URL */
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

/* Returns whether the request may go. */
static bool obey_robots(gyre_crawl *crawl, struct visit *self, struct transfer *transfer) {
    gyre_fetch_item *item = transfer->item;
    unsigned marks = item->entry.trail->marks;
    bool obeys = !crawl->options.ignore_robots;
    if (!obeys && !(crawl->options.sitemaps && (marks & MARK_SEED))) return true;
    int err = gyre__origin_ask_robots(crawl, self->origin, item->url);
    if (!obeys && (!err || item->attempts + 1 >= crawl->options.fetch.attempts)) {
        if (err)
            gyre__crawl_notice(crawl, "cannot learn the sitemaps of %s: %s", self->origin->name,
                               gyre_strerror(err));
        return true;
    }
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

/* What a page's links mean can hang on the answer to another seed of its host. */
static void settle_seed(struct visit *self) {
    if (self->is_tentative && --self->origin->tentative_seeds == 0)
        gyre_waitlist_wake_all(&self->origin->scope_settled, 0);
    self->is_tentative = false;
}

static int await_scope(struct visit *self) {
    return self->origin->tentative_seeds ? gyre_waitlist_park(&self->origin->scope_settled, NULL)
                                         : 0;
}

static int take_root(gyre_crawl *crawl, struct leads *leads) {
    gyre_slice root = leads->trail->root;
    if (!root.size || gyre__scope_was_given(crawl, root)) return 0;
    leads->root = root;
    return gyre__scope_add(crawl, root, false);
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
    origin->tentative_seeds += self->is_tentative = trail->marks & MARK_TENTATIVE;
    if (!self->is_tentative && take_root(crawl, &self->harvest.leads) != 0) {
        gyre__count_attempt(&crawl->options.fetch, item);
        gyre__transfer_fail(transfer, -ENOMEM, STAGE_REQUEST);
        return;
    }
    if (!obey_robots(crawl, self, transfer)) return;
    int64_t now = gyre_now();
    if (take_turn(self, item, now)) self->started = now;
    if (trail->marks & MARK_SITEMAP) transfer->sink = NULL;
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
    int err = self->is_tentative ? take_root(crawl_of(guide), &self->harvest.leads) : 0;
    settle_seed(self);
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
    if ((err = await_scope(self) ?: gyre__harvest_finish(&self->harvest))) {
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
    settle_seed(self);
    if (self->started) end_request(crawl, self, transfer->item);
    int err = self->started && !result->error ? take_in(crawl, self, transfer) : 0;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK); /* or it would count as done */
    if (result->error == -GYRE_EPRIVATE_ADDRESS)
        skip(transfer, GYRE_SKIP_PRIVATE);
    else if ((transfer->item->entry.trail->marks & MARK_GUESS) &&
             ((result->error == -GYRE_ESITEMAP && !self->harvest.found_any) ||
              (result->status / 100 == 4 && !gyre__is_passing_status(result->status))))
        skip(transfer, GYRE_SKIP_NO_SITEMAP);
    gyre__harvest_free(&self->harvest);
    gyre_buffer_free(self->body);
    gyre_buffer_free(self->home);
    return err;
}

const struct guide gyre__crawler_guide = {admit, adjust, begin, read_body, leave};
