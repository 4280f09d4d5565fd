/* From the command line to a running task. */
#include <string.h>

#include "base/descriptors.h"
#include "base/util.h"
#include "cli/fetch/destination.h"
#include "cli/fetch/run.h"

enum {
    /* A request's socket, an idle one in the pool, its file, and the note of its part. */
    DESCRIPTORS_PER_REQUEST = 4,
    /* The loop's, the record's, the resolver's, the open folders and the standard streams. */
    DESCRIPTORS_BESIDES = 44,
};

static struct fetch_settings defaults_of(const char *command) {
    return (struct fetch_settings){.command = command,
                                   .concurrency = 256,
                                   .per_host = 8,
                                   .retries = 3,
                                   .timeout = GYRE_SEC(30),
                                   .max_retry_after = GYRE_SEC(300),
                                   .speed_floor = 1024,
                                   .speed_time = -1,
                                   .redis = {.lease = -1, .patience = -1}};
}

void parse_run_options(int argc, char **argv, const struct command_spec *own,
                       struct fetch_settings *s) {
    *s = defaults_of(argv[0]);
    struct network_settings *n = &s->network;
    const struct option_spec options[] = {
        {'i', "input", OPTION_TEXT, &s->list_path, "FILE",
         "read URLs from FILE, one a line; - is standard input", 0},
        {'d', "dir", OPTION_TEXT, &s->folder, "DIR", "save as DIR/host[_port]/path (default .)", 0},
        {0, "tar", OPTION_TEXT, &s->tar_path, "FILE", "save into one tar archive", 0},
        {0, "warc", OPTION_TEXT, &s->warc_path, "FILE", "save into one WARC; .gz compresses", 0},
        {0, "discard", OPTION_FLAG, &s->discard, NULL, "save nothing", 0},
        {0, "overwrite", OPTION_FLAG, &s->overwrite, NULL, "replace files that Gyre did not write",
         0},
        {0, "skip-existing", OPTION_FLAG, &s->skip_existing, NULL,
         "do not ask whether a complete file has changed", 0},
        {0, "flat", OPTION_FLAG, &s->flat, NULL, "save by base name, straight into DIR", 0},
        {0, "fsync", OPTION_FLAG, &s->fsync, NULL, "make each file survive a power cut", 0},
        {0, "report", OPTION_TEXT, &s->report_path, "FILE",
         "write a JSON line for each URL; - is standard output", 0},
        {'j', "jobs", OPTION_COUNT, &s->concurrency, "N", "requests in flight (default 256)",
         COUNT_FROM(1)},
        {0, "per-host", OPTION_COUNT, &s->per_host, "N",
         "requests in flight to one host (default 8)", COUNT_FROM(1)},
        {0, "timeout", OPTION_DURATION, &s->timeout, "TIME",
         "longest silence from a server (default 30s; 0: none)", 0},
        {0, "max-time", OPTION_DURATION, &s->max_time, "TIME",
         "limit for one URL, retries included (default none)", 0},
        {0, "retries", OPTION_COUNT, &s->retries, "N", "tries after the first (default 3)",
         COUNT_FROM(0)},
        {0, "max-retry-after", OPTION_DURATION, &s->max_retry_after, "TIME",
         "longest pause a server can ask for (default 5m)", 0},
        {0, "delay", OPTION_DURATION, &s->delay, "TIME",
         "one request at a time to a host, this far apart", 0},
        {0, "limit-rate", OPTION_SIZE, &s->rate, "SIZE", "bytes a second, in all", SIZE_FROM(0)},
        {0, "max-size", OPTION_SIZE, &s->max_size, "SIZE", "limit for one body (default none)",
         SIZE_FROM(0)},
        {0, "speed-floor", OPTION_SIZE, &s->speed_floor, "SIZE",
         "fail below this (default 1K; 0: never)...", SIZE_FROM(0)},
        {0, "speed-time", OPTION_DURATION, &s->speed_time, "TIME", "...in this time (default 60s)",
         0},
        {0, "decode-size", OPTION_SIZE, &s->decode_size, "SIZE",
         "stop decoding past this (default 100 MB)...", SIZE_FROM(1)},
        {0, "decode-ratio", OPTION_COUNT, &s->decode_ratio, "N",
         "...if also beyond N:1 (default 500)", COUNT_FROM(1)},
        {'H', "header", OPTION_LIST, &n->headers, "LINE",
         "send 'Name: value'; 'Name:' removes a header", 0},
        {'A', "user-agent", OPTION_ANY_TEXT, &n->user_agent, "TEXT", "send this User-Agent", 0},
        {'u', "user", OPTION_TEXT, &n->credentials, "USER:PASSWORD", "use basic authentication", 0},
        {'b', "cookie", OPTION_LIST, &n->cookies, "TEXT|FILE",
         "send 'a=1; b=2', or those of a Netscape file", 0},
        {'x', "proxy", OPTION_ANY_TEXT, &n->proxy, "URL", "use this HTTP proxy; '' for none", 0},
        {0, "cacert", OPTION_TEXT, &n->tls.ca_file, "FILE",
         "trust these authorities, not the system's", 0},
        {0, "cert", OPTION_TEXT, &n->tls.certificate_file, "FILE",
         "present this client certificate (PEM)", 0},
        {0, "key", OPTION_TEXT, &n->tls.key_file, "FILE", "its key, if that is in another file", 0},
        {strcmp(s->command, "crawl") == 0 ? 0 : 'k', /* which converts links in wget */
         "insecure", OPTION_FLAG, &n->tls.insecure, NULL, "verify no certificate", 0},
        {0, "http1.1", OPTION_FLAG, &n->http1_only, NULL, "do not use HTTP/2", 0},
        {0, "resolve", OPTION_LIST, &n->overrides, "RULE",
         "fix a name's address: HOST:PORT:ADDRESS,...", 0},
        {0, "dns-servers", OPTION_TEXT, &n->dns_servers, "LIST",
         "ask these name servers: ADDRESS[:PORT],...", 0},
        frontier_option(&s->redis),
        job_option(&s->redis),
        {0, "lease", OPTION_DURATION, &s->redis.lease, "TIME",
         "give a silent worker's URLs away (default 15s)", 0},
        {0, "reconnect", OPTION_DURATION, &s->redis.patience, "TIME",
         "wait this long for a lost Redis (default 60s)", 0},
    };
    struct option_spec all[MAX_OPTIONS];
    for (size_t i = 0; i < own->option_count; i++)
        all[i] = own->options[i];
    memcpy(all + own->option_count, options, sizeof options);
    const struct command_spec command = {
        .usage = own->usage,
        .objection = own->objection,
        .options = all,
        .option_count = own->option_count + COUNT_OF(options),
        .footer = "A TIME is seconds, or has a unit: 250ms, 30s, 5m, 1h.\n"
                  "A SIZE is bytes, or has a unit: 64K, 10M, 1.5G (powers of 1024).\n"
                  "Exit status: 0 if all succeeded, 1 if any URL failed, 2 for a wrong call or\n"
                  "unusable input, 130 after Ctrl-C.",
    };
    int first = parse_options(argc, argv, &command, &s->common);
    if (s->delay) s->per_host = 1;
    s->urls = argv + first;
    s->url_count = (size_t)(argc - first);
}

