/* What to call a failure, and whether and when to try again. */
#include "base/slice.h"
#include "base/util.h"
#include "crawl/fetch/engine.h"

#define FIRST_BACKOFF GYRE_MSEC(250)
enum {
    BACKOFF_DOUBLINGS = 7,
    SECONDS_BEYOND_CARE = 100000000,
};

const char *gyre__kind_of(int error, enum stage stage) {
    if (error == -ECANCELED) return "interrupted";
    if (stage == STAGE_SINK) return "disk";
    switch (-error) {
    case ENOMEM:
    case EMFILE:
    case ENFILE:
    case ENOBUFS:
        return "resources";
    case ETIMEDOUT:
    case GYRE_ETOO_SLOW:
    case GYRE_ETIME_LIMIT:
        return "timeout";
    case GYRE_EDNS_NOT_FOUND ... GYRE_EDNS_FAILED:
        return "dns";
    case GYRE_EPROXY_URL ... GYRE_EPROXY_REFUSED:
        return "proxy";
    case GYRE_ETLS_EXPIRED ... GYRE_ETLS_FILE:
        return "tls";
    case GYRE_ETLS_TRUNCATED:
        return stage == STAGE_BODY ? "truncated" : "tls";
    case GYRE_EHTTP_STATUS:
        return "http";
    case GYRE_EHTTP_REDIRECTS:
    case GYRE_EHTTP_LOCATION:
        return "redirect";
    case GYRE_EHTTP_START_LINE ... GYRE_EHTTP_CHUNK:
    case GYRE_EHTTP2_PROTOCOL:
    case GYRE_EHTTP_CORRUPT:
        return "protocol";
    case GYRE_EHTTP_TRUNCATED:
        return "truncated";
    case GYRE_EHTTP_BOMB:
    case GYRE_ETOO_LARGE:
        return "too_large";
    case GYRE_ECHECKSUM:
        return "checksum";
    case GYRE_EROBOTS_UNAVAILABLE:
        return "robots";
    case GYRE_ESITEMAP:
        return "sitemap";
    case GYRE_EFRAGMENT:
        return "fragment";
    case GYRE_ESEED_SKIPPED:
        return "skipped";
    default:
        return stage == STAGE_URL ? "bad_url" : stage == STAGE_BODY ? "truncated" : "connect";
    }
}

void gyre__transfer_fail(struct transfer *transfer, int error, enum stage stage) {
    transfer->result.error = error;
    transfer->result.kind = gyre__kind_of(error, stage);
    transfer->failed_at = stage;
}

/* A date is read against the server's own clock where it gives one, as ours may differ. */
static int64_t seconds_asked(const gyre_http_response *response) {
    gyre_slice text = gyre_http_response_header(response, "retry-after");
    int64_t seconds = 0, then, now;
    size_t digits = 0;
    for (; digits < text.size && text.data[digits] >= '0' && text.data[digits] <= '9'; digits++)
        if (seconds < SECONDS_BEYOND_CARE) seconds = seconds * 10 + (text.data[digits] - '0');
    if (digits == text.size) return seconds;
    if (!gyre_http_date_parse(&then, text)) return 0;
    gyre_slice date = gyre_http_response_header(response, "date");
    if (!date.data || !gyre_http_date_parse(&now, date)) now = gyre_wall_time() / GYRE_SEC(1);
    return then - now < SECONDS_BEYOND_CARE ? then - now : SECONDS_BEYOND_CARE;
}

void gyre__transfer_fail_status(const struct engine *engine, struct transfer *transfer,
                                const gyre_http_response *response) {
    int status = response->status;
    gyre__transfer_fail(transfer, status == 407 ? -GYRE_EPROXY_AUTH : -GYRE_EHTTP_STATUS,
                        STAGE_REQUEST);
    int64_t seconds = status == 429 || status == 503 ? seconds_asked(response) : 0;
    if (seconds <= 0) return;
    int64_t pause = GYRE_SEC(seconds), ceiling = engine->options.max_retry_after;
    transfer->not_before = gyre_after(pause < ceiling ? pause : ceiling);
    if (slice_equal(response->url->authority, transfer->item->url->authority))
        transfer->item->host_resumes_at = transfer->not_before;
}

bool gyre__is_passing_status(int status) {
    return status == 408 || status == 429 || status == 500 || (status >= 502 && status <= 504);
}

static bool may_pass(const struct transfer *transfer) {
    if (transfer->failed_at != STAGE_REQUEST && transfer->failed_at != STAGE_BODY) return false;
    switch (-transfer->result.error) {
    case GYRE_EHTTP_STATUS:
        return gyre__is_passing_status(transfer->result.status);
    case GYRE_ETLS_EXPIRED ... GYRE_ETLS_FILE:
        return transfer->failed_at == STAGE_BODY; /* the handshake was fine, so this is damage */
    case GYRE_ECHECKSUM:
    case GYRE_EHTTP_START_LINE ... GYRE_EHTTP_CODING:
        return transfer->resumed; /* the next attempt starts from nothing */
    case GYRE_EHTTP_REDIRECTS:
    case GYRE_EHTTP_LOCATION:
    case GYRE_EHTTP_CORRUPT:
    case GYRE_EHTTP_BOMB:
    case GYRE_ETOO_LARGE:
    case GYRE_EPROXY_URL:
    case GYRE_EPROXY_AUTH:
    case GYRE_EDNS_NOT_FOUND:
    case GYRE_ESITEMAP:
    case GYRE_ESEED_SKIPPED:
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

void gyre__plan_retry(const struct engine *engine, struct transfer *transfer) {
    gyre_fetch_item *item = transfer->item;
    if (item->attempts >= engine->options.attempts || !may_pass(transfer)) return;
    int64_t retry_at = gyre_after(backoff(item->attempts));
    if (retry_at < transfer->not_before) retry_at = transfer->not_before;
    if (retry_at < item->deadline) item->retry_at = retry_at;
}
