/* The task that talks to the server: `verbs.join` and `verbs.sync` in the script. */
#include <gyre/error.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/util.h"
#include "base/waiting.h"
#include "crawl/redis/frontier.h"

#define LONGEST_HEARTBEAT GYRE_SEC(1)
#define FIRST_POLL GYRE_MSEC(1)
#define LONGEST_POLL GYRE_MSEC(100)
/* For which a worker that has the server back takes nobody's URLs, as they were cut off too. */
#define GRACE GYRE_SEC(1)
#define FAREWELL_LIMIT GYRE_SEC(3)

/* What one call tells. It must not change while it is repeated. */
struct batch {
    struct writer news;
    bool has_input, feeding, fills, reviewing, leaving;
    size_t wanted, holding;
    uint64_t ended;
};

static int64_t earlier(int64_t a, int64_t b) {
    return a < b ? a : b;
}

void gyre__sync_soon(void *arg) {
    struct redis_frontier *self = arg;
    self->sync.due = true;
    gyre_waitlist_wake(&self->sync.idle, 0);
}

void gyre__sync_count(struct redis_frontier *self) {
    uint64_t open = self->open_in_job - min_size(self->open_in_job, self->ended_unheard);
    uint64_t count = self->ended + max_size(open + self->local_count, self->held);
    self->base.added += count - self->counted;
    self->counted = count;
}

static int try_batch(struct redis_frontier *self, const struct batch *batch, struct reader *reply) {
    const struct client *client = &self->client;
    bool settled = !client->lost_at && (!client->back_at || gyre_now() - client->back_at > GRACE);
    struct writer request = {0};
    put_text(&request, slice_of(self->id));
    put_number(&request, self->salt, 6);
    put_number(&request, ++self->sync.calls, 6);
    put_number(&request, self->sync.answered, 6);
    put_number(&request, self->sync.fed, 6);
    /* A server that has restarted may have lost some, and number others in their place. */
    put_number(&request, client->link.context ? self->roots.heard : 0, 6);
    put_duration(&request, client->options.lease);
    put_number(&request, batch->wanted, 2);
    put_number(&request, batch->holding, 4);
    const bool flags[] = {batch->feeding, batch->fills, batch->reviewing, settled, batch->leaving};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        put_number(&request, flags[i], 1);
    int err = request.error
                  ?: gyre__client_try(&self->client, "sync", gyre_buffer_bytes(request.bytes),
                                      gyre_buffer_bytes(batch->news.bytes), reply);
    gyre_buffer_free(request.bytes);
    return err;
}

static int take_loans(struct redis_frontier *self, struct reader *reply) {
    while (reply->rest.size) {
        gyre_slice ticket = take_bytes(reply, TICKET_SIZE);
        bool shares_host = take_number(reply, 1);
        struct loan *loan;
        int err = gyre__loan_new(self, take_text(reply), 0, &loan);
        if (err) return err;
        slice_copy(loan->ticket, ticket);
        loan->item.shares_host = shares_host;
    }
    return 0;
}

/* Nothing tells a worker of the others' links, so one that is kept waiting asks ever less often. */
static void plan_next_call(struct redis_frontier *self, bool was_lent, int64_t wait) {
    int64_t pause = earlier(self->client.options.lease / 4, LONGEST_HEARTBEAT);
    if (was_lent) {
        self->wanted = 0;
        self->sync.poll_pause = 0;
    }
    if (self->wanted || gyre_buffer_bytes(self->roots.unsettled_hosts).size) {
        self->sync.poll_pause = earlier(2 * self->sync.poll_pause ?: FIRST_POLL, LONGEST_POLL);
        pause = earlier(pause, earlier(self->sync.poll_pause, wait));
    }
    gyre_timer_start(&self->sync.timer, gyre_after(pause), gyre__sync_soon, self);
}

static int take_answer(struct redis_frontier *self, const struct batch *batch,
                       struct reader *reply) {
    self->sync.answered = self->sync.calls;
    if (batch->has_input) self->sync.fed = self->sync.calls;
    self->clock_lead = take_time(reply) - gyre_now();
    int64_t wait = take_time(reply);
    self->open_in_job = take_number(reply, 6);
    self->ended_unheard -= batch->ended;
    bool job_is_done = take_number(reply, 1);
    int err = gyre__roots_take(self, reply);
    if (err || reply->broken) return err ?: -GYRE_EREDIS_PROTOCOL;
    bool was_lent = reply->rest.size;
    if (batch->reviewing == self->reviewing)
        self->done = self->reviewing ? batch->wanted && !was_lent : job_is_done;
    plan_next_call(self, was_lent, wait);
    return take_loans(self, reply);
}

