/* A crawl from start to end. */
#include <gyre/memory.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"
#include "crawl/crawler/check.h"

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

void gyre__crawl_notice(gyre_crawl *self, const char *format, ...) {
    if (!self->options.on_notice) return;
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    self->options.on_notice(self->options.arg, text);
}

int gyre__crawl_tell(gyre_crawl *self, gyre_slice url, const gyre_trail *trail, unsigned attempts,
                     gyre_fetch_result result) {
    const gyre_fetch_options *given = &self->options.fetch;
    if (!given->on_result) return 0;
    gyre_fetch_item item = {.entry = {.text = url, .trail = trail}, .attempts = attempts};
    int err = gyre_url_parse(&item.url, url.data, url.size, NULL);
    if (err == -ENOMEM) return err;
    result.item = &item;
    if (item.url && !result.final_url.size) result.final_url = item.url->href;
    if (result.error && !result.kind) result.kind = gyre__kind_of(result.error, STAGE_URL);
    err = given->on_result(given->on_result_arg, &result);
    gyre_url_free(item.url);
    return err;
}

static int tell_skipped(void *arg, const gyre_frontier_memo *memo) {
    gyre_crawl *self = arg;
    gyre_fetch_result result = {.skip = memo->trail.skip};
    if ((memo->trail.marks & MARK_SEED) && result.skip != GYRE_SKIP_MAX_PAGES)
        result.error = -GYRE_ESEED_SKIPPED;
    *(result.error ? &self->progress->failed : &self->progress->skipped) += 1;
    self->frontier->added++;
    return gyre__scope_review(self, memo)
               ?: gyre__crawl_tell(self, memo->url, &memo->trail, 0, result);
}

static int tell_earlier(void *arg, const gyre_frontier_memo *memo) {
    gyre_crawl *self = arg;
    self->progress->succeeded++;
    self->progress->unchanged++;
    self->frontier->added++;
    bool was_redirected_away = (memo->trail.marks & MARK_TENTATIVE) && memo->final_url.size;
    if (memo->trail.root.size && !was_redirected_away &&
        gyre__scope_add(self, memo->trail.root, false) != 0)
        return -ENOMEM;
    gyre_buffer *path = NULL;
    int err = gyre_buffer_append(&path, memo->path.data, memo->path.size)
                  ?: gyre_buffer_append(&path, "", 1);
    if (!err)
        err = gyre__crawl_tell(self, memo->url, &memo->trail, 0,
                               (gyre_fetch_result){.status = memo->status,
                                                   .unchanged = true,
                                                   .bytes = memo->bytes,
                                                   .path = memo->path.size ? path->data : NULL,
                                                   .final_url = memo->final_url,
                                                   .redirects = memo->final_url.size});
    gyre_buffer_free(path);
    return err;
}

static int on_checked_result(void *arg, const gyre_fetch_result *result) {
    gyre_crawl *self = arg;
    const gyre_fetch_options *given = &self->options.fetch;
    int kept = gyre__check_result(self->check, result);
    if (kept) return kept < 0 ? kept : 0;
    return given->on_result ? given->on_result(given->on_result_arg, result) : 0;
}

static int on_result_to_convert(void *arg, const gyre_fetch_result *result) {
    gyre_crawl *self = arg;
    const gyre_fetch_options *given = &self->options.fetch;
    const gyre_url *url = result->error ? result->item->url : NULL;
    int err = url ? gyre_buffer_append(&self->failures, url->href.data, url->href.size + 1) : 0;
    return err || !given->on_result ? err : given->on_result(given->on_result_arg, result);
}

/* What a check has found is told even if it is stopped. */
static int fetch_and_check(gyre_crawl *self, gyre_fetch_options *options) {
    struct check check = {.crawl = self};
    self->check = &check;
    options->on_result = on_checked_result;
    options->on_result_arg = self;
    int err = gyre__fetch_guided(self->frontier, options, &self->guide);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    int tell_err = gyre__check_tell(&check);
    gyre_scope_end(&shield);
    gyre__check_free(&check);
    self->check = NULL;
    return err ?: tell_err;
}

static int run(gyre_crawl *self, gyre_sink *sink) {
    gyre_frontier *frontier = self->frontier;
    gyre_fetch_options options = self->options.fetch;
    options.sink = sink;
    options.client = self->client;
    options.progress = self->progress;
    if (self->options.convert_links) {
        options.on_result = on_result_to_convert;
        options.on_result_arg = self;
    }
    int err = frontier->shared
                  ? 0
                  : frontier->ops->review(frontier, GYRE_REVIEW_EARLIER, tell_earlier, self);
    if (!err) err = gyre__seeds_enter(self);
    if (!err)
        err = self->options.check ? fetch_and_check(self, &options)
                                  : gyre__fetch_guided(frontier, &options, &self->guide);
    if (!err) err = frontier->ops->review(frontier, GYRE_REVIEW_SKIPPED, tell_skipped, self);
    if (!err && self->options.convert_links) err = gyre__convert_links(self, sink);
    return err ?: frontier->ops->conclude(frontier);
}

int gyre_crawl_run(gyre_crawl *self, gyre_frontier *frontier, gyre_sink *sink) {
    if (self->frontier || (frontier && !frontier->ops->review) ||
        (self->options.convert_links && !sink) ||
        (frontier && frontier->shared && (self->options.check || self->options.convert_links)))
        return -EINVAL;
    const gyre_frontier_plan plan = gyre_crawl_plan(self);
    self->frontier = frontier;
    int err = frontier ? 0 : gyre_sqlite_frontier_new(&self->frontier, NULL, &plan);
    if (!err) err = run(self, sink);
    if (!frontier) gyre_frontier_free(self->frontier);
    return err;
}
