/* Measures a window of work, and prints the JSON line that the driver reads. */
#ifndef BENCH_METER_H
#define BENCH_METER_H

#include "program.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <time.h>

struct meter {
    clockid_t cpu_clock;
    int64_t cpu, wall;
};

static inline int64_t read_clock(clockid_t clock) {
    struct timespec time;
    must(clock_gettime(clock, &time), "clock_gettime");
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static inline int64_t now_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

static inline struct meter meter_start_on(clockid_t cpu_clock) {
    return (struct meter){cpu_clock, read_clock(cpu_clock), now_ns()};
}

static inline struct meter meter_start(void) {
    return meter_start_on(CLOCK_PROCESS_CPUTIME_ID);
}

static inline void meter_stop(struct meter *meter) {
    meter->wall = now_ns() - meter->wall;
    meter->cpu = read_clock(meter->cpu_clock) - meter->cpu;
}

/* Adds the CPU time of every child that has been waited for. */
static inline void meter_add_children(struct meter *meter) {
    struct rusage usage;
    must(getrusage(RUSAGE_CHILDREN, &usage), "getrusage");
    meter->cpu += (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * INT64_C(1000000000) +
                  (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * INT64_C(1000);
}

static inline int compare_latencies(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* `latencies` is NULL or has one entry for each operation; it gets sorted. */
static inline void meter_report(const struct meter *meter, size_t operations, int64_t *latencies) {
    printf("{\"operations\": %zu, \"cpu_ns\": %" PRId64 ", \"wall_ns\": %" PRId64, operations,
           meter->cpu, meter->wall);
    if (latencies) {
        qsort(latencies, operations, sizeof *latencies, compare_latencies);
        printf(", \"p99_ns\": %" PRId64, latencies[operations * 99 / 100]);
    }
    puts("}");
    fflush(stdout);
}

#endif
