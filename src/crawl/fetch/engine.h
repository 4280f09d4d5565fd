#ifndef GYRE_CRAWL_FETCH_ENGINE_H
#define GYRE_CRAWL_FETCH_ENGINE_H

#include <gyre/error.h>
#include <gyre/fetch.h>
#include <gyre/park.h>
#include <gyre/sync.h>
#include <gyre/task.h>

#include "crawl/fetch/checksum.h"
#include "crawl/fetch/read_back.h"
#include "crawl/fetch/validators.h"
#include "crawl/fetch/watchdog.h"

enum {
    DEFAULT_ATTEMPTS = 4
};

struct transfer;

/* What a crawler adds to each attempt. An error of any but `admit` and `begin` stops the fetch. */
struct guide {
    /* Comes first, and may park. It can fail the transfer, give it a skip, put it off with a
     * `retry_at`, or take away its sink. */
    void (*admit)(struct guide *guide, struct transfer *transfer);
    void (*adjust)(struct guide *guide, struct transfer *transfer, gyre_http_request *request);
    /* A body begins, from the network or from the sink. Returns an interest or an error. */
    int (*begin)(struct guide *guide, struct transfer *transfer, gyre_slice type, int64_t length);
    gyre_take_fn read; /* gets the transfer; may park, and its error fails the transfer */
    /* The attempt is off the network, however it went, and the body is not yet stored. */
    int (*leave)(struct guide *guide, struct transfer *transfer);
};

enum interest {
    INTEREST_NONE, /* the body only goes to the sink */
    INTEREST_READ,
    INTEREST_ENOUGH /* it need not even be received */
};

struct engine {
    struct guide *guide; /* or NULL */
    gyre_frontier *frontier;
    gyre_fetch_options options;
    gyre_fetch_progress *progress;
    gyre_http_client *client;
    gyre_limiter limiter; /* if options.rate is set */
    size_t largest_piece;
    bool may_ask_conditionally;
    char variant[VARIANT_SIZE];
    size_t on_network, tasks;
    gyre_waitlist room;
    gyre_scope scope;
};

/* Where an attempt failed. One errno can mean different things at each. */
enum stage {
    STAGE_NONE,
    STAGE_URL,
    STAGE_REQUEST,
    STAGE_BODY,
    STAGE_SINK,
};

/* One attempt at one URL. */
struct transfer {
    gyre_fetch_item *item;
    const gyre_url *url; /* to ask for: the item's, or `anonymous` */
    gyre_url anonymous;
    struct watchdog *watchdog;
    gyre_fetch_result result;
    char *redirected_to; /* holds result.final_url, or is NULL */
    int64_t not_before;  /* as Retry-After asks, or 0 */
    enum stage failed_at;
    struct checksum checksum;
    gyre_buffer *name; /* the entry's `out`, made clean; or NULL */
    gyre_sink *sink;   /* or NULL */
    bool storing;      /* the sink holds `body` open */
    void *body;
    gyre_sink_held held;
    bool resumed;
    enum interest interest;
    void *guide_state;
};

/* gyre_fetch with a guide, which may be NULL. */
int gyre__fetch_guided(gyre_frontier *frontier, const gyre_fetch_options *options,
                       struct guide *guide);

/* The word for a failure in a report. */
const char *gyre__kind_of(int error, enum stage stage);

/* Makes the attempt. Afterwards a body that is still open is whole, and item->retry_at is set if
 * another attempt should follow. Returns 0, or the guide's error. */
int gyre__transfer(struct engine *engine, gyre_fetch_item *item, struct transfer *transfer);
void gyre__transfer_free(struct transfer *transfer);

/* Starts the item's clocks if this is its first. Returns the time. */
int64_t gyre__count_attempt(const gyre_fetch_options *options, gyre_fetch_item *item);

/* Sends the request, for no more than the sink lacks, and passes the answer on. */
void gyre__exchange(struct engine *engine, struct transfer *transfer);

/* Receives the response's body. `total` is the size that the whole must have, or -1. */
void gyre__take_body(struct engine *engine, struct transfer *transfer, gyre_http_response *response,
                     int64_t total);

/* Takes the sink's whole copy for the result, and shows it to the guide. */
void gyre__keep_held_copy(struct engine *engine, struct transfer *transfer);

/* Makes `href` the result's final URL. */
int gyre__note_redirect(struct transfer *transfer, gyre_slice href);

/* Returns 0 if the held copy passes the checksum, -GYRE_ECHECKSUM, or an error in reading it. */
int gyre__check_held_copy(struct transfer *transfer);

void gyre__transfer_fail(struct transfer *transfer, int error, enum stage stage);

/* Whether a status tells of trouble that may pass by itself. */
bool gyre__is_passing_status(int status);

/* Sets item->retry_at if the failure may pass, and attempts and time are left. */
void gyre__plan_retry(const struct engine *engine, struct transfer *transfer);

/* Fails the transfer for the response's status, and heeds its Retry-After. */
void gyre__transfer_fail_status(const struct engine *engine, struct transfer *transfer,
                                const gyre_http_response *response);

#endif
