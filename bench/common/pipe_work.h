/* The work of a stream library: write a chunk over and over, and read it back on the same loop. */
#ifndef BENCH_PIPE_WORK_H
#define BENCH_PIPE_WORK_H

#include "loopback.h"
#include "meter.h"

#include <fcntl.h>

enum {
    READ_SIZE = 64 * 1024,
    PATTERN_PERIOD = 251
};

struct pipe_work {
    int reader, writer;
    size_t chunk_size, chunks, received;
    struct meter meter;
    char *chunk; /* it repeats, so that a read from any offset is one comparison */
    char space[READ_SIZE];
};

static inline void connect_ends(int ends[2]) {
    uint16_t port;
    int listener = listen_quietly(&port);
    ends[1] = connect_to_loopback(port);
    must(fcntl(listener, F_SETFL, 0), "fcntl");
    ends[0] = must(accept(listener, NULL, NULL), "accept");
    close(listener);
}

/* Reads the arguments, opens both ends, and starts the meter. */
static inline void pipe_work_begin(struct pipe_work *work, int argc, char **argv) {
    usage_unless(argc == 4, "PROGRAM (pipe | tcp) CHUNK_SIZE CHUNKS");
    int ends[2];
    if (parse_choice(argv[1], "pipe", "tcp"))
        connect_ends(ends);
    else
        must(pipe(ends), "pipe");
    must(fcntl(work->reader = ends[0], F_SETFL, O_NONBLOCK), "fcntl");
    must(fcntl(work->writer = ends[1], F_SETFL, O_NONBLOCK), "fcntl");
    work->chunk_size = parse_count(argv[2]);
    work->chunks = parse_count(argv[3]);
    work->chunk = allocate(work->chunk_size + READ_SIZE, 1);
    for (size_t at = 0; at < work->chunk_size + READ_SIZE; at++)
        work->chunk[at] = (char)(at % work->chunk_size % PATTERN_PERIOD);
    work->meter = meter_start();
}

/* Checks the bytes that were read into `space`. */
static inline void pipe_work_received(struct pipe_work *work, size_t size) {
    expect(memcmp(work->space, work->chunk + work->received % work->chunk_size, size) == 0,
           "the bytes that were written");
    work->received += size;
}

static inline void pipe_work_end(struct pipe_work *work) {
    meter_stop(&work->meter);
    expect(work->received % work->chunk_size == 0, "whole chunks");
    meter_report(&work->meter, work->received / work->chunk_size, NULL);
    free(work->chunk);
}

#endif
