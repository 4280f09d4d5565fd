/* gyre crawl: from the command line to a crawler. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/fetch/destination.h"
#include "cli/fetch/habits.h"
#include "cli/fetch/patterns.h"
#include "cli/fetch/run.h"

struct crawl_call {
    struct fetch_settings settings; /* first, so that a run leads back here */
    gyre_crawl_options options;
    struct patterns patterns;
    char *name; /* of all that sets this crawl apart from another of the same seeds */
    gyre_crawl *crawl;
    struct console *console;
};

static struct crawl_call *call_of(const struct run *run) {
    return (struct crawl_call *)run->settings;
}

static bool filter(void *call, const gyre_crawl_link *link) {
    return patterns_allow(&((struct crawl_call *)call)->patterns, link);
}

static void on_notice(void *call, const char *text) {
    console_say(((struct crawl_call *)call)->console, "gyre: %s", text);
}

static int add_seeds(struct run *run, gyre_crawl *crawl) {
    int err = 0;
    for (size_t i = 0; !err && i < run->settings->url_count; i++)
        err = gyre_crawl_add_seed(crawl, run->settings->urls[i]);
    if (err) return complain("cannot start: %s", gyre_strerror(err));
    if (run->list_fd >= 0) err = gyre_crawl_add_list(crawl, run->list_fd);
    run->progress.list_ended = true;
    if (err) return cannot("read", run->settings->list_path, err);
    return gyre_crawl_seed_count(crawl) ? 0 : complain("the list holds no seed");
}

static int prepare(struct run *run) {
    struct crawl_call *call = call_of(run);
    if (patterns_compile(&call->patterns)) return EXIT_USAGE;
    gyre_crawl_options *options = &call->options;
    options->fetch = run->options;
    options->per_host = run->settings->per_host;
    options->filter = call->patterns.count ? filter : NULL;
    if (asprintf(&call->name, "%s%s", call->patterns.name, run->settings->flat ? "--flat" : "") < 0)
        return complain("cannot start: %s", gyre_strerror(-ENOMEM));
    options->filter_name = call->name;
    options->on_notice = on_notice;
    options->arg = call;
    call->console = &run->console;
    int err = gyre_crawl_new(&call->crawl, options);
    if (err == -GYRE_ECRAWL_HOSTS) return cannot("use --hosts", options->hosts, err);
    if (err) return complain("cannot start: %s", gyre_strerror(err));
    run->progress.crawl = call->crawl;
    run->reporter.crawls = true;
    return add_seeds(run, call->crawl);
}

static int open_frontier(struct run *run) {
    const struct fetch_settings *settings = run->settings;
    bool has_folder = run->sink && !settings->tar_path && !settings->warc_path;
    const char *folder = has_folder ? settings->folder ?: "." : NULL;
    const gyre_frontier_plan plan = gyre_crawl_plan(call_of(run)->crawl);
    if (settings->redis.url) return join_job(run, &plan);
    int err = gyre_sqlite_frontier_new(&run->frontier, folder, &plan);
    if (!err) return 0;
    if (!folder) return complain("cannot make a temporary file: %s", gyre_strerror(err));
    return complain("cannot use '%s/.gyre/crawl-%016llx.sqlite': %s%s", folder,
                    (unsigned long long)plan.identity,
                    err == -EBUSY ? "Another run is doing this crawl" : gyre_strerror(err),
                    err == -GYRE_ECRAWL_DAMAGED
                        ? "; without that file the crawl starts again, and keeps what it saved"
                        : "");
}

/* Findings are data. But they must not mix with a report, nor tear the live line. */
static struct console *choose_listing(struct run *run) {
    bool shares = run->report.fd == STDOUT_FILENO || (run->console.live && isatty(STDOUT_FILENO));
    return shares ? &run->console : &run->standard_output;
}

static int work(struct run *run) {
    struct crawl_call *call = call_of(run);
    if (call->options.check) run->reporter.listing = choose_listing(run);
    return gyre_crawl_run(call->crawl, run->frontier, run->sink);
}

static void close_crawl(struct run *run) {
    gyre_crawl_free(call_of(run)->crawl);
}

static void parse(int argc, char **argv, struct crawl_call *call) {
    gyre_crawl_options *o = &call->options;
    unsigned depth = UINT_MAX, max_pages = 0;
    const struct option_spec options[] = {
        {0, "depth", OPTION_COUNT, &depth, "N", "follow links this far from a seed (default 1000)",
         COUNT_FROM(0)},
        {0, "max-pages", OPTION_COUNT, &max_pages, "N", "fetch at most N pages, and what they need",
         BOUNDS(1, UINT_MAX)},
        {0, "include", OPTION_LIST, &call->patterns.included, "REGEX",
         "follow only links to pages whose URLs match", 0},
        {0, "exclude", OPTION_LIST, &call->patterns.excluded, "REGEX",
         "fetch nothing whose URL matches", 0},
        {0, "hosts", OPTION_TEXT, &o->hosts, "LIST", "crawl these too: NAME,NAME:PORT,*.NAME", 0},
        {0, "parents", OPTION_FLAG, &o->parents, NULL, "go above the seed's folder", 0},
        {0, "check", OPTION_FLAG, &o->check, NULL, "save nothing; list broken links and fragments",
         0},
        {0, "external", OPTION_FLAG, &o->external, NULL, "with --check: try outside links too", 0},
        {0, "convert-links", OPTION_FLAG, &o->convert_links, NULL,
         "make the copy browsable offline", 0},
        {0, "sitemaps", OPTION_FLAG, &o->sitemaps, NULL, "also crawl what sitemaps list", 0},
        {0, "ignore-robots", OPTION_FLAG, &o->ignore_robots, NULL,
         "disregard robots.txt and nofollow", 0},
        {0, "allow-private", OPTION_FLAG, &o->allow_private, NULL,
         "let a public site lead to private addresses", 0},
    };
    const struct command_spec own = {.usage = "gyre crawl [OPTION...] URL...",
                                     .options = options,
                                     .option_count = COUNT_OF(options),
                                     .objection = crawl_objection};
    parse_run_options(argc, argv, &own, &call->settings);
    o->limits_depth = depth != UINT_MAX;
    o->depth = depth;
    o->max_pages = max_pages;
    call->settings.browsable = o->convert_links;
}

static int check(struct crawl_call *call) {
    struct fetch_settings *s = &call->settings;
    const gyre_crawl_options *options = &call->options;
    bool archives = s->tar_path || s->warc_path;
    if (options->external && !options->check) return complain("--external goes only with --check");
    if (options->convert_links && (archives || s->discard || options->check))
        return complain("--convert-links goes only with -d");
    if (options->check && (archives || s->folder || s->flat || s->skip_existing))
        return complain(
            "--check saves nothing, so it takes no -d, --tar, --warc, --flat or --skip-existing");
    if (s->redis.url && (options->check || options->convert_links))
        return complain("--check and --convert-links need the whole crawl, so take no --frontier");
    if (s->redis.url && !s->url_count && !s->list_path)
        return complain("give every worker of a crawl the same seeds");
    s->discard |= options->check;
    return 0;
}

int crawl_command(int argc, char **argv) {
    static const struct errand errand = {prepare, open_frontier, work, close_crawl};
    struct crawl_call call = {0};
    parse(argc, argv, &call);
    int status = check(&call) ?: run_command(&call.settings, &errand);
    network_settings_free(&call.settings.network);
    free(call.name);
    patterns_free(&call.patterns);
    return status;
}
