/* A crawl's options, and what follows from them. */
#include <gyre/memory.h>
#include <stdio.h>

#include "base/util.h"
#include "crawl/crawler/crawler.h"

const char *gyre_skip_name(gyre_skip skip) {
    static const char *const names[GYRE_SKIP_KINDS] = {
        NULL,    "host",      "parent",   "excluded", "robots",  "nofollow",  "private",
        "depth", "max_pages", "too_long", "repeats",  "bad_url", "no_sitemap"};
    return (size_t)skip < COUNT_OF(names) ? names[skip] : NULL;
}

/* One who poses as a browser is still Gyre to robots.txt. */
static void name_agent(gyre_crawl *self) {
    const char *given = self->options.fetch.http.user_agent ?: "";
    int size = (int)strcspn(given, "/ (;");
    bool is_own = size && strncmp(given, "Mozilla", strlen("Mozilla")) != 0;
    snprintf(self->agent, sizeof self->agent, "%.*s", is_own ? size : 4, is_own ? given : "gyre");
}

/* With the user's own Accept-Encoding a body would stay coded, and no link could be found in it. */
static int choose_headers(gyre_crawl *self) {
    const char *const *line = self->options.fetch.headers, *const end = NULL;
    int err = 0;
    for (; line && *line && !err; line++) {
        gyre_slice rest = slice_of(*line);
        if (!slice_take_any_case(&rest, SLICE("accept-encoding:")) || !slice_trim(rest).size)
            err = gyre_buffer_append(&self->own_headers, line, sizeof *line);
    }
    if (err || (err = gyre_buffer_append(&self->own_headers, &end, sizeof end))) return err;
    self->options.fetch.headers = (const char *const *)self->own_headers->data;
    return 0;
}

int gyre_crawl_new(gyre_crawl **crawl, const gyre_crawl_options *options) {
    gyre_crawl *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    if (options) self->options = *options;
    gyre_crawl_options *own = &self->options;
    own->depth = !own->limits_depth
                     ? GYRE_CRAWL_DEPTH
                     : (uint32_t)min_size(own->depth, GYRE_TRAIL_DEPTH_MAX - 2 * HOPS_MAX);
    own->fetch.http.address_policy = own->allow_private ? NULL : gyre__address_policy;
    own->fetch.http.address_policy_arg = self;
    own->fetch.attempts = own->fetch.attempts ?: DEFAULT_ATTEMPTS;
    self->guide = gyre__crawler_guide;
    self->progress = own->fetch.progress ?: &self->unwatched;
    self->salt = gyre_random();
    name_agent(self);
    int err = (own->external && !own->check) || (own->check && own->convert_links) ? -EINVAL : 0;
    if (!err)
        err = choose_headers(self) ?: gyre__scope_init(self) ?: gyre_fetch_client_new(&self->client, &own->fetch);
    if (err)
        gyre_crawl_free(self);
    else
        *crawl = self;
    return err;
}

void gyre_crawl_free(gyre_crawl *self) {
    if (!self) return;
    gyre_http_client_free(self->client);
    gyre__seeds_free(self);
    gyre__scope_free(self);
    gyre__trust_free(self);
    gyre__origins_free(self);
    gyre__table_free(&self->redirects);
    gyre_buffer_free(self->own_headers);
    gyre_buffer_free(self->failures);
    gyre_free(self);
}

/* Stored state is found by this, so its text must not change. */
gyre_frontier_plan gyre_crawl_plan(const gyre_crawl *self) {
    const gyre_crawl_options *options = &self->options;
    char limits[80];
    snprintf(limits, sizeof limits, "%u %llu %d%d%d%d%d%d", options->depth,
             (unsigned long long)options->max_pages, options->parents, options->sitemaps,
             options->ignore_robots, options->convert_links, options->check,
             options->allow_private);
    uint64_t identity = key_of(slice_of(limits), self->identity);
    identity = key_of(slice_of(options->hosts ?: ""), identity);
    return (gyre_frontier_plan){
        .identity = key_of(slice_of(options->filter_name ?: ""), identity),
        .per_host = options->per_host,
        .max_pages = options->max_pages,
        .by_level = options->limits_depth,
    };
}
