/* Counts durations, or any values from 0 up, in constant time and fixed memory. */
#ifndef GYRE_HISTOGRAM_H
#define GYRE_HISTOGRAM_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Each power of two is cut into this many buckets, so a bucket's ends differ by under 0.8%. */
#define GYRE_HISTOGRAM_STEPS 128

/* Zeroed, it is empty. `min`, `max` and `count` are exact. */
typedef struct gyre_histogram {
    uint64_t count;
    int64_t min, max;
    double sum;
    uint64_t buckets[57 * GYRE_HISTOGRAM_STEPS]; /* private */
} gyre_histogram;

/* Counts `value` so many times. A negative one counts as 0. */
void gyre_histogram_add(gyre_histogram *histogram, int64_t value, uint64_t times);

/* The least value that `percent` of all do not exceed, or 0 if there are none. The answer is never
 * too low, and at most one part in GYRE_HISTOGRAM_STEPS too high. */
int64_t gyre_histogram_percentile(const gyre_histogram *histogram, double percent);

/* How many values are at most `value`, with those that share its bucket. */
uint64_t gyre_histogram_count_up_to(const gyre_histogram *histogram, int64_t value);

GYRE_END_DECLS

#endif
