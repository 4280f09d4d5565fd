/* The work of a file library: write a new file from start to end, one block at a time. Each block
 * starts and ends with its number. */
#ifndef BENCH_WRITE_WORK_H
#define BENCH_WRITE_WORK_H

#include "meter.h"

#include <unistd.h>

struct write_work {
    FILE *file;
    size_t size, writes, done;
    size_t *block;
    struct meter meter;
};

static inline struct write_work write_work_begin(int argc, char **argv) {
    usage_unless(argc == 3, "PROGRAM WRITE_SIZE WRITES");
    struct write_work work = {
        .file = tmpfile(), .size = parse_count(argv[1]), .writes = parse_count(argv[2])};
    if (!work.file) fail("tmpfile", strerror(errno));
    expect(work.size % sizeof *work.block == 0, "whole words");
    work.block = allocate(work.size, 1);
    work.meter = meter_start();
    return work;
}

static inline size_t *write_work_last_word(const struct write_work *work) {
    return &work->block[work->size / sizeof *work->block - 1];
}

/* Fills in the next block, and returns where it goes. */
static inline off_t write_work_next(struct write_work *work) {
    *work->block = *write_work_last_word(work) = work->done;
    return (off_t)(work->done++ * work->size);
}

static inline void write_work_end(struct write_work *work) {
    meter_stop(&work->meter);
    for (size_t i = 0; i < work->done; i++) {
        ssize_t size = pread(fileno(work->file), work->block, work->size, (off_t)(i * work->size));
        expect((size_t)size == work->size && *work->block == i && *write_work_last_word(work) == i,
               "the block that was written");
    }
    meter_report(&work->meter, work->done, NULL);
    free(work->block);
    fclose(work->file);
}

#endif
