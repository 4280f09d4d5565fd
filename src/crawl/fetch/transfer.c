/* One attempt at one URL, from opening it in the sink to planning the next. */
#include <gyre/memory.h>

#include "base/slice.h"
#include "crawl/fetch/engine.h"
#include "crawl/naming.h"

static int read_entry(struct transfer *transfer, const gyre_url_entry *entry) {
    int err = entry->error ?: gyre__checksum_init(&transfer->checksum, entry->sha256);
    if (err || !entry->out.size) return err;
    if (!(transfer->name = gyre_buffer_new(entry->out.size))) return -ENOMEM;
    transfer->name->end = gyre__clean_path(transfer->name->data, entry->out);
    return transfer->name->end ? 0 : -GYRE_ELIST_OUT;
}

/* A report's line that is fed back in has "***" for a password, which must not be sent. */
static int choose_url(const struct engine *engine, struct transfer *transfer) {
    transfer->url = transfer->item->url;
    if (!slice_equal(transfer->url->password, SLICE("***"))) return 0;
    transfer->anonymous = *transfer->url;
    transfer->anonymous.username.size = transfer->anonymous.password.size = 0;
    transfer->url = &transfer->anonymous;
    return engine->options.credentials ? 0 : -GYRE_ELIST_PASSWORD;
}

static int open_in_sink(gyre_sink *sink, struct transfer *transfer) {
    const gyre_sink_target target = {.url = transfer->item->url,
                                     .name = gyre_buffer_bytes(transfer->name),
                                     .tried_before = transfer->item->attempts};
    int err = sink->ops->open(sink, &target, &transfer->held, &transfer->body);
    transfer->storing = !err;
    return err;
}

int64_t gyre__count_attempt(const gyre_fetch_options *options, gyre_fetch_item *item) {
    int64_t now = gyre_now();
    if (item->attempts++ == 0) {
        item->started = now;
        item->deadline = later_by(now, options->max_time ?: GYRE_NEVER);
    }
    return now;
}

static void exchange_in_time(struct engine *engine, struct transfer *transfer) {
    gyre_fetch_item *item = transfer->item;
    int64_t now = gyre__count_attempt(&engine->options, item);
    struct watchdog watchdog;
    gyre__watchdog_begin(transfer->watchdog = &watchdog, &engine->options, &item->deadline, now);
    gyre__exchange(engine, transfer);
    transfer->watchdog = NULL;
    int verdict = gyre__watchdog_end(&watchdog);
    if (verdict && transfer->result.error == -ECANCELED)
        gyre__transfer_fail(transfer, verdict, STAGE_BODY);
    int64_t rested_at = engine->options.delay ? gyre_after(engine->options.delay) : 0;
    if (item->host_resumes_at < rested_at) item->host_resumes_at = rested_at;
}

/* Whether the bytes that did arrive are worth continuing from. */
static bool leaves_a_sound_part(int error) {
    return error != -GYRE_ECHECKSUM && error != -GYRE_EHTTP_CHUNK && error != -GYRE_EHTTP_LENGTH &&
           error != -GYRE_ETOO_LARGE;
}

/* A crawler would not know against which URL to resolve the links of a copy that was redirected. */
static bool may_skip(const struct engine *engine, const gyre_sink_copy *whole) {
    return engine->options.skip_existing && whole->path &&
           !(engine->guide && gyre__parse_notes(whole->notes).source.size);
}

static void attempt(struct engine *engine, struct transfer *transfer) {
    int err = transfer->sink ? open_in_sink(transfer->sink, transfer) : 0;
    if (err)
        gyre__transfer_fail(transfer, err, STAGE_SINK);
    else if (may_skip(engine, &transfer->held.whole) && gyre__check_held_copy(transfer) == 0)
        gyre__keep_held_copy(engine, transfer);
    else
        exchange_in_time(engine, transfer);
}

int gyre__transfer(struct engine *engine, gyre_fetch_item *item, struct transfer *transfer) {
    const gyre_fetch_result *result = &transfer->result;
    struct guide *guide = engine->guide;
    transfer->item = item;
    if (item->url) transfer->result.final_url = item->url->href;
    int err = read_entry(transfer, &item->entry) ?: choose_url(engine, transfer);
    if (err) {
        gyre__transfer_fail(transfer, err, STAGE_URL);
        return 0;
    }
    if (guide) guide->admit(guide, transfer);
    if (!result->error && !result->skip && !item->retry_at) attempt(engine, transfer);
    if (guide) err = guide->leave(guide, transfer);
    if (!result->error && !result->skip && !result->redirects) return err;

    bool repeatable =
        !transfer->storing || transfer->sink->ops->abort(transfer->sink, transfer->body,
                                                         leaves_a_sound_part(result->error));
    transfer->storing = false;
    if (repeatable && result->error) gyre__plan_retry(engine, transfer);
    /* The delay is our own throttling too. */
    if (item->retry_at) item->deadline = later_by(item->deadline, engine->options.delay);
    return err;
}

void gyre__transfer_free(struct transfer *transfer) {
    gyre__checksum_free(&transfer->checksum);
    if (transfer->name) gyre_buffer_free(transfer->name);
    if (transfer->redirected_to) gyre_free(transfer->redirected_to);
}
