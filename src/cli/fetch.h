/* gyre fetch: what was asked for, checked and opened. */
#ifndef GYRE_CLI_FETCH_H
#define GYRE_CLI_FETCH_H

#include "cli/cli.h"

struct fetch_settings {
    struct common_settings common;
    char **urls;
    size_t url_count;
    const char *list_path, *folder, *output_path, *report_path;
    bool discard, overwrite;
    unsigned concurrency, per_host, retries;
    int64_t timeout, max_time;
    const char *dns_servers;
};

/* Runs the fetch as a task, and returns the exit status. */
int run_fetch(const struct fetch_settings *settings);

#endif
