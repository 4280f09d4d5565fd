/* One attempt at one URL: the request, its body, what to call a failure, and whether to retry. */
#include "base/util.h"
#include "crawl/engine.h"

#define FIRST_BACKOFF GYRE_MSEC(250)
enum {
    BACKOFF_DOUBLINGS = 7
};

static const char *kind_of(int error, enum stage stage) {
    if (error == -ECANCELED) return "interrupted";
    if (stage == STAGE_SINK) return "disk";
    switch (-error) {
    case ENOMEM:
    case EMFILE:
    case ENFILE:
    case ENOBUFS:
        return "resources";
    case ETIMEDOUT:
        return "timeout";
    case GYRE_EDNS_NOT_FOUND ... GYRE_EDNS_FAILED:
        return "dns";
    case GYRE_ETLS_EXPIRED ... GYRE_ETLS_FILE:
        return "tls";
    case GYRE_EHTTP_STATUS:
        return "http";
    case GYRE_EHTTP_START_LINE ... GYRE_EHTTP_CHUNK:
        return "protocol";
    case GYRE_EHTTP_TRUNCATED:
        return "truncated";
    default:
        return stage == STAGE_URL ? "bad_url" : stage == STAGE_BODY ? "truncated" : "connect";
    }
}

void gyre__transfer_fail(struct transfer *transfer, int error, enum stage stage) {
    transfer->result.error = error;
    transfer->result.kind = kind_of(error, stage);
    transfer->failed_at = stage;
}

static bool may_pass(const struct transfer *transfer) {
    if (transfer->failed_at != STAGE_REQUEST && transfer->failed_at != STAGE_BODY) return false;
    int status = transfer->result.status;
    switch (-transfer->result.error) {
    case GYRE_EHTTP_STATUS:
        return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
    case GYRE_EHTTP_START_LINE ... GYRE_EHTTP_CODING:
    case GYRE_EDNS_NOT_FOUND:
    case GYRE_ETLS_EXPIRED ... GYRE_ETLS_FILE:
    case ECANCELED:
        return false;
    default:
        return true;
    }
}

/* Between half and all of a pause that doubles, so that URLs which failed together spread out. */
static int64_t backoff(unsigned attempts) {
    int64_t pause = FIRST_BACKOFF << min_size(attempts - 1, BACKOFF_DOUBLINGS);
    return pause / 2 + (int64_t)(gyre_random() % (uint64_t)(pause / 2));
}

/* A wait for our own disk is not the server's doing, so the URL's clock stops meanwhile. */
static int wait_for_room(gyre_sink *sink, struct transfer *transfer) {
    int64_t *deadline = &transfer->item->deadline;
    if (*deadline == GYRE_NEVER) return sink->ops->wait_for_room(sink, transfer->body);
    int64_t left = *deadline - gyre_now();
    if (left > 0) gyre_scope_set_deadline(transfer->limit, GYRE_NEVER);
    int err = sink->ops->wait_for_room(sink, transfer->body);
    gyre_scope_set_deadline(transfer->limit, *deadline = gyre_after(left));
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
        bytes.size = (size_t)count;
        if (sink) err = sink->ops->write(sink, transfer->body, bytes);
        gyre_consume(response->body, bytes.size);
        transfer->result.bytes += bytes.size;
        engine->progress->bytes += bytes.size;
        engine->progress->bytes_expected -= min_size(expected, bytes.size);
        expected -= min_size(expected, bytes.size);
    }
    engine->progress->bytes_expected -= expected;
    if (err) gyre__transfer_fail(transfer, err, STAGE_SINK);
    if (count < 0) gyre__transfer_fail(transfer, (int)count, STAGE_BODY);
}

static void request(struct engine *engine, const gyre_url *url, struct transfer *transfer) {
    gyre_http_response *response;
    int err = gyre_http_send(engine->client, &(gyre_http_request){.url = url}, &response);
    if (err) {
        gyre__transfer_fail(transfer, err, STAGE_REQUEST);
        return;
    }
    gyre_sink *sink = engine->options.sink;
    int status = transfer->result.status = response->status;
    if (status / 100 != 2 || status == 206) { /* we asked for no range, so 206 is not the file */
        gyre__transfer_fail(transfer, -GYRE_EHTTP_STATUS, STAGE_REQUEST);
    } else if (sink && (err = sink->ops->begin(sink, url, response, &transfer->body))) {
        gyre__transfer_fail(transfer, err, STAGE_SINK);
    } else {
        transfer->storing = sink != NULL;
        receive_body(engine, response, transfer);
    }
    gyre_http_response_close(response);
}

static void request_in_time(struct engine *engine, struct transfer *transfer) {
    gyre_scope limit;
    gyre_scope_begin(transfer->limit = &limit, transfer->item->deadline);
    request(engine, transfer->item->url, transfer);
    transfer->limit = NULL;
    if (gyre_scope_end(&limit) == -ETIMEDOUT && transfer->result.error == -ECANCELED)
        gyre__transfer_fail(transfer, -ETIMEDOUT, STAGE_CLOCK);
}

void gyre__transfer(struct engine *engine, gyre_fetch_item *item, struct transfer *transfer) {
    if (!item->url) {
        gyre__transfer_fail(transfer, item->entry.error, STAGE_URL);
        return;
    }
    if (item->attempts++ == 0) {
        item->started = gyre_now();
        item->deadline =
            engine->options.max_time ? gyre_after(engine->options.max_time) : GYRE_NEVER;
    }
    transfer->item = item;
    request_in_time(engine, transfer);
    if (!transfer->result.error) return;

    gyre_sink *sink = engine->options.sink;
    bool repeatable = !transfer->storing || sink->ops->abort(sink, transfer->body);
    transfer->storing = false;
    if (!repeatable || item->attempts >= engine->options.attempts || !may_pass(transfer)) return;
    int64_t retry_at = gyre_after(backoff(item->attempts));
    if (retry_at < item->deadline) item->retry_at = retry_at;
}
