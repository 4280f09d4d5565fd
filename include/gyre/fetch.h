/* The fetch engine: takes URLs from a frontier, and gives their bodies to a sink. */
#ifndef GYRE_FETCH_H
#define GYRE_FETCH_H

#include <gyre/frontier.h>
#include <gyre/sink.h>

GYRE_BEGIN_DECLS

/* A place that links to a broken URL. */
typedef struct gyre_referrer {
    gyre_slice page;
    uint64_t line;
    gyre_slice link; /* the URL that it names, from which redirects may have led on */
} gyre_referrer;

/* How one URL ended. */
typedef struct gyre_fetch_result {
    const gyre_fetch_item *item;
    int error; /* 0 if the whole body is stored */
    const char
        *kind;            /* NULL, or the error's class: bad_url, dns, connect, proxy, tls, timeout,
                             http, redirect, protocol, truncated, too_large, checksum, disk,
                             resources or interrupted; in a crawl also robots, sitemap, fragment or skipped */
    int status;           /* 0 without a response */
    bool unchanged;       /* the sink's copy stands: the server said so, or was not asked */
    uint64_t bytes;       /* of the body, with those that the sink held already */
    const char *path;     /* or NULL */
    gyre_slice final_url; /* that answered, or else the item's; empty for a bad URL */
    int64_t elapsed;      /* since its first request began */

    /* In a crawl. */
    gyre_skip
        skip; /* why it was not fetched; an error too only for a seed or a missing robots.txt */
    bool redirects;                 /* to `final_url`, which has a result of its own */
    const gyre_referrer *referrers; /* of a failure, when checking links */
    size_t referrer_count;
} gyre_fetch_result;

/* Kept up to date while the fetch runs. */
typedef struct gyre_fetch_progress {
    uint64_t succeeded, failed, skipped; /* a URL that was cancelled is none of these */
    uint64_t unchanged;                  /* of those that succeeded */
    uint64_t bytes;                      /* of bodies, received so far */
    uint64_t bytes_expected; /* announced by responses under way, and not yet received */
} gyre_fetch_progress;

/* Zero means the default. */
typedef struct gyre_fetch_options {
    gyre_sink *sink;    /* without one, bodies are read and dropped */
    size_t concurrency; /* requests in flight: 256 */
    int64_t timeout;    /* the longest silence from a server: 30 s; GYRE_NEVER for no limit */
    int64_t max_time;   /* for one URL, from its first request and across retries: no limit */
    unsigned attempts;  /* for one URL, where trying again may help: 4 */
    uint64_t max_size;  /* of one body, decoded: no limit */
    /* An attempt fails when its next `speed_floor` bytes take longer than `speed_time`. Waits for
     * the sink or for `rate` count against neither this nor `max_time`. */
    uint64_t speed_floor;    /* 1024 */
    int64_t speed_time;      /* 60 s, or twice `timeout` if that is more; GYRE_NEVER for no limit */
    uint64_t rate;           /* bytes of decoded bodies a second, in all: no limit */
    int64_t delay;           /* for which a host gets no new request after one ends: none */
    int64_t max_retry_after; /* the longest pause that a server can ask for: 5 minutes */
    bool skip_existing;      /* a whole copy that the sink holds is not even revalidated */
    const char *const *headers; /* as in gyre_http_request: for each URL's own origin */
    const char *credentials;
    gyre_http_client_options http; /* but for its per_host, max_idle and inactivity_limit */
    gyre_http_client *client;      /* from gyre_fetch_client_new: one is made */
    /* Gets each URL once, from several tasks. It may park; an error stops the fetch. */
    int (*on_result)(void *arg, const gyre_fetch_result *result);
    void *on_result_arg;
    gyre_fetch_progress *progress;
} gyre_fetch_options;

/* Makes the client that gyre_fetch would, for a caller who wants to learn of unusable options
 * before it opens a sink. Returns as gyre_http_client_new does. */
int gyre_fetch_client_new(gyre_http_client **client, const gyre_fetch_options *options);

/* Fetches until the frontier is sealed and empty. Cancel point. Returns 0 however many URLs failed,
 * or what stopped it early, such as -ENOSPC; URLs then in flight end as "interrupted". */
int gyre_fetch(gyre_frontier *frontier, const gyre_fetch_options *options);

GYRE_END_DECLS

#endif
