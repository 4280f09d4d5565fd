/* A line for each request, in the Combined Log Format. */
#ifndef GYRE_CLI_SERVE_ACCESS_LOG_H
#define GYRE_CLI_SERVE_ACCESS_LOG_H

#include <gyre/http_server.h>

#include "cli/outlet.h"

struct access_log {
    struct outlet outlet;
    uint64_t dropped; /* lines, because the reader was far behind */
    int64_t second;
    char time[32];
};

/* Appends to a file, or with "-" writes to standard output. Returns 0 or a file error. */
int access_log_open(struct access_log *log, const char *path);

/* Never parks. Returns the first error in writing, if there has been one. */
int access_log_add(struct access_log *log, const gyre_http_exchange *exchange,
                   const gyre_http_outcome *outcome);

#endif
