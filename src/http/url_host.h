/* A URL's host: a domain, an IPv4 address or an IPv6 address. */
#ifndef GYRE_HTTP_URL_HOST_H
#define GYRE_HTTP_URL_HOST_H

#include <gyre/base.h>

/* By how many bytes a host can outgrow its text: any host, and one with escapes or non-ASCII. */
enum {
    URL_ADDRESS_GROWTH = 16,
    URL_IDN_GROWTH = 256,
};

/* Writes the host's normal form. `out` needs text.size bytes and the growth above.
 * Returns the size written, -GYRE_EURL_HOST or -ENOMEM. */
ssize_t gyre__url_write_host(char *out, gyre_slice text);

#endif
