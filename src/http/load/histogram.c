/* A bucket is a value's leading eight bits, and how far they stand from its end. */
#include <gyre/histogram.h>

enum {
    STEP_BITS = 7
};

_Static_assert(1 << STEP_BITS == GYRE_HISTOGRAM_STEPS, "the header states the error");

static size_t bucket_of(int64_t value) {
    int shift = 63 - STEP_BITS - __builtin_clzll((uint64_t)value | GYRE_HISTOGRAM_STEPS);
    return ((size_t)shift << STEP_BITS) + (size_t)(value >> shift);
}

static int64_t highest_in(size_t bucket) {
    size_t shift = bucket < GYRE_HISTOGRAM_STEPS ? 0 : (bucket >> STEP_BITS) - 1;
    uint64_t leading = bucket - (shift << STEP_BITS);
    return (int64_t)(((leading + 1) << shift) - 1);
}

void gyre_histogram_add(gyre_histogram *self, int64_t value, uint64_t times) {
    if (!times) return;
    if (value < 0) value = 0;
    if (!self->count || value < self->min) self->min = value;
    if (value > self->max) self->max = value;
    self->count += times;
    self->sum += (double)value * (double)times;
    self->buckets[bucket_of(value)] += times;
}

int64_t gyre_histogram_percentile(const gyre_histogram *self, double percent) {
    /* Or 99.9% of 1,000, which a double holds as a little over 999, would ask for them all. */
    double wanted = percent / 100 * (double)self->count * (1 - 1e-15);
    uint64_t seen = 0;
    for (size_t bucket = bucket_of(self->min); bucket < bucket_of(self->max); bucket++) {
        seen += self->buckets[bucket];
        if ((double)seen >= wanted) return highest_in(bucket);
    }
    return self->max;
}

uint64_t gyre_histogram_count_up_to(const gyre_histogram *self, int64_t value) {
    uint64_t count = 0;
    for (size_t bucket = 0; value >= 0 && bucket <= bucket_of(value); bucket++)
        count += self->buckets[bucket];
    return count;
}
