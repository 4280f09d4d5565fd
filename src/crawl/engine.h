#ifndef GYRE_CRAWL_ENGINE_H
#define GYRE_CRAWL_ENGINE_H

#include <gyre/error.h>
#include <gyre/fetch.h>
#include <gyre/park.h>
#include <gyre/task.h>

struct engine {
    gyre_frontier *frontier;
    gyre_fetch_options options;
    gyre_fetch_progress *progress;
    gyre_http_client *client;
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
    STAGE_CLOCK
};

/* One attempt at one URL. */
struct transfer {
    gyre_fetch_item *item;
    gyre_scope *limit; /* has the item's deadline */
    gyre_fetch_result result;
    enum stage failed_at;
    bool storing; /* the sink holds `body` open */
    void *body;
};

/* Makes the attempt. Afterwards a body that is still open is whole, and item->retry_at is set if
 * another attempt should follow. */
void gyre__transfer(struct engine *engine, gyre_fetch_item *item, struct transfer *transfer);

void gyre__transfer_fail(struct transfer *transfer, int error, enum stage stage);

#endif
