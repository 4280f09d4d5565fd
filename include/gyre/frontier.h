/* A frontier holds the URLs that a fetch has yet to do, and decides which may go next. Every call
 * but `seal`, `release` and `destroy` is a cancel point. */
#ifndef GYRE_FRONTIER_H
#define GYRE_FRONTIER_H

#include <gyre/url.h>

GYRE_BEGIN_DECLS

/* Why a crawl does not fetch a URL. Frontiers store these numbers. */
typedef enum gyre_skip {
    GYRE_SKIP_NONE,
    GYRE_SKIP_HOST,
    GYRE_SKIP_PARENT,
    GYRE_SKIP_EXCLUDED,
    GYRE_SKIP_ROBOTS,
    GYRE_SKIP_NOFOLLOW,
    GYRE_SKIP_PRIVATE,
    GYRE_SKIP_DEPTH,
    GYRE_SKIP_MAX_PAGES,
    GYRE_SKIP_TOO_LONG,
    GYRE_SKIP_REPEATS,
    GYRE_SKIP_BAD_URL,
    GYRE_SKIP_NO_SITEMAP,
    GYRE_SKIP_KINDS /* how many there are */
} gyre_skip;

/* Its word in a report, such as "max_pages"; NULL for none. */
const char *gyre_skip_name(gyre_skip skip);

/* How a crawl came to a URL. */
typedef struct gyre_trail {
    gyre_slice referrer; /* empty for a seed */
    uint32_t depth;      /* links from a seed; at most GYRE_TRAIL_DEPTH_MAX */
    gyre_skip skip;
    bool counts;    /* against the plan's `max_pages` */
    uint16_t marks; /* this and `root` are the crawler's own */
    gyre_slice root;
} gyre_trail;

/* The greatest depth that a trail can hold. */
#define GYRE_TRAIL_DEPTH_MAX 0xffffff
#define GYRE_MARK_TENTATIVE 0x40 /* of a seed whose answer may add a root to the scope */

/* A URL as someone wrote it. */
typedef struct gyre_url_entry {
    gyre_slice text;
    gyre_slice out;          /* a path to save it under, within the output folder; or empty */
    gyre_slice sha256;       /* that its body must have, in hexadecimal; or empty */
    uint64_t line;           /* in its list, or 0 */
    int error;               /* what is known to be wrong with it, or 0 */
    const gyre_trail *trail; /* in a crawl; else NULL */
} gyre_url_entry;

/* A leased URL. The frontier owns it. */
typedef struct gyre_fetch_item {
    gyre_url_entry entry;
    gyre_url *url;     /* NULL if entry.error is set */
    bool shares_host;  /* other processes may be asking its host at the same time */
    unsigned attempts; /* this and the rest start at 0, and are the engine's to change */
    int64_t started, deadline;
    int64_t retry_at;
    int64_t host_resumes_at;
    int64_t host_delay;                     /* that its host wants between requests, or 0 */
    const struct gyre_fetch_result *result; /* for `finish`, unless there is a `retry_at` */
    void *engine;
} gyre_fetch_item;

/* A URL that a crawl's frontier is done with. It lasts for the call that shows it. */
typedef struct gyre_frontier_memo {
    gyre_slice url;
    gyre_trail trail;
    int status; /* this and the rest are for one that was fetched */
    uint64_t bytes;
    gyre_slice path, final_url; /* or empty */
} gyre_frontier_memo;

typedef enum gyre_review {
    GYRE_REVIEW_SKIPPED, /* never lent, as no entry for it was without a `skip` */
    GYRE_REVIEW_EARLIER, /* fetched by an earlier run of the same crawl */
    GYRE_REVIEW_FETCHED, /* by any run */
} gyre_review;

/* It may park; an error ends the review. */
typedef int (*gyre_review_fn)(void *arg, const gyre_frontier_memo *memo);

typedef struct gyre_frontier gyre_frontier;

/* How the processes of one crawl agree on its scope, which grows as seeds are answered. Only
 * `await` parks, and is a cancel point. */
