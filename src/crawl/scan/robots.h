/* How a parsed robots.txt is laid out. */
#ifndef GYRE_CRAWL_SCAN_ROBOTS_H
#define GYRE_CRAWL_SCAN_ROBOTS_H

#include <gyre/robots.h>
#include <string.h>

enum robots_kind {
    ROBOTS_DISALLOW,
    ROBOTS_ALLOW,
    ROBOTS_SITEMAP,
};

/* Each entry's text follows this, unaligned. */
struct robots_entry {
    uint32_t size;
    uint8_t kind;
    bool is_prefix; /* it has no '*' and no final '$' */
};

struct gyre_robots {
    int64_t delay;
    size_t size;
    char entries[];
};

/* Reads the entry at `*cursor`, and moves past it. */
static inline struct robots_entry robots_next(const gyre_robots *robots, size_t *cursor,
                                              gyre_slice *text) {
    struct robots_entry entry;
    memcpy(&entry, robots->entries + *cursor, sizeof entry);
    *text = (gyre_slice){robots->entries + *cursor + sizeof entry, entry.size};
    *cursor += sizeof entry + entry.size;
    return entry;
}

#endif