static int check(const struct fetch_settings *s) {
    if (!s->redis.url != !s->redis.job) return complain("--frontier and --job go together");
    if (!s->redis.url && (s->redis.lease >= 0 || s->redis.patience >= 0))
        return complain("--lease and --reconnect go only with --frontier");
    if (!s->redis.lease) return complain("--lease takes a time above 0");
    if (!s->redis.patience) return complain("--reconnect takes a time above 0");
    if (s->redis.url && s->output_path) return complain("-o takes one URL, and so no --frontier");
    if (!s->url_count && !s->list_path && !s->redis.url)
        return complain("give a URL, or a list with -i; see gyre %s --help", s->command);
    if (!!s->folder + !!s->output_path + !!s->tar_path + !!s->warc_path + s->discard > 1)
        return complain(
            "-d, -o, --tar, --warc and --discard each say where bodies go: give only one");
    if (s->output_path && (s->list_path || s->url_count != 1))
        return complain("-o takes exactly one URL; use -d for more");
    if (s->output_path && s->report_path && destinations_clash(s->output_path, s->report_path))
        return complain("-o and --report cannot both write to '%s'", s->output_path);
    const char *archive = s->tar_path ?: s->warc_path;
    if (s->flat && (archive || s->output_path || s->discard))
        return complain("--flat goes only with -d");
    if (s->skip_existing && (archive || s->discard))
        return complain("--skip-existing goes only with -d or -o");
    if (s->fsync && archive) return complain("--fsync does not cover archives");
    if (!archive) return 0;
    if (strcmp(archive, "-") == 0) return complain("an archive needs a file name, not '-'");
    if (s->report_path && destinations_clash(archive, s->report_path))
        return complain("the archive and --report cannot both write to '%s'", archive);
    if (s->list_path && strcmp(s->list_path, "-") != 0 && destinations_clash(archive, s->list_path))
        return complain("the archive would replace the list '%s'", archive);
    return 0;
}

/* Fewer requests at once are better than URLs that fail for want of a descriptor. */
static void fit_descriptor_limit(struct fetch_settings *s) {
    size_t limit = raise_descriptor_limit();
    size_t spare = limit - min_size(limit, DESCRIPTORS_BESIDES);
    size_t affordable = max_size(spare / DESCRIPTORS_PER_REQUEST, 1);
    if (s->concurrency <= affordable) return;
    s->concurrency = (unsigned)affordable;
    if (!s->common.quiet)
        complain("ulimit -n is %zu, which allows %zu requests at once", limit, affordable);
}

struct call {
    const struct fetch_settings *settings;
    const struct errand *errand;
    int status;
};

static int main_task(void *arg) {
    struct call *call = arg;
    call->status = run_errand(call->settings, call->errand);
    return 0;
}

int run_command(struct fetch_settings *settings, const struct errand *errand) {
    if (check(settings)) return EXIT_USAGE;
    fit_descriptor_limit(settings);
    gyre_loop *loop = open_loop(&settings->common);
    if (!loop) return EXIT_USAGE;
    offer_inspection();
    struct call call = {settings, errand, -1};
    int err = gyre_spawn(gyre_loop_scope(), main_task, &call);
    if (!err) err = gyre_loop_run(loop);
    if (!err && call.status < 0) err = -EDEADLK;
    if (err == -EDEADLK) gyre_dump(stderr);
    gyre_loop_free(loop);
    if (err) complain("the event loop failed: %s", gyre_strerror(err));
    return err ? EXIT_SOME_FAILED : call.status;
}
