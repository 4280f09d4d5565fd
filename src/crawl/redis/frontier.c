#include "crawl/redis/frontier.h"

#include <gyre/error.h>
#include <gyre/fetch.h>
#include <gyre/memory.h>

#include "base/list.h"
#include "base/util.h"
#include "base/waiting.h"

/* A worker that has yet to read a URL's password in its own list hands the URL back for so long. */
#define PASSWORD_WAIT GYRE_MSEC(100)

enum {
    LOANS_PER_CALL = 256
};

/* The script has these numbers too. */
enum outcome {
    FETCHED,
    FAILURE,
    LEFT_OUT,
    RETURNED,
    REPORTED,
};
_Static_assert(GYRE_SKIP_MAX_PAGES == 8, "urls.lua has this number");
_Static_assert(GYRE_MARK_TENTATIVE == 64, "roots.lua has this number");

static struct redis_frontier *self_of(gyre_frontier *frontier) {
    return (struct redis_frontier *)frontier;
}

static struct loan *next_ready(struct redis_frontier *self) {
    gyre_link *link = list_shift(&self->ready);
    return link ? container_of(link, struct loan, link) : NULL;
}

/* One who was interrupted has not added all. */
static void seal(gyre_frontier *frontier) {
    struct redis_frontier *self = self_of(frontier);
    self->sealed = true;
    if (self->reviewing) self->reviewing = self->done = false;
    self->fills = !self->client.options.only_drains && !gyre_cancelled();
    gyre__sync_soon(self);
}

/* Parks until a loan is ready, or none ever will be. */
static int ask_for(struct redis_frontier *self, size_t count) {
    int err = gyre_checkpoint();
    while (!err && !self->error && list_empty(&self->ready) &&
           !(self->done && self->sealed && !self->held)) {
        if (!self->wanted) gyre__sync_soon(self);
        self->wanted = min_size(count, LOANS_PER_CALL);
        err = gyre_waitlist_park(&self->changed, NULL);
    }
    self->wanted = 0;
    return err ?: self->error;
}

static void release(gyre_frontier *frontier, gyre_fetch_item *item) {
    struct redis_frontier *self = self_of(frontier);
    struct loan *loan = (struct loan *)item;
    self->on_network--;
    if (loan->is_local) return;
    put_number(&self->outbox, 'r', 1);
    put_bytes(&self->outbox, loan->ticket, TICKET_SIZE);
    put_text(&self->outbox, item->url->authority);
    put_duration(&self->outbox, item->host_resumes_at ? item->host_resumes_at - gyre_now() : 0);
    put_duration(&self->outbox, item->host_delay);
    gyre__sync_soon(self);
}

/* `amount` is bytes, or for one that is returned a duration. A failure starts its next life anew.
 */
static void end_loan(struct redis_frontier *self, struct loan *loan, enum outcome outcome,
                     int64_t amount) {
    struct writer *out = &self->outbox;
    const gyre_fetch_item *item = &loan->item;
    put_number(out, 'f', 1);
    put_bytes(out, loan->ticket, TICKET_SIZE);
    put_number(out, outcome, 1);
    if (outcome == RETURNED)
        put_duration(out, amount);
    else
        put_number(out, (uint64_t)amount, 8);
    bool comes_again = outcome == RETURNED || outcome == FAILURE;
    put_text(out, comes_again ? item->url->authority : SLICE(""));
    if (comes_again)
        gyre__put_record(self, out, &item->entry, loan->stored, item->retry_at ? item : NULL);
    else
        put_text(out, SLICE(""));
    self->held--;
    gyre__loan_free(loan);
    gyre__sync_soon(self);
}

static ssize_t lease(gyre_frontier *frontier, gyre_fetch_item **items, size_t max) {
    struct redis_frontier *self = self_of(frontier);
    size_t count = 0;
    while (!count) {
        int err = ask_for(self, max);
        if (err || list_empty(&self->ready)) return err;
        for (struct loan *loan; count < max && (loan = next_ready(self));) {
            self->on_network++;
            if (!loan->lacks_secret || self->sealed) {
                items[count++] = &loan->item;
                continue;
            }
            release(frontier, &loan->item);
            end_loan(self, loan, RETURNED, PASSWORD_WAIT);
        }
    }
    return (ssize_t)count;
}

