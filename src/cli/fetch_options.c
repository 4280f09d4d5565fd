/* gyre fetch: from the command line to a running task. */
#include <sys/resource.h>

#include "base/util.h"
#include "cli/destination.h"
#include "cli/fetch.h"
#include "cli/options.h"

enum {
    /* A request's socket, an idle one in the pool, and its file. */
    DESCRIPTORS_PER_REQUEST = 3,
    /* The loop's, the record's, the resolver's, the open folders and the standard streams. */
    DESCRIPTORS_BESIDES = 32,
};

static void parse(int argc, char **argv, struct fetch_settings *s) {
    const struct option_spec options[] = {
        {'i', "input", OPTION_TEXT, &s->list_path, "FILE",
         "read URLs from FILE, one a line; - is standard input", 0},
        {'d', "dir", OPTION_TEXT, &s->folder, "DIR", "save as DIR/host[_port]/path (default .)", 0},
        {'o', "output", OPTION_TEXT, &s->output_path, "FILE",
         "save one URL as FILE; - is standard output", 0},
        {0, "discard", OPTION_FLAG, &s->discard, NULL, "save nothing", 0},
        {0, "overwrite", OPTION_FLAG, &s->overwrite, NULL, "replace files that Gyre did not write",
         0},
        {0, "report", OPTION_TEXT, &s->report_path, "FILE",
         "write a JSON line for each URL; - is standard output", 0},
        {'j', "jobs", OPTION_COUNT, &s->concurrency, "N", "requests in flight (default 256)", 1},
        {0, "per-host", OPTION_COUNT, &s->per_host, "N",
         "requests in flight to one host (default 8)", 1},
        {0, "timeout", OPTION_DURATION, &s->timeout, "TIME",
         "longest silence from a server (default 30s; 0: none)", 0},
        {0, "max-time", OPTION_DURATION, &s->max_time, "TIME",
         "limit for one URL, retries included (default none)", 0},
        {0, "retries", OPTION_COUNT, &s->retries, "N", "tries after the first (default 3)", 0},
        {0, "dns-servers", OPTION_TEXT, &s->dns_servers, "LIST",
         "ask these name servers: ADDRESS[:PORT],...", 0},
    };
    const struct command_spec command = {
        .usage = "gyre fetch [OPTION...] [URL...] [-i FILE]",
        .options = options,
        .option_count = COUNT_OF(options),
        .footer = "A TIME is seconds, or has a unit: 250ms, 30s, 5m, 1h.\n"
                  "Exit status: 0 if all succeeded, 1 if any URL failed, 2 for a wrong call or\n"
                  "unusable input, 130 after Ctrl-C.",
    };
    int first = parse_options(argc, argv, &command, &s->common);
    s->urls = argv + first;
    s->url_count = (size_t)(argc - first);
}

static int check(const struct fetch_settings *s) {
    if (!s->url_count && !s->list_path)
        return complain("give a URL, or a list with -i; see gyre fetch --help");
    if (!!s->folder + !!s->output_path + s->discard > 1)
        return complain("-d, -o and --discard each say where bodies go: give only one");
    if (s->output_path && (s->list_path || s->url_count != 1))
        return complain("-o takes exactly one URL; use -d for more");
    if (s->output_path && s->report_path && destinations_clash(s->output_path, s->report_path))
        return complain("-o and --report cannot both write to '%s'", s->output_path);
    return 0;
}

/* Fewer requests at once are better than URLs that fail for want of a descriptor. */
static void fit_descriptor_limit(struct fetch_settings *s) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    size_t spare = limit.rlim_cur - min_size(limit.rlim_cur, DESCRIPTORS_BESIDES);
    size_t affordable = max_size(spare / DESCRIPTORS_PER_REQUEST, 1);
    if (s->concurrency <= affordable) return;
    s->concurrency = (unsigned)affordable;
    if (!s->common.quiet)
        complain("ulimit -n is %zu, which allows %zu requests at once", (size_t)limit.rlim_cur,
                 affordable);
}

struct fetch_call {
    struct fetch_settings settings;
    int status;
};

static int fetch_task(void *arg) {
    struct fetch_call *call = arg;
    call->status = run_fetch(&call->settings);
    return 0;
}

int fetch_command(int argc, char **argv) {
    struct fetch_call call = {
        .settings = {.concurrency = 256, .per_host = 8, .retries = 3, .timeout = GYRE_SEC(30)},
        .status = -1,
    };
    parse(argc, argv, &call.settings);
    if (check(&call.settings)) return EXIT_USAGE;
    fit_descriptor_limit(&call.settings);

    gyre_loop *loop = open_loop(&call.settings.common);
    if (!loop) return EXIT_USAGE;
    int err = gyre_spawn(gyre_loop_scope(), fetch_task, &call);
    if (!err) err = gyre_loop_run(loop);
    if (!err && call.status < 0) err = -EDEADLK;
    gyre_loop_free(loop);
    if (err) complain("the event loop failed: %s", gyre_strerror(err));
    return err ? EXIT_SOME_FAILED : call.status;
}
