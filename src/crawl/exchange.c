/* One attempt's request, and its body on the way to the sink. */
#include <gyre/memory.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/engine.h"
#include "crawl/read_back.h"

enum {
    BULK_SIZE = 1 << 20,
    WORTH_A_TURN = 24 * 1024,
};

enum question {
    ASK_FOR_ALL,
    ASK_IF_CHANGED,
    ASK_FOR_REST
};

/* A wait for our own disk or rate limit is not the server's doing, so the URL's clocks stop. */
static int wait_for_room(gyre_sink *sink, struct transfer *transfer) {
    gyre__watchdog_pause(transfer->watchdog);
    int err = sink->ops->wait_for_room(sink, transfer->body);
    gyre__watchdog_resume(transfer->watchdog);
    return err;
}

static int pay_for(struct engine *engine, struct transfer *transfer, size_t size) {
    gyre__watchdog_pause(transfer->watchdog);
    int err = gyre_limiter_acquire(&engine->limiter, size);
    gyre__watchdog_resume(transfer->watchdog);
    return err;
}

/* `total` is the size that the whole must have, or -1. */
static void receive_body(struct engine *engine, gyre_http_response *response,
                         struct transfer *transfer, int64_t total) {
    gyre_sink *sink = engine->options.sink;
    uint64_t expected = response->length > 0 ? (uint64_t)response->length : 0;
    engine->progress->bytes_expected += expected;
    int err = 0;
    ssize_t count = 0;
    while (!err && (response->length < 0 || expected)) {
        gyre_slice bytes;
        if (sink && (err = wait_for_room(sink, transfer))) break;
        if ((count = gyre_peek(response->body, 1, &bytes.data)) <= 0) break;
        if ((uint64_t)count > engine->options.max_size - transfer->result.bytes) {
            count = -GYRE_ETOO_LARGE;
            break;
        }
        bytes.size = min_size((size_t)count, engine->largest_piece);
        if (sink) err = sink->ops->write(sink, transfer->body, bytes);
        gyre__checksum_add(&transfer->checksum, bytes);
        gyre_consume(response->body, bytes.size);
        transfer->result.bytes += bytes.size;
        if (bytes.size != expected)
            gyre__watchdog_feed(transfer->watchdog, bytes.size); /* not the last */
        engine->progress->bytes += bytes.size;
        engine->progress->bytes_expected -= min_size(expected, bytes.size);
        expected -= min_size(expected, bytes.size);
        if (expected > BULK_SIZE) gyre_loop_linger((float)bytes.size / WORTH_A_TURN);
        if (!err && engine->options.rate) err = pay_for(engine, transfer, bytes.size);
    }
    engine->progress->bytes_expected -= expected;
    if (!err && count >= 0 && total >= 0 && transfer->result.bytes != (uint64_t)total)
        count =
            transfer->result.bytes < (uint64_t)total ? -GYRE_EHTTP_TRUNCATED : -GYRE_EHTTP_LENGTH;
    if (!err && count >= 0 && !gyre__checksum_matches(&transfer->checksum)) count = -GYRE_ECHECKSUM;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK);
    if (count < 0) gyre__transfer_fail(transfer, (int)count, STAGE_BODY);
}

static int note_redirect(struct transfer *transfer, gyre_slice href) {
    char *copy = transfer->redirected_to = gyre_alloc(href.size);
    if (!copy) return -ENOMEM;
    transfer->result.final_url = slice_between(copy, slice_copy(copy, href));
    return 0;
}

static int add_to_checksum(void *checksum, gyre_slice bytes) {
    gyre__checksum_add(checksum, bytes);
    return 0;
}

static int sum_copy(struct transfer *transfer, const gyre_sink_copy *copy) {
    if (!transfer->checksum.state) return 0;
    gyre__checksum_restart(&transfer->checksum);
    return gyre__read_back(copy, add_to_checksum, &transfer->checksum);
}

int gyre__check_held_copy(struct transfer *transfer) {
    return sum_copy(transfer, &transfer->held.whole)
               ?: gyre__checksum_matches(&transfer->checksum) ? 0
                                                              : -GYRE_ECHECKSUM;
}

static bool is_same_variant(const struct engine *engine, const gyre_sink_copy *copy) {
    return copy->path &&
           slice_equal(gyre__parse_notes(copy->notes).variant, slice_of(engine->variant));
}

