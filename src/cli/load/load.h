/* The parts of gyre load. */
#ifndef GYRE_CLI_LOAD_LOAD_H
#define GYRE_CLI_LOAD_LOAD_H

#include <gyre/load.h>
#include <stdio.h>

#include "cli/console.h"
#include "cli/options.h"
#include "cli/text.h"

struct load_settings {
    struct common_settings common;
    gyre_load_options load;
    struct text_list headers, overrides;
    const char *body_path;
    bool json;
};

/* run.c: needs a task. Returns the exit status. */
int run_load(const struct load_settings *settings);

/* limits.c */

/* Raises the descriptor limit. Returns 0, or EXIT_USAGE after saying that it is still too low. */
int allow_connections(unsigned connections);

/* The limit of this machine that `error` stands for and how to lift it, or NULL. */
const char *limit_behind(int error);

/* live.c: redraws the live line. Zeroed but for the first three, it is ready. */
struct live_line {
    struct console *console;
    const gyre_load_options *options;
    const gyre_load_report *results;
    gyre_timer timer;
    int64_t sampled;
    uint64_t sampled_responses;
};

void live_line_start(struct live_line *line);
void live_line_stop(struct live_line *line);

/* summary.c */

/* What is printed at the end. `stopped` is why the run was cut short, or NULL. */
struct load_outcome {
    const gyre_load_options *options;
    const gyre_load_report *results;
    const char *stopped;
};

struct percentile {
    const char *key, *label;
    double percent;
};

/* Ends with a NULL key. */
extern const struct percentile shown_percentiles[];

double outcome_seconds(const struct load_outcome *outcome);
double outcome_per_second(const struct load_outcome *outcome, uint64_t count);

/* "250 us", "1.25 ms" */
char *format_latency(char out[QUANTITY_SIZE], int64_t nanoseconds);

void print_summary(FILE *out, const struct load_outcome *outcome);
void print_failures(FILE *out, const gyre_load_report *results);

/* json.c: returns false without memory. */
bool print_json(FILE *out, const struct load_outcome *outcome);

#endif
