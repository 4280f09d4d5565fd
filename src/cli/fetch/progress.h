/* The live line and the summary of a fetch or a crawl. */
#ifndef GYRE_CLI_FETCH_PROGRESS_H
#define GYRE_CLI_FETCH_PROGRESS_H

#include <gyre/crawl.h>

#include "cli/console.h"

struct progress {
    struct console *console;
    const gyre_frontier *frontier;
    const gyre_crawl *crawl; /* or NULL */
    gyre_fetch_progress counts;
    bool list_ended;
    uint64_t list_offset, list_size; /* the size is 0 if unknown */

    int64_t started, sampled;
    gyre_fetch_progress sample;
    double recent_urls, recent_bytes, recent_seconds; /* sums in which the past fades */
    gyre_timer timer;

    double seconds; /* this and the next are set at the stop */
    uint64_t untried;
};

/* `progress` has `console` and `frontier`. */
void progress_start(struct progress *progress);
void progress_stop(struct progress *progress);

/* After progress_stop. It does not use the frontier. */
void progress_summarise(struct progress *progress, const uint64_t skips[GYRE_SKIP_KINDS]);

#endif