/* What fails as this worker stops, such as for a full disk, is no fault of the URL. */
static void finish_one(struct redis_frontier *self, struct loan *loan) {
    const gyre_fetch_item *item = &loan->item;
    const gyre_fetch_result *result = item->result;
    bool is_left = item->retry_at || result->error == -ECANCELED;
    self->ended += !is_left;
    if (loan->is_local) {
        self->held--;
        self->local_count--;
        gyre__loan_free(loan);
        gyre_waitlist_wake_all(&self->changed, 0);
    } else if (item->retry_at) {
        end_loan(self, loan, RETURNED, item->retry_at - gyre_now());
    } else if (result->error && (is_left || gyre_cancelled())) {
        self->ended_unheard += !is_left;
        end_loan(self, loan, RETURNED, 0);
    } else {
        self->ended_unheard++;
        end_loan(self, loan,
                 result->error  ? FAILURE
                 : result->skip ? LEFT_OUT
                                : FETCHED,
                 (int64_t)result->bytes);
    }
}

static int finish(gyre_frontier *frontier, gyre_fetch_item *const *items, size_t count) {
    struct redis_frontier *self = self_of(frontier);
    for (size_t i = 0; i < count; i++)
        finish_one(self, (struct loan *)items[i]);
    gyre__sync_count(self);
    return self->error;
}

/* Skipped URLs are leased too, so those that a worker dies with are not lost. */
static int review(gyre_frontier *frontier, gyre_review which, gyre_review_fn fn, void *arg) {
    struct redis_frontier *self = self_of(frontier);
    if (which != GYRE_REVIEW_SKIPPED) return which == GYRE_REVIEW_EARLIER ? 0 : -ENOTSUP;
    self->reviewing = true;
    self->done = false;
    int err;
    while (!(err = ask_for(self, LOANS_PER_CALL)) && !list_empty(&self->ready)) {
        struct loan *loan = container_of(self->ready.first, struct loan, link);
        if ((err = fn(arg, &(gyre_frontier_memo){.url = loan->stored, .trail = loan->trail})))
            break;
        end_loan(self, next_ready(self), REPORTED, 0);
    }
    return err;
}

/* The job stays, so that a worker who comes late does not start it again. */
static int conclude(gyre_frontier *frontier) {
    return self_of(frontier)->error;
}

static void destroy(gyre_frontier *frontier) {
    struct redis_frontier *self = self_of(frontier);
    gyre__sync_stop(self);
    for (struct loan *loan; (loan = next_ready(self));)
        gyre__loan_free(loan);
    gyre__client_close(&self->client);
    gyre__table_free_with(&self->passwords, gyre_free);
    gyre_buffer_free(self->outbox.bytes);
    gyre_buffer_free(self->roots.unread);
    gyre_buffer_free(self->roots.unsettled_hosts);
    gyre_free(self->recent);
    gyre_free(self);
}

int gyre_redis_frontier_new(gyre_frontier **frontier, const gyre_redis_options *options,
                            const gyre_frontier_plan *plan) {
    static const gyre_frontier_ops ops = {gyre__redis_add, seal,    lease,  release,
                                          finish,          destroy, review, conclude};
    struct redis_frontier *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->base = (gyre_frontier){.ops = &ops, .shared = true, .roots = &gyre__redis_roots};
    self->by_level = plan->by_level;
    int err = gyre__client_init(&self->client, options);
    if (!err && !options->is_list &&
        !(self->recent = gyre_alloc_zeroed(RECENT_LINKS * sizeof *self->recent)))
        err = -ENOMEM;
    if (!err) err = gyre__sync_start(self, plan);
    if (err)
        destroy(&self->base);
    else
        *frontier = &self->base;
    return err;
}
