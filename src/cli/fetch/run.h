/* What gyre fetch and gyre crawl share: their options, their inputs and outputs, and their end. */
#ifndef GYRE_CLI_FETCH_RUN_H
#define GYRE_CLI_FETCH_RUN_H

#include "cli/fetch/network.h"
#include "cli/fetch/progress.h"
#include "cli/fetch/report.h"
#include "cli/fetch/report_file.h"
#include "cli/fetch/shared.h"

struct fetch_settings {
    struct common_settings common;
    const char *command;
    char **urls;
    size_t url_count;
    const char *list_path, *folder, *output_path, *tar_path, *warc_path, *report_path;
    bool discard, overwrite, flat, fsync, skip_existing, browsable;
    unsigned concurrency, per_host, retries, decode_ratio;
    int64_t timeout, max_time, delay, max_retry_after;
    int64_t speed_time; /* negative if not given */
    uint64_t max_size, speed_floor, rate, decode_size;
    struct network_settings network;
    gyre_redis_options redis; /* its times are negative if not given */
};

struct run;

/* What differs. The first two return 0, or an exit status after saying what is wrong. */
struct errand {
    int (*prepare)(struct run *run);       /* before any output is touched; may be NULL */
    int (*open_frontier)(struct run *run); /* after the sink, unless it is shared */
    int (*work)(struct run *run);          /* within `scope` */
    void (*close)(struct run *run);        /* may be NULL */
};

struct run {
    const struct fetch_settings *settings;
    const struct errand *errand;
    int list_fd, list_error;
    struct outlet output, report;
    struct report_file report_file;
    struct outlet_sink output_sink;
    struct network network;
    gyre_fetch_options options;
    gyre_sink *sink;
    gyre_frontier *frontier;
    struct console console, standard_output;
    struct progress progress;
    gyre_scope scope;
    gyre_signal *signals[2];
    int stopped_by;
    struct reporter reporter;
};

/* run_options.c */

/* Parses the shared options and the command's own, which come first in --help. Exits as
 * parse_options does. */
void parse_run_options(int argc, char **argv, const struct command_spec *own,
                       struct fetch_settings *settings);

/* Checks the settings, does the errand on a loop, and returns the exit status. */
int run_command(struct fetch_settings *settings, const struct errand *errand);

/* run.c */

/* Needs a task. Returns the exit status. */
int run_errand(const struct fetch_settings *settings, const struct errand *errand);

/* run_open.c */

/* Returns 0, or EXIT_USAGE after saying what is wrong. What it has opened stays for the caller. */
int run_open(struct run *run);

/* Says that it cannot, and returns EXIT_USAGE. */
int cannot(const char *action, const char *path, int error);

#endif
