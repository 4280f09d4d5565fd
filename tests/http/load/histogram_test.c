#include <gyre/histogram.h>

#include "support/test.h"

static gyre_histogram histogram;

static int ascending(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

TEST(percentiles_are_never_low_and_at_most_a_step_high) {
    enum {
        COUNT = 1000
    };
    for (int round = 0; round < 50; round++) {
        int64_t values[COUNT];
        memset(&histogram, 0, sizeof histogram);
        for (size_t i = 0; i < COUNT; i++) {
            values[i] = (int64_t)random_below(1U << (1 + round % 30)) << random_below(30);
            gyre_histogram_add(&histogram, values[i], 1);
        }
        qsort(values, COUNT, sizeof *values, ascending);
        expect(histogram.min, values[0]);
        expect(histogram.max, values[COUNT - 1]);
        for (size_t rank = 1; rank <= COUNT; rank += rank < 990 ? 23 : 1) {
            int64_t exact = values[rank - 1];
            expect_between(gyre_histogram_percentile(&histogram, (double)rank / 10), exact,
                           exact + exact / GYRE_HISTOGRAM_STEPS);
            expect_between(gyre_histogram_count_up_to(&histogram, exact), rank, COUNT);
        }
    }
}

TEST(a_histogram_takes_the_whole_range) {
    memset(&histogram, 0, sizeof histogram);
    expect(gyre_histogram_percentile(&histogram, 99), 0);
    gyre_histogram_add(&histogram, 7, 0);
    expect(histogram.max, 0);
    gyre_histogram_add(&histogram, INT64_MIN, 999);
    gyre_histogram_add(&histogram, INT64_MAX, 1);
    expect(gyre_histogram_percentile(&histogram, 99.9), 0);
    expect(gyre_histogram_percentile(&histogram, 100), INT64_MAX);
    expect(gyre_histogram_count_up_to(&histogram, -1), 0);
    expect(gyre_histogram_count_up_to(&histogram, INT64_MAX / 2), 999);
    expect(gyre_histogram_count_up_to(&histogram, INT64_MAX), 1000);
}
