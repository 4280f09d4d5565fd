/* One attempt's request, and what its answer means. */
#include <gyre/memory.h>

#include "base/slice.h"
#include "crawl/fetch/engine.h"

enum question {
    ASK_FOR_ALL,
    ASK_IF_CHANGED,
    ASK_FOR_REST
};

int gyre__note_redirect(struct transfer *transfer, gyre_slice href) {
    gyre_free(transfer->redirected_to);
    transfer->result.final_url = transfer->url->href;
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
    if (!fits && !transfer->result.redirects) return false;

    transfer->result.status = status;
    transfer->resumed = ranged;
    if (transfer->result.redirects) return true;
    int err = response->url == url ? 0 : gyre__note_redirect(transfer, response->url->href);
    if (err) {
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
    } else if (unchanged) {
        gyre__keep_held_copy(engine, transfer);
    } else if (!brings_the_body(transfer, status)) {
        gyre__transfer_fail_status(engine, transfer, response);
    } else {
        gyre__take_body(engine, transfer, response, (int64_t)total);
    }
    return true;
}

void gyre__exchange(struct engine *engine, struct transfer *transfer) {
    struct conditions conditions;
    enum question question = choose_question(engine, transfer, &conditions);
    for (bool answered = false; !answered; question = ASK_FOR_ALL) {
        gyre_http_request get = {
            .url = transfer->url,
            .headers = engine->options.headers,
            .portable_headers = question == ASK_FOR_ALL ? NULL : conditions.lines,
            .credentials = engine->options.credentials,
        };
        if (engine->guide) engine->guide->adjust(engine->guide, transfer, &get);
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
