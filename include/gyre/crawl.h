/* A crawler: the fetch engine, fed with the links of what it fetches.
 *
 *     const gyre_crawl_options options = {
 *         .filter = is_published, .on_page = print_title, .fetch.progress = &progress};
 *     gyre_crawl *crawl;
 *     int err = gyre_crawl_new(&crawl, &options);
 *     if (err) return err;
 *     err = gyre_crawl_add_seed(crawl, seed) ?: gyre_crawl_run(crawl, NULL, NULL);
 *     gyre_crawl_free(crawl);
 */
#ifndef GYRE_CRAWL_H
#define GYRE_CRAWL_H

#include <gyre/fetch.h>
#include <gyre/links.h>

GYRE_BEGIN_DECLS

/* Limits that end a trap. A link past one is skipped. */
#define GYRE_CRAWL_DEPTH 1000 /* links from a seed, unless `limits_depth` */
#define GYRE_CRAWL_URL_MAX 4096
#define GYRE_CRAWL_SEGMENTS_MAX 64
#define GYRE_CRAWL_REPEATS_MAX 4 /* of one segment in a path; twice as many of a number */

/* Of a page that `on_page` gets, or whose links are converted. A larger one fails. */
#define GYRE_CRAWL_PAGE_MAX (128 * 1024 * 1024)

typedef struct gyre_crawl gyre_crawl;

/* These two last for the call that shows them. */
typedef struct gyre_crawl_link {
    const gyre_url *url;
    const gyre_url *page; /* that links or redirects to it */
    gyre_role role;
    uint32_t depth;
    bool nofollow; /* rel=nofollow */
} gyre_crawl_link;

typedef struct gyre_crawl_page {
    const gyre_url *url;
    const gyre_trail *trail;
    gyre_slice body; /* in the page's own encoding */
} gyre_crawl_page;

/* Zero means the default. By default a crawl takes the pages on its seeds' hosts at or below their
 * folders, and what those need from the same hosts. */
typedef struct gyre_crawl_options {
    /* Its `on_result` gets every URL once, skipped ones too. Its `headers` and `credentials` go to
     * the seeds' origins only, less any Accept-Encoding. Its `sink`, `client` and
     * `http.address_policy` are not used. */
    gyre_fetch_options fetch;
    size_t per_host; /* requests in flight: 8 */

    bool limits_depth;
    uint32_t depth;     /* of pages; 0 is the seeds alone. What they need is fetched regardless */
    uint64_t max_pages; /* no limit */
    const char *hosts;  /* more to crawl: "NAME,NAME:PORT,*.NAME" */
    bool parents;       /* the whole of the seeds' hosts */
    bool sitemaps, ignore_robots;
    bool allow_private; /* else only for hosts in `hosts`, and for seeds that are private */

    /* Each failure comes at the end, with its referrers, and so does each missing fragment. Needs
     * a temporary frontier. */
    bool check;
    bool external; /* with `check`: links out of scope are tried, and not followed */

    bool convert_links; /* at the end. Needs a file sink that is `browsable` */

    /* Whether to follow a link that is in scope. It may be asked many times, and must not park. */
    bool (*filter)(void *arg, const gyre_crawl_link *link);
    const char *filter_name; /* an unfinished crawl is taken up only under the same name */
    /* Gets each HTML page that arrived whole or is unchanged. It may park; an error stops the
     * crawl. */
    int (*on_page)(void *arg, const gyre_crawl_page *page);
    /* Hears what a person would want to know, such as that a seed has led to another host. */
    void (*on_notice)(void *arg, const char *text);
    void *arg;
} gyre_crawl_options;

/* What `options` points to must outlive the crawl. Returns 0, -GYRE_ECRAWL_HOSTS, -EINVAL, or an
 * error of gyre_http_client_new. */
int gyre_crawl_new(gyre_crawl **crawl, const gyre_crawl_options *options);

/* Takes NULL. */
void gyre_crawl_free(gyre_crawl *crawl);

/* A seed that is no URL fails in the run, like any other. A password in one serves its whole
 * origin, and is not stored. The second reads as gyre_frontier_add_list does, and is a cancel
 * point. */
int gyre_crawl_add_seed(gyre_crawl *crawl, const char *url);
int gyre_crawl_add_list(gyre_crawl *crawl, int fd);
size_t gyre_crawl_seed_count(const gyre_crawl *crawl);

/* For making a frontier, once all the seeds are in. */
gyre_frontier_plan gyre_crawl_plan(const gyre_crawl *crawl);

/* Crawls, once. A NULL `frontier` is a temporary one, and with a NULL `sink` nothing is kept.
 * Cancel point. Returns 0 however many URLs failed, -EINVAL for a frontier or a sink that does not
 * suit the options, or what stopped it early. */
int gyre_crawl_run(gyre_crawl *crawl, gyre_frontier *frontier, gyre_sink *sink);

typedef struct gyre_crawl_host {
    const char *name; /* lasts as long as the crawl */
    int64_t time;     /* of its recent requests, on average */
} gyre_crawl_host;

/* The most hosts that gyre_crawl_slowest gives. */
#define GYRE_CRAWL_SLOWEST 3

/* The slowest so far, the worst first. Returns how many there are. */
size_t gyre_crawl_slowest(const gyre_crawl *crawl, gyre_crawl_host hosts[GYRE_CRAWL_SLOWEST]);

GYRE_END_DECLS

#endif
