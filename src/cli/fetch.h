/* gyre fetch: what was asked for, checked and opened. */
#ifndef GYRE_CLI_FETCH_H
#define GYRE_CLI_FETCH_H

#include "cli/cli.h"
#include "cli/network.h"

struct fetch_settings {
    struct common_settings common;
    char **urls;
    size_t url_count;
    const char *list_path, *folder, *output_path, *tar_path, *warc_path, *report_path;
    bool discard, overwrite, flat, fsync, skip_existing;
    unsigned concurrency, per_host, retries, decode_ratio;
    int64_t timeout, max_time, delay, max_retry_after;
    int64_t speed_time; /* negative if not given */
    uint64_t max_size, speed_floor, rate, decode_size;
    struct network_settings network;
};

/* Runs the fetch as a task, and returns the exit status. */
int run_fetch(const struct fetch_settings *settings);

#endif
