/* The work of an HTTP client: GET every URL of a list, by default CONCURRENCY at a time. */
#ifndef BENCH_FETCH_WORK_H
#define BENCH_FETCH_WORK_H

#include "meter.h"

#include <sys/stat.h>

enum {
    CONCURRENCY = 64,
    BODY_SIZE = 1024
};

struct fetch_work {
    char *text, **urls;
    int64_t *latencies;
    size_t count, started, finished;
    size_t body_size, concurrency; /* a size of 0 stands for BODY_SIZE */
    struct meter meter;
};

struct fetch {
    const char *url;
    int64_t started_at;
    size_t body_size;
};

static inline void fetch_work_configure(struct fetch_work *work, int argc, char **argv) {
    usage_unless(argc == 2 || argc == 4, "CLIENT LIST [BODY_SIZE CONCURRENCY]");
    work->body_size = argc == 4 ? parse_count(argv[2]) : 0;
    work->concurrency = argc == 4 ? parse_count(argv[3]) : CONCURRENCY;
    expect(work->concurrency <= CONCURRENCY, "no more than the default concurrency");
}

/* Reads the list, which has a URL on each line, then starts the meter. */
static inline void fetch_work_begin(struct fetch_work *work, const char *list) {
    FILE *file = fopen(list, "r");
    if (!file) fail(list, strerror(errno));
    struct stat status;
    must(fstat(fileno(file), &status), list);
    size_t size = (size_t)status.st_size;
    work->body_size = work->body_size ?: BODY_SIZE;
    work->count = 0;
    work->text = allocate(size + 1, 1);
    expect(fread(work->text, 1, size, file) == size, "to read the whole list");
    fclose(file);

    work->urls = allocate(size / strlen("http://") + 1, sizeof *work->urls);
    for (char *url = strtok(work->text, "\n"); url; url = strtok(NULL, "\n")) {
        expect(strncmp(url, "http://", strlen("http://")) == 0, "an http URL on each line");
        work->urls[work->count++] = url;
    }
    expect(work->count > 0, "at least one URL");
    work->latencies = allocate(work->count, sizeof *work->latencies);
    work->meter = meter_start();
}

/* Returns false once every URL has been taken. */
static inline bool fetch_take(struct fetch_work *work, struct fetch *fetch) {
    if (work->started == work->count) return false;
    *fetch = (struct fetch){.url = work->urls[work->started++], .started_at = now_ns()};
    return true;
}

static inline void fetch_finish(struct fetch_work *work, const struct fetch *fetch, long status) {
    if (status != 200) fail(fetch->url, "the status is not 200");
    if (fetch->body_size != work->body_size) fail(fetch->url, "the body has the wrong size");
    work->latencies[work->finished++] = now_ns() - fetch->started_at;
}

static inline void fetch_work_end(struct fetch_work *work) {
    meter_stop(&work->meter);
    meter_report(&work->meter, work->finished, work->latencies);
    free(work->latencies);
    free(work->urls);
    free(work->text);
}

#endif
