/* The fetch engine: takes URLs from a frontier, and gives their bodies to a sink. */
#ifndef GYRE_FETCH_H
#define GYRE_FETCH_H

#include <gyre/frontier.h>
#include <gyre/sink.h>

GYRE_BEGIN_DECLS

/* How one URL ended. */
typedef struct gyre_fetch_result {
    const gyre_fetch_item *item;
    int error;        /* 0 if the whole body of a 2xx response is stored */
    const char *kind; /* NULL, or the error's class: bad_url, dns, connect, tls, timeout, http,
                         protocol, truncated, disk, resources or interrupted */
    int status;       /* 0 without a response */
    uint64_t bytes;   /* of the body, in the last attempt */
    const char *path; /* or NULL */
    int64_t elapsed;  /* since its first request began */
} gyre_fetch_result;

/* Kept up to date while the fetch runs. */
typedef struct gyre_fetch_progress {
    uint64_t succeeded, failed;
    uint64_t bytes;          /* of bodies, received so far */
    uint64_t bytes_expected; /* announced by responses under way, and not yet received */
} gyre_fetch_progress;

/* Zero means the default. */
typedef struct gyre_fetch_options {
    gyre_sink *sink;    /* without one, bodies are read and dropped */
    size_t concurrency; /* requests in flight: 256 */
    int64_t timeout;    /* the longest silence from a server: 30 s; GYRE_NEVER for no limit */
    int64_t max_time;   /* for one URL, from its first request and across retries: no limit */
    unsigned attempts;  /* for one URL, where trying again may help: 4 */
    /* Gets each URL once, from several tasks. It may park; an error stops the fetch. */
    int (*on_result)(void *arg, const gyre_fetch_result *result);
    void *on_result_arg;
    gyre_fetch_progress *progress;
} gyre_fetch_options;

/* Fetches until the frontier is sealed and empty. Cancel point. Returns 0 however many URLs failed,
 * or what stopped it early, such as -ENOSPC; URLs then in flight end as "interrupted". */
int gyre_fetch(gyre_frontier *frontier, const gyre_fetch_options *options);

GYRE_END_DECLS

#endif
