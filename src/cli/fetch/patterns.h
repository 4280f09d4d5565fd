/* --include and --exclude, as a crawl's filter. */
#ifndef GYRE_CLI_FETCH_PATTERNS_H
#define GYRE_CLI_FETCH_PATTERNS_H

#include <gyre/crawl.h>
#include <regex.h>

#include "cli/options.h"

/* Ready when zeroed. */
struct patterns {
    struct text_list included, excluded;
    regex_t *compiled; /* those of both lists, in that order */
    size_t count;
    char *name; /* differs for other patterns */
};

/* Returns 0, or EXIT_USAGE after saying which is unusable. */
int patterns_compile(struct patterns *patterns);

bool patterns_allow(const struct patterns *patterns, const gyre_crawl_link *link);

void patterns_free(struct patterns *patterns);

#endif
