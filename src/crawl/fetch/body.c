/* A body on its way to the sink, and to the guide. */
#include "base/util.h"
#include "crawl/fetch/engine.h"

enum {
    BULK_SIZE = 1 << 20,
    WORTH_A_TURN = 24 * 1024,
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

static void receive_body(struct engine *engine, gyre_http_response *response,
                         struct transfer *transfer, int64_t total) {
    gyre_sink *sink = transfer->sink;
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
        if (transfer->interest == INTEREST_READ && (count = engine->guide->read(transfer, bytes)))
            break;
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

/* `copy` is what the body starts with, or NULL. */
static int show_to_guide(struct engine *engine, struct transfer *transfer,
                         const gyre_sink_copy *copy, const gyre_http_response *response) {
    struct guide *guide = engine->guide;
    if (!guide) return 0;
    gyre_slice type = copy ? gyre__parse_notes(copy->notes).type
                           : gyre_http_response_header(response, "content-type");
    int interest = guide->begin(guide, transfer, type, response ? response->length : 0);
    if (interest < 0) return interest;
    transfer->interest = (enum interest)interest;
    if (!copy || interest != INTEREST_READ) return 0;
    if (transfer->watchdog) gyre__watchdog_pause(transfer->watchdog);
    int err = gyre__read_back(copy, guide->read, transfer);
    if (transfer->watchdog) gyre__watchdog_resume(transfer->watchdog);
    return err;
}

void gyre__keep_held_copy(struct engine *engine, struct transfer *transfer) {
    transfer->result.unchanged = true;
    transfer->result.bytes = transfer->held.whole.size;
    int err = show_to_guide(engine, transfer, &transfer->held.whole, NULL);
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK);
}

static int begin_storing(struct engine *engine, struct transfer *transfer,
                         const gyre_http_response *response) {
    gyre_sink *sink = transfer->sink;
    char notes[NOTES_SIZE];
    gyre_sink_arrival arrival;
    gyre__describe_arrival(&arrival, notes, transfer->url, engine->variant, response);
    if ((arrival.continues = transfer->resumed)) {
        gyre_slice modified = gyre__parse_notes(transfer->held.part.notes).modified;
        if (!arrival.modified) gyre_http_date_parse(&arrival.modified, modified);
        arrival.notes = transfer->held.part.notes;
        arrival.resumable = true;
    }
    return sink->ops->begin(sink, transfer->body, &arrival);
}

void gyre__take_body(struct engine *engine, struct transfer *transfer, gyre_http_response *response,
                     int64_t total) {
    gyre_sink *sink = transfer->sink;
    if (total > 0 && (uint64_t)total > engine->options.max_size) {
        gyre__transfer_fail(transfer, -GYRE_ETOO_LARGE, STAGE_REQUEST);
        return;
    }
    if (transfer->resumed)
        transfer->result.bytes = transfer->held.part.size;
    else
        gyre__checksum_restart(&transfer->checksum);
    int err =
        show_to_guide(engine, transfer, transfer->resumed ? &transfer->held.part : NULL, response);
    if (!err && sink) err = begin_storing(engine, transfer, response);
    if (err)
        gyre__transfer_fail(transfer, err, STAGE_SINK);
    else if (transfer->interest != INTEREST_ENOUGH)
        receive_body(engine, response, transfer, total);
}
