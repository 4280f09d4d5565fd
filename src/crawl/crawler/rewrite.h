/* Rewrites the links of one saved page or stylesheet: to the copy where there is one, and otherwise
 * to the whole URL. */
#ifndef GYRE_CRAWL_CRAWLER_REWRITE_H
#define GYRE_CRAWL_CRAWLER_REWRITE_H

#include "crawl/crawler/harvest.h"

struct rewrite {
    const gyre_url *url;
    gyre_slice path, type;
    enum document document;
    /* Where a URL is saved, in the terms of `path`; or NULL. */
    const char *(*path_of)(void *arg, gyre_slice url);
    void *arg;
};

/* Appends the new text to `*out`. Returns 0, -ENOMEM, or -ENOTSUP for an encoding that iconv lacks.
 */
int gyre__rewrite(const struct rewrite *rewrite, gyre_slice text, gyre_buffer **out);

#endif
