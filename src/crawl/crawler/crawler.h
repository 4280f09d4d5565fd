/* The crawler's parts. */
#ifndef GYRE_CRAWL_CRAWLER_CRAWLER_H
#define GYRE_CRAWL_CRAWLER_CRAWLER_H

#include <gyre/crawl.h>
#include <gyre/robots.h>

#include "base/slice.h"
#include "crawl/fetch/engine.h"
#include "crawl/table.h"

/* A trail's `marks`, which frontiers store. */
enum {
    MARK_SEED = 1 << 0,  /* or where one redirects to */
    MARK_PROBE = 1 << 1, /* it is on another host, and is only checked */
    MARK_SITEMAP = 1 << 2,
    MARK_GUESS = 1 << 3, /* it need not exist */
    MARK_ASSET = 1 << 4,
    MARK_FRINGE = 1 << 5, /* it is checked and out of scope, so only links into scope count */
    MARK_TENTATIVE = GYRE_MARK_TENTATIVE, /* its root holds only if it turns out to be a file */
    MARK_HOP = 1 << 8, /* a count from here: redirects and nestings since a link to a page */
};

/* To a frontier, these endings make a URL another one. */
#define AS_SITEMAP SLICE("#sitemap")
#define ONCE_MORE SLICE("#again")

enum {
    HOPS_MAX = 20
};

/* A scheme, host and port. */
struct origin {
    bool is_seeds;
    gyre_buffer *credentials; /* from a seed, with a NUL; or NULL */

    gyre_robots *robots; /* or NULL */
    int robots_error;
    int64_t robots_expire; /* as does the error */
    bool asking, sitemaps_added;
    gyre_waitlist answered;

    size_t tentative_seeds; /* that are being asked for */
    gyre_waitlist scope_settled;

    int64_t delay, next_request_at;
    bool busy; /* if it has a delay */
    int64_t mean_time;
    char name[]; /* host[:port] */
};

struct gyre_crawl {
    struct guide guide;
    gyre_crawl_options options;
    gyre_fetch_progress *progress, unwatched;
    gyre_http_client *client;
    gyre_frontier *frontier;
    uint64_t salt, identity;
    gyre_list seeds;
    size_t seed_count;
    gyre_buffer *own_headers; /* the array that `options` has */
    gyre_buffer *failures;    /* when converting: the URLs that failed, each with a NUL */
    gyre_list hosts;          /* that the options name */
    struct table roots;       /* the seeds' hosts, and their folders */
    bool scope_grew;          /* by the answer to a seed */
    struct table origins, trusted_hosts;
    struct table redirects; /* the key of each URL's target */
    struct origin *slowest[GYRE_CRAWL_SLOWEST];
    struct check *check; /* or NULL */
    char agent[64];      /* for robots.txt */
};

static inline gyre_slice without_fragment(const gyre_url *url) {
    return slice_between(url->href.data, slice_end(url->target));
}

static inline gyre_slice without_www(gyre_slice host) {
    return slice_skip(host, slice_starts_with(host, SLICE("www.")) ? 4 : 0);
}

/* Whether a link that was out of scope when it was found may be in it by the end. A lone seed has
 * been answered before any link is found. */
static inline bool may_join_late(const gyre_crawl *crawl, gyre_skip skip) {
    return crawl->seed_count > 1 && (skip == GYRE_SKIP_HOST || skip == GYRE_SKIP_PARENT);
}

/* run.c */

/* Gives the user a result that the engine did not make. It needs no `item`, `kind` or `final_url`.
 */
int gyre__crawl_tell(gyre_crawl *crawl, gyre_slice url, const gyre_trail *trail, unsigned attempts,
                     gyre_fetch_result result);
void gyre__crawl_notice(gyre_crawl *crawl, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* seeds.c */

/* As gyre_url_parse, but a user name and password are left out. */
int gyre__parse_link(gyre_url **url, gyre_slice text, const gyre_url *base);
int gyre__seeds_enter(gyre_crawl *crawl);
void gyre__seeds_free(gyre_crawl *crawl);

/* scope.c */

int gyre__scope_init(gyre_crawl *crawl);
void gyre__scope_free(gyre_crawl *crawl);

/* Host, port and folder: where a seed's scope starts. It lies in the URL. */
gyre_slice gyre__root_of(const gyre_url *url);

/* Brings a root, and its host, into scope. One that is not `given` by a seed itself has to travel
 * with trails, so that later runs and other workers learn of it. */
int gyre__scope_add(gyre_crawl *crawl, gyre_slice root, bool given);
bool gyre__scope_was_given(const gyre_crawl *crawl, gyre_slice root);

/* Tell the other workers, if there are any, of a root that a seed has brought, and learn theirs. */
void gyre__scope_share(gyre_crawl *crawl, gyre_slice root);
int gyre__scope_catch_up(gyre_crawl *crawl);

/* Gives a seed's trail its root, and brings what is sure of it into scope. */
int gyre__scope_add_seed(gyre_crawl *crawl, const gyre_url *url, gyre_trail *trail);

/* The same for where a seed redirects to on its own site, given the seed's trail. */
int gyre__scope_follow_seed(gyre_crawl *crawl, const gyre_trail *from, const gyre_url *url,
                            gyre_trail *trail);

/* Returns GYRE_SKIP_HOST, GYRE_SKIP_PARENT, or none for a URL in scope. */
gyre_skip gyre__scope_place(const gyre_crawl *crawl, const gyre_url *url);

/* traps.c */
gyre_skip gyre__trap_in(const gyre_url *url);

/* Whether the page's last few folders all have names that its own links lead down into, as where a
 * server gives one page for any path. `leads_into` tells of one name. */
bool gyre__is_echo(const gyre_url *page, bool (*leads_into)(void *arg, gyre_slice name), void *arg);

/* private.c */

/* Lets the host be private: always, or if this `seed` of it is. */
int gyre__trust_host(gyre_crawl *crawl, gyre_slice host, const gyre_url *seed);
int gyre__address_policy(void *crawl, const char *host, const gyre_address *address);
void gyre__trust_free(gyre_crawl *crawl);

/* origins.c. The second returns NULL without memory. */

struct origin *gyre__origin_find(const gyre_crawl *crawl, const gyre_url *url);
struct origin *gyre__origin_add(gyre_crawl *crawl, const gyre_url *url);
void gyre__origins_free(gyre_crawl *crawl);

/* Gives a request what the user has for this origin, and nothing else. */
void gyre__origin_address(const gyre_crawl *crawl, const struct origin *origin,
                          gyre_http_request *request);

/* Parks until its robots.txt has answered or failed, unless that was lately. Cancel point. */
int gyre__origin_ask_robots(gyre_crawl *crawl, struct origin *origin, const gyre_url *url);

void gyre__origin_note_time(gyre_crawl *crawl, struct origin *origin, int64_t time);

/* visit.c */
extern const struct guide gyre__crawler_guide;

/* convert.c */
int gyre__convert_links(gyre_crawl *crawl, gyre_sink *sink);

#endif
