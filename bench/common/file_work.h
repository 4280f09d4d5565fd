/* The work of a file library: read a cached file from start to end, one read at a time, and again
 * until enough reads are done. Each word of the file holds its own offset. */
#ifndef BENCH_FILE_WORK_H
#define BENCH_FILE_WORK_H

#include "meter.h"

#include <unistd.h>

enum {
    FILE_SIZE = 32 * 1024 * 1024,
    CHECKED_BLOCK = 4096
};

struct file_work {
    FILE *file;
    int fd;
    size_t read_size, reads, done;
    uint64_t *space;
    struct meter meter;
};

/* Writes a temporary file, then starts the meter. */
static inline struct file_work file_work_begin(size_t read_size, size_t reads) {
    expect(read_size % CHECKED_BLOCK == 0 && FILE_SIZE % read_size == 0, "reads of whole blocks");
    FILE *file = tmpfile();
    if (!file) fail("tmpfile", strerror(errno));
    uint64_t *space = allocate(read_size, 1);
    for (size_t offset = 0; offset < FILE_SIZE; offset += read_size) {
        for (size_t word = 0; word < read_size / sizeof *space; word++)
            space[word] = offset + word * sizeof *space;
        expect(write(fileno(file), space, read_size) == (ssize_t)read_size, "a whole write");
    }
    return (struct file_work){file, fileno(file), read_size, reads, 0, space, meter_start()};
}

/* Where the next read starts. */
static inline off_t file_work_offset(const struct file_work *work) {
    return (off_t)(work->done * work->read_size % FILE_SIZE);
}

/* Checks the last word of each block that was read into `space`. */
static inline void file_work_received(struct file_work *work, size_t size) {
    expect(size == work->read_size, "a whole read");
    size_t offset = (size_t)file_work_offset(work), word = sizeof *work->space;
    for (size_t at = CHECKED_BLOCK - word; at < size; at += CHECKED_BLOCK)
        expect(work->space[at / word] == offset + at, "the bytes that were written");
    work->done++;
}

static inline void file_work_end(struct file_work *work) {
    meter_stop(&work->meter);
    meter_report(&work->meter, work->done, NULL);
    free(work->space);
    fclose(work->file);
}

#endif
