/* The work of a pipe library: write a chunk over and over, and read it back on the same loop. */
#ifndef BENCH_PIPE_WORK_H
#define BENCH_PIPE_WORK_H

#include "meter.h"

enum {
    CHUNK_SIZE = 64 * 1024,
    PATTERN_PERIOD = 251
};

struct pipe_work {
    size_t chunks, received;
    struct meter meter;
    char chunk[2 * CHUNK_SIZE]; /* twice, so that a read from any offset is one comparison */
    char space[CHUNK_SIZE];
};

static inline void pipe_work_begin(struct pipe_work *work, size_t chunks) {
    for (size_t at = 0; at < sizeof work->chunk; at++)
        work->chunk[at] = (char)(at % CHUNK_SIZE % PATTERN_PERIOD);
    work->chunks = chunks;
    work->meter = meter_start();
}

/* Checks the bytes that were read into `space`. */
static inline void pipe_work_received(struct pipe_work *work, size_t size) {
    expect(memcmp(work->space, work->chunk + work->received % CHUNK_SIZE, size) == 0,
           "the bytes that were written");
    work->received += size;
}

static inline void pipe_work_end(struct pipe_work *work) {
    meter_stop(&work->meter);
    expect(work->received % CHUNK_SIZE == 0, "whole chunks");
    meter_report(&work->meter, work->received / CHUNK_SIZE, NULL);
}

#endif
