/* Takes blocking work off the loop in batches, one at a time: what tasks ask for during one turn,
 * or while the last batch runs, goes to the pool together. */
#ifndef GYRE_CRAWL_FILES_BATCHER_H
#define GYRE_CRAWL_FILES_BATCHER_H

#include <gyre/offload.h>
#include <gyre/park.h>

/* Goes first in the caller's own request. */
struct batched {
    gyre_link link;
    gyre_wait wait;
};

/* Zeroed but for `run`, it is ready. It may go away once no call is parked. */
struct batcher {
    void (*run)(struct batcher *batcher, gyre_list *batch); /* on a pool thread */
    gyre_list queue, batch;
    bool busy;
    gyre_call call;
    gyre_job job;
};

/* Parks until the request's batch has run, even if cancelled. */
void gyre__batcher_call(struct batcher *batcher, struct batched *request);

#endif
