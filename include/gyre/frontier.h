/* A frontier holds the URLs that a fetch has yet to do, and decides which may go next. Every call
 * but `seal`, `release` and `destroy` is a cancel point. */
#ifndef GYRE_FRONTIER_H
#define GYRE_FRONTIER_H

#include <gyre/url.h>

GYRE_BEGIN_DECLS

/* A URL as someone wrote it. */
typedef struct gyre_url_entry {
    gyre_slice text;
    gyre_slice out;    /* a path to save it under, within the output folder; or empty */
    gyre_slice sha256; /* that its body must have, in hexadecimal; or empty */
    uint64_t line;     /* in its list, or 0 */
    int error;         /* what is known to be wrong with it, or 0 */
} gyre_url_entry;

/* A leased URL. The frontier owns it. */
typedef struct gyre_fetch_item {
    gyre_url_entry entry;
    gyre_url *url;     /* NULL if entry.error is set */
    unsigned attempts; /* this and the rest start at 0, and are the engine's to change */
    int64_t started, deadline;
    int64_t retry_at;
    int64_t host_resumes_at;
    void *engine;
} gyre_fetch_item;

typedef struct gyre_frontier gyre_frontier;

typedef struct gyre_frontier_ops {
    /* Copies the entries in, parking while the frontier is full. One that is no URL is kept too,
     * so that its failure gets reported. */
    int (*add)(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count);
    /* No more will be added. */
    void (*seal)(gyre_frontier *frontier);
    /* Parks until hosts have room, and lends up to `max` items. Returns how many, or 0 once the
     * frontier is sealed and every item has finished. */
    ssize_t (*lease)(gyre_frontier *frontier, gyre_fetch_item **items, size_t max);
    /* The item is off the network, so its host has room again, though it may not be stored yet.
     * If it has a `host_resumes_at`, nothing of that host is lent before then. */
    void (*release)(gyre_frontier *frontier, gyre_fetch_item *item);
    /* Ends the leases of released items, even when cancelled. One with a `retry_at` is lent again
     * from that time. */
    int (*finish)(gyre_frontier *frontier, gyre_fetch_item *const *items, size_t count);
    /* Only with no lease open. */
    void (*destroy)(gyre_frontier *frontier);
} gyre_frontier_ops;

struct gyre_frontier {
    const gyre_frontier_ops *ops;
    uint64_t added;
};

/* A frontier in memory. It holds about 4 MB of text at most, takes hosts in turn, and lends at
 * most `per_host` of one host and port at a time (0 means 8). Feed it from a task of its
 * own: only finishing a URL makes room, so adding from on_result can deadlock.
 * Returns 0 or -ENOMEM. */
int gyre_frontier_new(gyre_frontier **frontier, size_t per_host);

/* Takes NULL. */
void gyre_frontier_free(gyre_frontier *frontier);

/* Adds the URLs of a list, one a line, as fast as the frontier takes them. Blank lines, # comments,
 * byte order marks, outer spaces and quotes, and any line ending are understood. A line may also be
 * a JSON object with "url", and perhaps "out" and "sha256". `*offset`, if given, follows how many
 * bytes have been added. Cancel point.
 * Returns 0, a read error, or -GYRE_ELIST_ENCODING if the input is not text. */
int gyre_frontier_add_list(gyre_frontier *frontier, int fd, uint64_t *offset);

GYRE_END_DECLS

#endif