/* A copy that cannot be read is as good as none. */
static enum question choose_question(struct engine *engine, struct transfer *transfer,
                                     struct conditions *conditions) {
    const gyre_sink_held *held = &transfer->held;
    if (!engine->may_ask_conditionally || (!held->part.path && !held->whole.path))
        return ASK_FOR_ALL;
    enum question question = ASK_FOR_ALL;
    gyre__watchdog_pause(transfer->watchdog);
    if (is_same_variant(engine, &held->part) && gyre__ask_for_rest(conditions, &held->part) &&
        sum_copy(transfer, &held->part) == 0)
        question = ASK_FOR_REST;
    else if (is_same_variant(engine, &held->whole) &&
             gyre__ask_if_changed(conditions, &held->whole) && gyre__check_held_copy(transfer) == 0)
        question = ASK_IF_CHANGED;
    gyre__watchdog_resume(transfer->watchdog);
    return question;
}

static int begin_storing(struct engine *engine, struct transfer *transfer,
                         const gyre_http_response *response) {
    gyre_sink *sink = engine->options.sink;
    char notes[NOTES_SIZE];
    gyre_sink_arrival arrival;
    gyre__describe_arrival(&arrival, notes, transfer->url, engine->variant, response);
    if ((arrival.continues = transfer->resumed)) {
        gyre_slice modified = gyre__parse_notes(transfer->held.part.notes).modified;
        if (!arrival.modified) gyre_http_parse_date(modified, &arrival.modified);
        arrival.notes = transfer->held.part.notes;
        arrival.resumable = true;
    }
    return sink->ops->begin(sink, transfer->body, &arrival);
}

static void take_body(struct engine *engine, struct transfer *transfer,
                      gyre_http_response *response, int64_t total) {
    gyre_sink *sink = engine->options.sink;
    if (total > 0 && (uint64_t)total > engine->options.max_size) {
        gyre__transfer_fail(transfer, -GYRE_ETOO_LARGE, STAGE_REQUEST);
        return;
    }
    if (transfer->resumed)
        transfer->result.bytes = transfer->held.part.size;
    else
        gyre__checksum_restart(&transfer->checksum);
    int err = sink ? begin_storing(engine, transfer, response) : 0;
    if (err)
        gyre__transfer_fail(transfer, err, STAGE_SINK);
    else
        receive_body(engine, response, transfer, total);
}

/* Some servers reject a Range or a condition, with any status, and would do so on every run. */
static bool may_blame_the_question(const struct engine *engine, const struct transfer *transfer,
                                   int status) {
    if (status / 100 == 2 || status == 404 || status == 410 || status == 429 || status == 503)
        return false;
    return !gyre__is_passing_status(status) || transfer->item->attempts >= engine->options.attempts;
}

/* A 202 promises a body for later, and a 204 or 205 is no reason to empty a file. */
static bool brings_the_body(const struct transfer *transfer, int status) {
    if (status == 204 || status == 205) return !transfer->held.whole.size;
    return status / 100 == 2 && status != 202 && (status != 206 || transfer->resumed);
}

/* Returns false, having done nothing, if the answer does not fit the copy that was asked about. */
static bool take_answer(struct engine *engine, struct transfer *transfer, enum question question,
                        gyre_http_response *response) {
    const gyre_url *url = transfer->url;
    const gyre_sink_held *held = &transfer->held;
    int status = response->status;
    uint64_t total = (uint64_t)response->length;
    bool unchanged = question == ASK_IF_CHANGED && status == 304;
    bool ranged = question == ASK_FOR_REST && status == 206;
    bool fits = unchanged ? gyre__confirms(&held->whole, url, response)
                : ranged  ? gyre__continues(&held->part, url, response, &total)
                : question == ASK_FOR_REST && status / 100 == 2
                    ? !gyre__looks_like_a_range(&held->part, response)
                    : question == ASK_FOR_ALL || !may_blame_the_question(engine, transfer, status);
    if (!fits) return false;

    transfer->result.status = status;
    transfer->resumed = ranged;
    int err = response->url == url ? 0 : note_redirect(transfer, response->url->href);
    if (err) {
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
    } else if (unchanged) {
        transfer->result.unchanged = true;
        transfer->result.bytes = held->whole.size;
    } else if (!brings_the_body(transfer, status)) {
        gyre__transfer_fail_status(engine, transfer, response);
    } else {
        take_body(engine, transfer, response, (int64_t)total);
    }
    return true;
}

void gyre__exchange(struct engine *engine, struct transfer *transfer) {
    struct conditions conditions;
    enum question question = choose_question(engine, transfer, &conditions);
    for (bool answered = false; !answered; question = ASK_FOR_ALL) {
        const gyre_http_request get = {
            .url = transfer->url,
            .headers = engine->options.headers,
            .portable_headers = question == ASK_FOR_ALL ? NULL : conditions.lines,
            .credentials = engine->options.credentials,
        };
        gyre_http_response *response;
        int err = gyre_http_send(engine->client, &get, &response);
        if (err) {
            gyre__transfer_fail(transfer, err, STAGE_REQUEST);
            return;
        }
        answered = take_answer(engine, transfer, question, response);
        gyre_http_response_close(response);
    }
}