static int send_batch(struct redis_frontier *self) {
    const struct batch batch = {.news = self->outbox,
                                .has_input = self->outbox_has_input,
                                .feeding = !self->sealed,
                                .fills = self->fills,
                                .reviewing = self->reviewing,
                                .leaving = self->leaving,
                                .wanted = self->wanted,
                                .holding = self->on_network,
                                .ended = self->ended_unheard};
    self->outbox = (struct writer){0};
    self->outbox_has_input = self->sync.due = false;
    struct reader reply;
    bool reconnects = !self->client.link.context;
    int err = batch.news.error;
    while (!err && (err = try_batch(self, &batch, &reply)) &&
           !(err = gyre__client_bear(&self->client, err)))
        reconnects = true;
    gyre_buffer_free(batch.news.bytes);
    if (err || batch.leaving) return err ?: -ESHUTDOWN;
    /* A server that has restarted may have lost them. */
    if (reconnects && self->recent) memset(self->recent, 0, RECENT_LINKS * sizeof *self->recent);
    return take_answer(self, &batch, &reply);
}

static int keep_in_sync(void *arg) {
    struct redis_frontier *self = arg;
    gyre_scope_begin(&self->sync.scope, GYRE_NEVER);
    while (!self->error) {
        int err = self->sync.due ? 0 : gyre_waitlist_park(&self->sync.idle, NULL);
        /* Those who are ready to run add to the same batch. */
        self->error = err ?: gyre_yield() ?: send_batch(self);
        if (!self->reviewing) gyre__sync_count(self);
        gyre_waitlist_wake_all(&self->changed, 0);
    }
    gyre_scope_end(&self->sync.scope);
    gyre_timer_stop(&self->sync.timer);
    self->sync.running = false;
    gyre_waitlist_wake_all(&self->changed, 0);
    return 0;
}

static void put_introduction(struct redis_frontier *self, struct writer *request,
                             const gyre_frontier_plan *plan, uint64_t salt) {
    const gyre_redis_options *options = &self->client.options;
    char machine[HOST_NAME_MAX + 1] = "", name[sizeof machine + 16], identity[32] = "list";
    gethostname(machine, HOST_NAME_MAX);
    snprintf(name, sizeof name, "%s:%d", machine, getpid());
    if (!options->is_list) snprintf(identity, sizeof identity, "crawl %016" PRIx64, plan->identity);
    put_text(request, slice_of(self->id));
    put_text(request, slice_of(name));
    put_text(request, slice_of(identity));
    put_number(request, salt, 6);
    put_number(request, plan->max_pages, 8);
    put_number(request, plan->by_level, 1);
    put_number(request, min_size(plan->per_host ?: 8, 0xffffff), 3);
    put_duration(request, options->delay);
    put_duration(request, options->lease);
    put_number(request, !options->only_drains, 1);
}

int gyre__sync_start(struct redis_frontier *self, const gyre_frontier_plan *plan) {
    uint64_t random[2]; /* not the loop's, which two workers may have seeded alike */
    if (getrandom(random, sizeof random, 0) < 0) return last_error();
    snprintf(self->id, sizeof self->id, "w%016" PRIx64, random[0]);
    struct writer request = {0};
    put_introduction(self, &request, plan, random[1]);
    struct reader reply;
    int err =
        request.error
            ?: gyre__client_run(&self->client, "join", gyre_buffer_bytes(request.bytes), &reply);
    gyre_buffer_free(request.bytes);
    if (err) return err;
    self->salt = take_number(&reply, 6);
    if (take_number(&reply, 1))
        gyre__client_notice(&self->client, "the job has finished, so only URLs that are new to it "
                                           "are fetched; gyre status --remove starts it afresh");
    if (reply.broken) return -GYRE_EREDIS_PROTOCOL;
    err = gyre_spawn(gyre_loop_scope(), keep_in_sync, self);
    self->sync.running = self->sync.due = !err;
    return err;
}

static void give_up(void *arg) {
    struct redis_frontier *self = arg;
    if (self->sync.running) gyre_scope_cancel(&self->sync.scope);
}

void gyre__sync_stop(struct redis_frontier *self) {
    gyre_timer limit = {0};
    gyre_timer_start(&limit, gyre_after(self->client.lost_at ? 0 : FAREWELL_LIMIT), give_up, self);
    self->leaving = true;
    gyre__sync_soon(self);
    while (self->sync.running)
        park_regardless(&self->changed, NULL);
    gyre_timer_stop(&limit);
}
