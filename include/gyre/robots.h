/* robots.txt, as RFC 9309 has it, with Crawl-delay and Sitemap. Needs no loop. */
#ifndef GYRE_ROBOTS_H
#define GYRE_ROBOTS_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Lines that end past this many bytes are ignored. Pass at least one byte more of a longer file,
 * so that a line which the limit cuts is not taken for a whole one. */
#define GYRE_ROBOTS_MAX (500 * 1024)

/* A target is refused if its length, times the wildcard rules that must search it, is past this. */
#define GYRE_ROBOTS_SEARCH_MAX (32 << 20)

/* Immutable: one block that holds what applies to one crawler. */
typedef struct gyre_robots gyre_robots;

/* Reads any bytes, for the product token `agent`, such as "gyre". Returns 0 or -ENOMEM. */
int gyre_robots_parse(gyre_robots **robots, const void *data, size_t size, const char *agent);

/* `target` is a percent-encoded path and query, as a gyre_url has it. */
bool gyre_robots_allows(const gyre_robots *robots, gyre_slice target);

/* In nanoseconds, at most a day; 0 if none was given. */
int64_t gyre_robots_delay(const gyre_robots *robots);

/* Steps through the Sitemap lines. `*cursor` starts at 0. The text is as written, and lasts as long
 * as `robots`. Returns false after the last. */
bool gyre_robots_next_sitemap(const gyre_robots *robots, size_t *cursor, gyre_slice *url);

/* Takes NULL. */
void gyre_robots_free(gyre_robots *robots);

GYRE_END_DECLS

#endif
