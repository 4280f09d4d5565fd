/* One attempt at one URL: the request, and its body on the way to the sink. */
#include <gyre/memory.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/engine.h"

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
                         struct transfer *transfer) {
    gyre_sink *sink = engine->options.sink;
    uint64_t expected = response->length > 0 ? (uint64_t)response->length : 0;
    engine->progress->bytes_expected += expected;
    int err = 0;
    ssize_t count = 0;
    while (!err && (int64_t)transfer->result.bytes != response->length) {
        gyre_slice bytes;
        if (sink && (err = wait_for_room(sink, transfer))) break;
        if ((count = gyre_peek(response->body, 1, &bytes.data)) <= 0) break;
        if ((uint64_t)count > engine->options.max_size - transfer->result.bytes) {
            count = -GYRE_ETOO_LARGE;
            break;
        }
        bytes.size = min_size((size_t)count, engine->largest_piece);
        if (sink) err = sink->ops->write(sink, transfer->body, bytes);
        gyre_consume(response->body, bytes.size);
        transfer->result.bytes += bytes.size;
        if (bytes.size != expected)
            gyre__watchdog_feed(transfer->watchdog, bytes.size); /* not the last */
        engine->progress->bytes += bytes.size;
        engine->progress->bytes_expected -= min_size(expected, bytes.size);
        expected -= min_size(expected, bytes.size);
        if (!err && engine->options.rate) err = pay_for(engine, transfer, bytes.size);
    }
    engine->progress->bytes_expected -= expected;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK);
    if (count < 0) gyre__transfer_fail(transfer, (int)count, STAGE_BODY);
}

static int note_redirect(struct transfer *transfer, gyre_slice href) {
    char *copy = transfer->redirected_to = gyre_alloc(href.size);
    if (!copy) return -ENOMEM;
    transfer->result.final_url = slice_between(copy, slice_copy(copy, href));
    return 0;
}

static void request(struct engine *engine, const gyre_url *url, struct transfer *transfer) {
    const gyre_http_request get = {
        .url = url, .headers = engine->options.headers, .credentials = engine->options.credentials};
    gyre_http_response *response;
    int err = gyre_http_send(engine->client, &get, &response);
    if (err) {
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
        return;
    }
    gyre_sink *sink = engine->options.sink;
    int status = transfer->result.status = response->status;
    if (response->url != url && (err = note_redirect(transfer, response->url->href))) {
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
    } else if (status / 100 != 2 || status == 206) { /* we asked for no range */
        gyre__transfer_fail_status(engine, transfer, response);
    } else if (response->length > 0 && (uint64_t)response->length > engine->options.max_size) {
        gyre__transfer_fail(transfer, -GYRE_ETOO_LARGE, STAGE_REQUEST);
    } else if (sink && (err = sink->ops->begin(sink, url, response, &transfer->body))) {
        gyre__transfer_fail(transfer, err, STAGE_SINK);
    } else {
        transfer->storing = sink != NULL;
        receive_body(engine, response, transfer);
    }
    gyre_http_response_close(response);
}

static void request_in_time(struct engine *engine, struct transfer *transfer, int64_t now) {
    struct watchdog watchdog;
    gyre__watchdog_begin(transfer->watchdog = &watchdog, &engine->options,
                         &transfer->item->deadline, now);
    request(engine, transfer->item->url, transfer);
    transfer->watchdog = NULL;
    int verdict = gyre__watchdog_end(&watchdog);
    if (verdict && transfer->result.error == -ECANCELED)
        gyre__transfer_fail(transfer, verdict, STAGE_BODY);
}

void gyre__transfer(struct engine *engine, gyre_fetch_item *item, struct transfer *transfer) {
    if (!item->url) {
        gyre__transfer_fail(transfer, item->entry.error, STAGE_URL);
        return;
    }
    int64_t now = gyre_now();
    if (item->attempts++ == 0) {
        item->started = now;
        item->deadline =
            engine->options.max_time ? gyre_after(engine->options.max_time) : GYRE_NEVER;
    }
    transfer->item = item;
    transfer->result.final_url = item->url->href;
    request_in_time(engine, transfer, now);
    int64_t rested_at = engine->options.delay ? gyre_after(engine->options.delay) : 0;
    if (item->host_resumes_at < rested_at) item->host_resumes_at = rested_at;
    if (!transfer->result.error) return;

    gyre_sink *sink = engine->options.sink;
    bool repeatable = !transfer->storing || sink->ops->abort(sink, transfer->body);
    transfer->storing = false;
    if (repeatable) gyre__plan_retry(engine, transfer);
    /* The delay is our own throttling too. */
    if (item->retry_at) item->deadline = later_by(item->deadline, engine->options.delay);
}
