/* A crawl from start to end, and what its user is told. */
#include <stdarg.h>
#include <stdio.h>

#include "crawl/crawler/check.h"
#include "crawl/crawler/leads.h"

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
    return gyre__crawl_tell(self, memo->url, &memo->trail, 0, result);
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

struct second_look {
    gyre_crawl *crawl;
    bool added;
};

/* A shared frontier shows each skipped URL only once, so it is told of now or never. */
static int look_again(void *arg, const gyre_frontier_memo *skipped) {
    struct second_look *look = arg;
    int added = gyre__leads_add_latecomer(look->crawl, skipped);
    look->added |= added > 0;
    if (added) return added < 0 ? added : 0;
    return look->crawl->frontier->shared ? tell_skipped(look->crawl, skipped) : 0;
}

/* The scope is final only once every seed has been answered, so what was skipped before then gets a
 * second look. What that adds brings no further scope. */
static int fetch_all(gyre_crawl *self, const gyre_fetch_options *options) {
    gyre_frontier *frontier = self->frontier;
    struct second_look look = {.crawl = self};
    int err = gyre__fetch_guided(frontier, options, &self->guide);
    if (err || !may_join_late(self, GYRE_SKIP_PARENT) || !(self->scope_grew || frontier->shared))
        return err;
    err = frontier->ops->review(frontier, GYRE_REVIEW_SKIPPED, look_again, &look);
    if (err || !look.added) return err;
    frontier->ops->seal(frontier);
    return gyre__fetch_guided(frontier, options, &self->guide);
}

/* What a check has found is told even if it is stopped. */
static int fetch_and_check(gyre_crawl *self, gyre_fetch_options *options) {
    struct check check = {.crawl = self};
    self->check = &check;
    options->on_result = on_checked_result;
    options->on_result_arg = self;
    int err = fetch_all(self, options);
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
        err = self->options.check ? fetch_and_check(self, &options) : fetch_all(self, &options);
    if (!err) err = frontier->ops->review(frontier, GYRE_REVIEW_SKIPPED, tell_skipped, self);
    if (!err && self->options.convert_links) err = gyre__convert_links(self, sink);
    return err ?: frontier->ops->conclude(frontier);
}

int gyre_crawl_run(gyre_crawl *self, gyre_frontier *frontier, gyre_sink *sink) {
    if (self->frontier || (frontier && !frontier->ops->review) ||
        (self->options.convert_links && !(sink && sink->browsable)) ||
        (frontier && frontier->shared && (self->options.check || self->options.convert_links)))
        return -EINVAL;
    const gyre_frontier_plan plan = gyre_crawl_plan(self);
    self->frontier = frontier;
    int err = frontier ? 0 : gyre_sqlite_frontier_new(&self->frontier, NULL, &plan);
    if (!err) err = run(self, sink);
    if (!frontier) gyre_frontier_free(self->frontier);
    return err;
}
