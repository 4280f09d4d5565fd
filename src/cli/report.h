/* What is said of each URL: a JSON line in the report, and a line on the console. */
#ifndef GYRE_CLI_REPORT_H
#define GYRE_CLI_REPORT_H

#include <gyre/fetch.h>

#include "cli/console.h"

struct reporter {
    struct console *console;
    struct outlet *report; /* or NULL */
    bool verbose;
    char scratch[GYRE_URL_MAX + 4];
};

/* A gyre_fetch_options.on_result, for a struct reporter. */
int report_result(void *reporter, const gyre_fetch_result *result);

#endif
