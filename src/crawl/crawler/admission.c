/* Whether a URL may be asked for now: robots.txt, its origin's pace, and the scope that it brings.
 */
#include "crawl/crawler/visit.h"

void gyre__visit_skip(struct transfer *transfer, gyre_skip reason) {
    transfer->result.skip = reason;
    transfer->result.error = 0;
    transfer->result.kind = NULL;
    if (transfer->item->entry.trail->marks & MARK_SEED)
        gyre__transfer_fail(transfer, -GYRE_ESEED_SKIPPED, STAGE_REQUEST);
}

/* It uses up a try, though no request was made, or it would be retried for ever. */
static void fail_attempt(gyre_crawl *crawl, struct transfer *transfer, int error) {
    gyre__count_attempt(&crawl->options.fetch, transfer->item);
    gyre__transfer_fail(transfer, error, STAGE_REQUEST);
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
        gyre__visit_skip(transfer, GYRE_SKIP_ROBOTS);
    /* The job is not done until it answers; but an outside link is not broken for that. */
    if (err && !(transfer->result.skip && (marks & MARK_PROBE))) fail_attempt(crawl, transfer, err);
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
void gyre__visit_settle_seed(struct visit *self) {
    if (!self->is_tentative) return;
    self->is_tentative = false;
    gyre_frontier *frontier = self->harvest.leads.crawl->frontier;
    if (frontier->roots) frontier->roots->settle(frontier, self->item);
    if (--self->origin->tentative_seeds == 0)
        gyre_waitlist_wake_all(&self->origin->scope_settled, 0);
}

int gyre__visit_await_scope(struct visit *self) {
    gyre_crawl *crawl = self->harvest.leads.crawl;
    const gyre_frontier_roots *roots = crawl->frontier->roots;
    int err = roots ? roots->await(crawl->frontier, self->item) : 0;
    if (!err && self->origin->tentative_seeds)
        err = gyre_waitlist_park(&self->origin->scope_settled, NULL);
    return err ?: gyre__scope_catch_up(crawl);
}

int gyre__visit_take_root(gyre_crawl *crawl, struct leads *leads) {
    gyre_slice root = leads->trail->root;
    if (!root.size || gyre__scope_was_given(crawl, root)) return 0;
    leads->root = root;
    if (leads->trail->marks & MARK_TENTATIVE) gyre__scope_share(crawl, root);
    return gyre__scope_add(crawl, root, false);
}

void gyre__visit_admit(struct guide *guide, struct transfer *transfer) {
    gyre_crawl *crawl = crawl_of(guide);
    gyre_fetch_item *item = transfer->item;
    struct origin *origin = gyre__origin_add(crawl, item->url);
    gyre_buffer *home = origin ? gyre_buffer_new(sizeof(struct visit)) : NULL;
    if (!home) {
        fail_attempt(crawl, transfer, -ENOMEM);
        return;
    }
    const gyre_trail *trail = item->entry.trail;
    struct visit *self = transfer->guide_state = home->data;
    *self = (struct visit){.home = home,
                           .item = item,
                           .origin = origin,
                           .harvest.leads = {.crawl = crawl, .page = item->url, .trail = trail}};
    origin->tentative_seeds += self->is_tentative = trail->marks & MARK_TENTATIVE;
    if (gyre__scope_catch_up(crawl) != 0 ||
        (!self->is_tentative && gyre__visit_take_root(crawl, &self->harvest.leads) != 0)) {
        fail_attempt(crawl, transfer, -ENOMEM);
        return;
    }
    if (!obey_robots(crawl, self, transfer)) return;
    int64_t now = gyre_now();
    if (take_turn(self, item, now)) self->started = now;
    if (trail->marks & MARK_SITEMAP) transfer->sink = NULL;
}

void gyre__visit_end_request(gyre_crawl *crawl, struct visit *self, gyre_fetch_item *item) {
    struct origin *origin = self->origin;
    int64_t now = gyre_now();
    gyre__origin_note_time(crawl, origin, now - self->started);
    if (!self->has_turn) return;
    origin->busy = false;
    origin->next_request_at = now + origin->delay;
    if (item->host_resumes_at < origin->next_request_at)
        item->host_resumes_at = origin->next_request_at;
}
