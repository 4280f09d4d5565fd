/* Sends a server 100 requests at a fixed rate, and prints their p99. Usage: latency URL */
#include <gyre.h>
#include <gyre/load.h>
#include <inttypes.h>
#include <stdio.h>

static int measure(void *url) {
    gyre_load_options options = {.url = url, .rate = 5000, .requests = 100};
    gyre_load *load;
    int err = gyre_load_new(&load, &options);
    if (err) return err;
    err = gyre_load_run(load);
    const gyre_load_report *results = gyre_load_results(load);
    int64_t p99 = gyre_histogram_percentile(&results->latency, 99);
    if (!err)
        printf("%" PRIu64 " responses, %" PRIu64 " errors, p99 %.3f ms\n", results->responses,
               results->errors, (double)p99 / 1e6);
    gyre_load_free(load);
    return err;
}

int main(int argc, char **argv) {
    int err = argc == 2 ? gyre_run(measure, argv[1]) : -EINVAL;
    if (err) fprintf(stderr, "latency: %s\n", gyre_strerror(err));
    return err != 0;
}
