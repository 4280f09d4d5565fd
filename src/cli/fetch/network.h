/* The options that say how to reach servers and what to tell them, made into a client. */
#ifndef GYRE_CLI_FETCH_NETWORK_H
#define GYRE_CLI_FETCH_NETWORK_H

#include <gyre/fetch.h>

#include "cli/options.h"

struct network_settings {
    struct text_list headers, cookies, overrides;
    const char *user_agent, *credentials, *proxy, *dns_servers;
    gyre_tls_options tls;
    bool http1_only;
};

void network_settings_free(struct network_settings *settings);

/* Ready when zeroed. */
struct network {
    struct text_list headers;
    gyre_buffer *cookie_line;
    gyre_cookies *jar;
    gyre_http_client *client;
};

/* Sets up the loop's resolver, and gives `options` a client, headers and credentials. Needs a task.
 * Returns 0, or EXIT_USAGE after saying what is unusable. Close it either way. */
int network_open(struct network *network, const struct network_settings *settings,
                 gyre_fetch_options *options);
void network_close(struct network *network);

#endif
