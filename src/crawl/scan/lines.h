/* Counts line feeds. */
#ifndef GYRE_CRAWL_SCAN_LINES_H
#define GYRE_CRAWL_SCAN_LINES_H

#include "crawl/scan/vector.h"

static inline uint64_t count_lines(const char *at, const char *end) {
    uint64_t count = 0;
    if (end - at < BLOCK) {
        for (; (at = memchr(at, '\n', (size_t)(end - at))); at++)
            count++;
        return count;
    }
    for (; end - at > BLOCK; at += BLOCK) {
        vector found = {0};
        for (size_t i = 0; i < BLOCK_PARTS; i++)
            found -= vector_at(at + i * VECTOR_SIZE) == '\n';
        count += vector_sum(found);
    }
    /* The last block overlaps the one before. */
    vector found[BLOCK_PARTS];
    for (size_t i = 0; i < BLOCK_PARTS; i++)
        found[i] = vector_at(end - BLOCK + i * VECTOR_SIZE) == '\n';
    return count + (uint64_t)__builtin_popcountll(vector_bits(found) >> (BLOCK - (end - at)));
}

#endif
