/* What each process of gyre serve does with a listener. */
#ifndef GYRE_CLI_SERVE_SITE_H
#define GYRE_CLI_SERVE_SITE_H

#include <gyre/http_static.h>
#include <gyre/tls.h>

#include "cli/cli.h"
#include "cli/console.h"
#include "cli/serve/access_log.h"

struct site {
    struct common_settings common;
    gyre_http_static *files;
    gyre_tls *tls;          /* or NULL */
    struct access_log *log; /* or NULL */
    int64_t grace;
    struct console console;
    int log_error;
    int64_t quiet_until;
    int stop_signal; /* or 0, and always 0 in a worker */
};

#define SITE_CUT_OFF "some requests were cut off, as they outlasted --grace"

/* How long the access log may take to leave, once the last request has ended. */
#define SITE_DRAIN_LIMIT GYRE_SEC(5)

/* Returns as gyre_http_serve does, or the error that cut the log short. */
int site_serve(struct site *site, gyre_listener *listener, gyre_event *stop);

/* For a server that has ended with `error`, or 0. */
int site_exit_status(const struct site *site, int error);

#endif
