/* A frontier that many processes share through Redis or Valkey. They are the workers of one job.
 * In a build without hiredis, every call returns -GYRE_EREDIS_ABSENT. */
#ifndef GYRE_REDIS_H
#define GYRE_REDIS_H

#include <gyre/frontier.h>

GYRE_BEGIN_DECLS

/* Zero means the default. */
typedef struct gyre_redis_options {
    const char *url;      /* redis://[[USER]:PASSWORD@]HOST[:PORT][/DB] */
    const char *password; /* if the URL has none */
    const char *job;      /* up to 64 letters, digits, '.', '_' and '-' */
    int64_t patience;     /* for a server that was there and is lost: 60 s */
    /* Hears that the server is lost or back, and why it refused a command. It must not park. */
    void (*on_notice)(void *arg, const char *text);
    void *arg;

    /* The rest is for workers. */
    int64_t lease;    /* of silence, after which this one's URLs go to the others: 15 s */
    int64_t delay;    /* the fetch's, which all must agree on */
    bool is_list;     /* for gyre_fetch: entries need no trail, and only `per_host` is planned */
    bool only_drains; /* it adds no URLs of its own, so its `seal` does not complete the job's */
} gyre_redis_options;

/* Joins the job, which is made if it is new. Each URL is lent to one worker, and `lease` returns 0
 * once the whole job is done. A worker that finds no other has failed URLs lent again. Passwords in
 * URLs, and entries that are no URLs, stay in this process. Its `review` gives each skipped URL to
 * one worker, and knows of no fetched ones. Cancel point.
 * Returns 0, an error of connecting, or a -GYRE_EREDIS_*. */
int gyre_redis_frontier_new(gyre_frontier **frontier, const gyre_redis_options *options,
                            const gyre_frontier_plan *plan);

typedef struct gyre_redis_worker {
    gyre_slice name; /* HOST:PID, as it says itself */
    uint64_t leased, fetched;
    int64_t silent_for;
    bool expired; /* the next worker to look will take its URLs */
} gyre_redis_worker;

typedef struct gyre_redis_status {
    bool is_list;
    bool filled; /* a worker has added all of its list, or its seeds */
    bool done;
    uint64_t queued, leased, fetched, failed, skipped, bytes;
    const gyre_redis_worker *workers;
    size_t worker_count;
} gyre_redis_status;

/* Shows `fn` the job, which it does not change. Cancel point. */
int gyre_redis_job_inspect(const gyre_redis_options *options,
                           void (*fn)(void *arg, const gyre_redis_status *status), void *arg);

/* Deletes the job's keys. Cancel point. Returns -GYRE_EREDIS_IN_USE while it has workers. */
int gyre_redis_job_remove(const gyre_redis_options *options);

/* Whether it is one of the -GYRE_EREDIS_*. */
bool gyre_error_is_redis(int error);

GYRE_END_DECLS

#endif
