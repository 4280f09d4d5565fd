/* The engine leases URLs while there is room, and gives each a task. */
#include "crawl/fetch/engine.h"

#include <gyre/memory.h>

#include "base/util.h"

enum {
    LEASE_BATCH = 64,
    /* Tasks beyond the requests in flight: those whose bodies wait for the disk or the report. */
    FINISHING_LIMIT = 512,
    BURSTS_PER_SECOND = 20,
};

static size_t room_in(const struct engine *engine) {
    size_t concurrency = engine->options.concurrency;
    return min_size(concurrency - engine->on_network,
                    concurrency + FINISHING_LIMIT - engine->tasks);
}

static void release(struct engine *engine, gyre_fetch_item *item) {
    engine->frontier->ops->release(engine->frontier, item);
    engine->on_network--;
    gyre_waitlist_wake(&engine->room, 0);
}

static int report(struct engine *engine, gyre_fetch_result *result) {
    gyre_fetch_progress *counts = engine->progress;
    if (result->error != -ECANCELED)
        *(result->error  ? &counts->failed
          : result->skip ? &counts->skipped
                         : &counts->succeeded) += 1;
    counts->unchanged += result->unchanged && !result->error;
    if (!engine->options.on_result) return 0;
    result->elapsed = result->item->attempts ? gyre_now() - result->item->started : 0;
    return engine->options.on_result(engine->options.on_result_arg, result);
}

/* Errors that the next body would meet too. */
static bool stops_the_sink(int error) {
    return error == -ENOSPC || error == -EDQUOT || error == -EROFS || error == -EIO ||
           error == -EPIPE || error == -GYRE_ERECORD_DAMAGED;
}

static int finish(struct engine *engine, gyre_fetch_item *item) {
    int err = engine->frontier->ops->finish(engine->frontier, &item, 1);
    engine->tasks--;
    gyre_waitlist_wake(&engine->room, 0);
    return err;
}

static int fetch_url(void *arg) {
    gyre_fetch_item *item = arg;
    struct engine *engine = item->engine;
    struct transfer transfer = {.result.item = item, .sink = engine->options.sink};
    item->retry_at = item->host_resumes_at = 0;
    item->result = &transfer.result;
    int err = gyre__transfer(engine, item, &transfer);
    release(engine, item);

    char *path = NULL;
    if (transfer.storing) {
        int sink_err = transfer.sink->ops->commit(transfer.sink, transfer.body, &path);
        if (sink_err) gyre__transfer_fail(&transfer, sink_err, STAGE_SINK);
        transfer.result.path = path;
    }
    if (transfer.failed_at == STAGE_SINK && stops_the_sink(transfer.result.error))
        gyre_scope_fail(&engine->scope, transfer.result.error);
    int report_err = item->retry_at ? 0 : report(engine, &transfer.result);
    int finish_err = finish(engine, item);
    gyre_free(path);
    gyre__transfer_free(&transfer);
    return err ?: report_err ?: finish_err;
}

/* A failed spawn has failed the scope, so the item only needs handing back. */
static void start_task(struct engine *engine, gyre_fetch_item *item) {
    engine->on_network++;
    engine->tasks++;
    item->engine = engine;
    if (gyre_spawn(&engine->scope, fetch_url, item) == 0) return;
    release(engine, item);
    item->retry_at = gyre_now();
    finish(engine, item);
}

static int dispatch(struct engine *engine) {
    for (;;) {
        while (!room_in(engine)) {
            int err = gyre_waitlist_park(&engine->room, NULL);
            if (err) return err;
        }
        gyre_fetch_item *items[LEASE_BATCH];
        ssize_t count = engine->frontier->ops->lease(engine->frontier, items,
                                                     min_size(room_in(engine), LEASE_BATCH));
        if (count <= 0) return (int)count;
        for (ssize_t i = 0; i < count; i++)
            start_task(engine, items[i]);
    }
}

static int64_t default_speed_time(int64_t timeout) {
    if (timeout > GYRE_NEVER / 4) return GYRE_NEVER;
    return timeout > GYRE_SEC(30) ? 2 * timeout : GYRE_SEC(60);
}

static gyre_fetch_options with_defaults(const gyre_fetch_options *given) {
    gyre_fetch_options options = given ? *given : (gyre_fetch_options){0};
    options.concurrency = options.concurrency ?: 256;
    options.attempts = options.attempts ?: DEFAULT_ATTEMPTS;
    options.max_size = options.max_size ?: UINT64_MAX;
    options.speed_floor = options.speed_floor ?: 1024;
    options.speed_time = options.speed_time ?: default_speed_time(options.timeout);
    options.max_retry_after = options.max_retry_after ?: GYRE_SEC(300);
    options.http.per_host = SIZE_MAX; /* the frontier's to limit */
    options.http.max_idle = options.concurrency;
    options.http.inactivity_limit = options.timeout;
    return options;
}

static bool are_valid(const gyre_fetch_options *options) {
    for (const char *const *line = options->headers; line && *line; line++)
        if (!gyre_http_is_sendable_header(*line)) return false;
    return options->concurrency <= INT32_MAX && options->max_time >= 0 && options->delay >= 0 &&
           options->speed_time >= 0 && options->max_retry_after >= 0;
}

int gyre_fetch_client_new(gyre_http_client **client, const gyre_fetch_options *options) {
    const gyre_fetch_options settled = with_defaults(options);
    return gyre_http_client_new(client, &settled.http);
}

int gyre__fetch_guided(gyre_frontier *frontier, const gyre_fetch_options *options,
                       struct guide *guide) {
    gyre_fetch_progress unwatched = {0};
    struct engine engine = {
        .guide = guide, .frontier = frontier, .options = with_defaults(options)};
    if (!are_valid(&engine.options)) return -EINVAL;
    engine.progress = engine.options.progress ?: &unwatched;
    engine.may_ask_conditionally = !gyre__has_own_conditions(engine.options.headers);
    gyre__name_variant(engine.variant, engine.options.headers);
    uint64_t rate = engine.options.rate;
    engine.largest_piece = rate ? max_size(rate / BURSTS_PER_SECOND, 1) : SIZE_MAX;
    if (rate) gyre_limiter_init(&engine.limiter, (double)rate, engine.largest_piece);

    engine.client = engine.options.client;
    int err = engine.client ? 0 : gyre_fetch_client_new(&engine.client, options);
    if (err) return err;
    gyre_scope_begin(&engine.scope, GYRE_NEVER);
    gyre_scope_fail(&engine.scope, dispatch(&engine));
    err = gyre_scope_end(&engine.scope);
    if (!engine.options.client) gyre_http_client_free(engine.client);
    return err;
}

int gyre_fetch(gyre_frontier *frontier, const gyre_fetch_options *options) {
    return gyre__fetch_guided(frontier, options, NULL);
}

void gyre_frontier_free(gyre_frontier *frontier) {
    if (frontier) frontier->ops->destroy(frontier);
}

int gyre_sink_free(gyre_sink *sink) {
    return sink ? sink->ops->destroy(sink) : 0;
}