typedef struct gyre_frontier_roots {
    /* The others learn it before they are lent any URL that is added afterwards. */
    void (*tell)(gyre_frontier *frontier, gyre_slice root);
    /* A leased item with GYRE_MARK_TENTATIVE has been answered. */
    void (*settle)(gyre_frontier *frontier, const gyre_fetch_item *item);
    /* Parks while another process holds such an item, unsettled, of this one's host and port. */
    int (*await)(gyre_frontier *frontier, const gyre_fetch_item *item);
    /* Shows `fn` the roots that have come since the last call. Returns its first error. */
    int (*learn)(gyre_frontier *frontier, int (*fn)(void *arg, gyre_slice root), void *arg);
} gyre_frontier_roots;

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
     * If it has a `host_resumes_at`, nothing of that host is lent before then. If it has a
     * `host_delay`, no later item of that host is lent with `shares_host`. */
    void (*release)(gyre_frontier *frontier, gyre_fetch_item *item);
    /* Ends the leases of released items, even when cancelled. One with a `retry_at` is lent again
     * from that time. */
    int (*finish)(gyre_frontier *frontier, gyre_fetch_item *const *items, size_t count);
    /* Only with no lease open. */
    void (*destroy)(gyre_frontier *frontier);

    /* Only a frontier that can serve a crawl has these. It takes each URL once, with its trail,
     * and goes on taking them after `seal` while a lease is open. Both are for when none is. What
     * is added during a review is lent after a further `seal`. */
    int (*review)(gyre_frontier *frontier, gyre_review which, gyre_review_fn fn, void *arg);
    /* The crawl is over, so the next one with this plan starts from its seeds. */
    int (*conclude)(gyre_frontier *frontier);
} gyre_frontier_ops;

struct gyre_frontier {
    const gyre_frontier_ops *ops;
    uint64_t added; /* URLs for this run to fetch */
    bool shared;    /* with other processes, so that this one sees only some of its URLs */
    const gyre_frontier_roots *roots; /* if it is shared; else NULL */
};

/* A frontier in memory. It holds about 4 MB of text at most, takes hosts in turn, and lends at
 * most `per_host` of one host and port at a time (0 means 8). Feed it from a task of its
 * own: only finishing a URL makes room, so adding from on_result can deadlock.
 * Returns 0 or -ENOMEM. */
int gyre_memory_frontier_new(gyre_frontier **frontier, size_t per_host);

/* What a crawl asks of its frontier; gyre_crawl_plan gives it. */
typedef struct gyre_frontier_plan {
    uint64_t identity;  /* the same for the same seeds and scope */
    size_t per_host;    /* 0 means 8 */
    uint64_t max_pages; /* further entries that count are skipped; 0 is no limit */
    bool by_level;      /* a URL is lent only once all of less depth have finished */
} gyre_frontier_plan;

/* A crawl's frontier, in FOLDER/.gyre/crawl-IDENTITY.sqlite; `folder` is that of a file sink, or
 * NULL for a temporary file. It takes up an unfinished crawl where that stopped, lending again what
 * had failed. Cancel point. Returns 0, a file error, -GYRE_ECRAWL_DAMAGED, -GYRE_ECRAWL_NEWER, or
 * -EBUSY while another run has it. */
int gyre_sqlite_frontier_new(gyre_frontier **frontier, const char *folder,
                             const gyre_frontier_plan *plan);

/* Needs a task if the frontier is a crawl's. Takes NULL. */
void gyre_frontier_free(gyre_frontier *frontier);

/* Adds the URLs of a list, one a line, as fast as the frontier takes them. Blank lines, # comments,
 * byte order marks, outer spaces and quotes, and any line ending are understood. A line may also be
 * a JSON object with "url", and perhaps "out" and "sha256". `*offset`, if given, follows how many
 * bytes have been added. Cancel point.
 * Returns 0, a read error, or -GYRE_ELIST_ENCODING if the input is not text. */
int gyre_frontier_add_list(gyre_frontier *frontier, int fd, uint64_t *offset);

GYRE_END_DECLS

#endif
