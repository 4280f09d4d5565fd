/* A load generator for HTTP/1.1 and echo servers.
 *
 *     gyre_load_options options = {.url = url, .rate = 5000, .requests = 100};
 *     gyre_load *load;
 *     int err = gyre_load_new(&load, &options);
 *     if (err) return err;
 *     err = gyre_load_run(load);
 *     const gyre_load_report *results = gyre_load_results(load);
 *     int64_t p99 = gyre_histogram_percentile(&results->latency, 99);
 *
 *     gyre_load_free(load);
 */
#ifndef GYRE_LOAD_H
#define GYRE_LOAD_H

#include <gyre/histogram.h>
#include <gyre/tls.h>

GYRE_BEGIN_DECLS

/* The highest `pipeline` and `rate`. */
#define GYRE_LOAD_PIPELINE_MAX 10000
#define GYRE_LOAD_RATE_MAX 1e9

typedef struct gyre_load gyre_load;

/* Zero means the default. */
typedef struct gyre_load_options {
    const char *url;            /* http://, https://, or tcp://HOST:PORT for an echo server */
    const char *method;         /* GET, or POST with a body */
    const char *const *headers; /* as in gyre_http_request */
    gyre_slice body;            /* for an echo server, the message: 64 bytes */
    gyre_tls_options tls;
    unsigned connections; /* 10 */
    unsigned pipeline;    /* requests unanswered on one connection: 1 */
    uint64_t requests;    /* send so many, instead of sending for `duration` */
    int64_t duration;     /* 10 s */
    /* Requests a second, in all, evenly spaced; latency then counts from when each was due. By
     * default each response calls for the next request. */
    double rate;
    /* For a connect, for a whole response, and for catching up with `rate` after `duration`: 10 s.
     * GYRE_NEVER sets no limit. */
    int64_t timeout;
} gyre_load_options;

typedef enum gyre_load_failure {
    GYRE_LOAD_CONNECT,     /* an attempt to connect failed */
    GYRE_LOAD_TLS,         /* a handshake did */
    GYRE_LOAD_CLOSED,      /* the connection ended without notice before the whole response */
    GYRE_LOAD_PROTOCOL,    /* the response was malformed or unasked for, or the echo differed */
    GYRE_LOAD_HTTP,        /* the status was 400 or more */
    GYRE_LOAD_TIMEOUT,     /* these last three count in `latency`, with the time that they waited */
    GYRE_LOAD_UNSENT,      /* it was due, and no connection came free for it */
    GYRE_LOAD_INTERRUPTED, /* the run was stopped first */
    GYRE_LOAD_FAILURE_KINDS
} gyre_load_failure;

typedef struct gyre_load_report {
    int64_t started, ended; /* 0 until then; the clock starts once the connections are open */
    uint64_t responses;     /* whole ones, of any status */
    uint64_t bytes;         /* received, without TLS's own */
    uint64_t connects;      /* that succeeded */
    unsigned open, most_open;
    uint64_t errors; /* the sum of the failures */
    struct {
        uint64_t count;
        int last_error; /* 0 where the kind says it all */
    } failures[GYRE_LOAD_FAILURE_KINDS];
    uint64_t statuses[1000];
    gyre_histogram latency;
} gyre_load_report;

/* Copies what it needs of `options`, and connects to nothing. Free it before the loop.
 * Returns 0, a -GYRE_EURL_*, an error of gyre_tls_client_new, -ENOMEM, -ERANGE for a number out of
 * range, or -EINVAL for a method or header that cannot be sent, as none can to an echo server. */
int gyre_load_new(gyre_load **load, const gyre_load_options *options);

/* Opens the connections, sends the load, and waits for the last response. Cancel point.
 * Returns 0 if it ran to the end, however many requests failed. Otherwise the results stand as far
 * as it got, and it returns -ECANCELED; the error of the first connection; a shortage here
 * (-EMFILE, -ENFILE, -EADDRNOTAVAIL, -ENOBUFS, -ENOMEM, -GYRE_ESTACKS); with `requests`, the error
 * that left it without any connection for `timeout`; or -EALREADY, as a load runs once. */
int gyre_load_run(gyre_load *load);

/* They are kept up to date during the run, and last until the load is freed. */
const gyre_load_report *gyre_load_results(const gyre_load *load);

/* A stable word, such as "timeout". */
const char *gyre_load_failure_name(gyre_load_failure kind);

/* Not during its run. Takes NULL. */
void gyre_load_free(gyre_load *load);

GYRE_END_DECLS

#endif
