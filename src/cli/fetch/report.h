/* What is said of each URL: a JSON line in the report, and a line on the console. */
#ifndef GYRE_CLI_FETCH_REPORT_H
#define GYRE_CLI_FETCH_REPORT_H

#include <gyre/fetch.h>

#include "cli/console.h"

struct reporter {
    struct console *console;
    struct outlet *report;   /* or NULL */
    struct console *listing; /* where failures go with their referrers, or NULL */
    bool verbose, crawls;
    uint64_t skips[GYRE_SKIP_KINDS];
    char scratch[GYRE_URL_MAX + 4];
};

/* A gyre_fetch_options.on_result, for a struct reporter. */
int report_result(void *reporter, const gyre_fetch_result *result);

/* Says which of a crawl's limits left URLs out. */
void report_limits(struct reporter *reporter);

#endif
