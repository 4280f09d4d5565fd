/* gyre load: from the command line to a running task. */
#include <gyre/http_client.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/util.h"
#include "cli/load/load.h"

/* What needs more than the option table's types. */
struct words {
    const char *requests, *rate, *body;
};

static int parse(int argc, char **argv, struct load_settings *s, struct words *words) {
    gyre_load_options *load = &s->load;
    const struct option_spec options[] = {
        {'c', "connections", OPTION_COUNT, &load->connections, "N", "keep N open (default 10)",
         COUNT_FROM(1)},
        {'d', "duration", OPTION_DURATION, &load->duration, "TIME",
         "send for this long (default 10s)", 0},
        {'n', "requests", OPTION_TEXT, &words->requests, "N", "send this many instead", 0},
        {'R', "rate", OPTION_TEXT, &words->rate, "N",
         "send N a second; latency counts from when each was due", 0},
        {0, "pipeline", OPTION_COUNT, &load->pipeline, "N",
         "requests unanswered on a connection (default 1)", BOUNDS(1, GYRE_LOAD_PIPELINE_MAX)},
        {0, "timeout", OPTION_DURATION, &load->timeout, "TIME",
         "for a connect or a response (default 10s; 0: none)", 0},
        {'X', "method", OPTION_TEXT, &load->method, "NAME", "default GET, or POST with a body", 0},
        {'H', "header", OPTION_LIST, &s->headers, "LINE",
         "send 'Name: value'; 'Name:' removes a header", 0},
        {0, "body", OPTION_ANY_TEXT, &words->body, "TEXT", "send this body, or this echo message",
         0},
        {0, "body-file", OPTION_TEXT, &s->body_path, "FILE",
         "the same from a file; - is standard input", 0},
        {0, "cacert", OPTION_TEXT, &load->tls.ca_file, "FILE",
         "trust these authorities, not the system's", 0},
        {'k', "insecure", OPTION_FLAG, &load->tls.insecure, NULL, "verify no certificate", 0},
        {0, "resolve", OPTION_LIST, &s->overrides, "RULE",
         "fix a name's address: HOST:PORT:ADDRESS,...", 0},
        {0, "json", OPTION_FLAG, &s->json, NULL, "print the results as one JSON object", 0},
    };
    const struct command_spec command = {
        .usage = "gyre load [OPTION...] URL",
        .options = options,
        .option_count = COUNT_OF(options),
        .footer =
            "The URL is http://, https://, or tcp://HOST:PORT for an echo server.\n"
            "A TIME is seconds, or has a unit: 250ms, 30s, 5m. -n and --rate take 50k or 2M.\n"
            "Exit status: 0 if all succeeded, 1 if any request failed or had a status of 400\n"
            "or more, 2 for a wrong call or unusable input, 130 after Ctrl-C.",
    };
    int first = parse_options(argc, argv, &command, &s->common);
    if (argc - first != 1) return complain("give one URL; see gyre load --help");
    load->url = argv[first];
    load->headers = s->headers.items;
    if (words->body) load->body = slice_of(words->body);
    return 0;
}

/* "2.5k" is 2,500. Returns 0 for anything that is not such a number. */
static double parse_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    if (end != text + strspn(text, "0123456789.")) return 0;
    if (strcmp(end, "k") == 0 || strcmp(end, "K") == 0) return number * 1e3;
    return strcmp(end, "M") == 0 ? number * 1e6 : *end ? 0 : number;
}

static int settle_amounts(gyre_load_options *load, const struct words *words) {
    if (words->requests && load->duration >= 0)
        return complain("-d and -n each say when to stop: give only one");
    if (!load->duration) return complain("-d (--duration) takes a time above 0");
    if (load->duration < 0) load->duration = GYRE_SEC(10);
    load->timeout = load->timeout ?: GYRE_NEVER;
    if (words->requests) {
        double count = parse_number(words->requests);
        load->requests = count <= 1e12 ? (uint64_t)(count + 0.001) : 0; /* 1.1k is not exact */
        if (!load->requests || count - (double)load->requests > 0.001)
            return complain("-n (--requests) takes a whole number such as 500, 50k or 2M, from 1 "
                            "to 1000000M, not '%s'",
                            words->requests);
    }
    if (!words->rate) return 0;
    load->rate = parse_number(words->rate);
    if (load->rate > 0 && load->rate <= GYRE_LOAD_RATE_MAX) return 0;
    return complain(
        "--rate takes requests a second, such as 0.5, 200 or 50k, up to 1000M, not '%s'",
        words->rate);
}

static int check_request(const struct load_settings *s, const struct words *words) {
    if (words->body && s->body_path) return complain("give only one of --body and --body-file");
    if (s->load.method && !gyre_http_is_token(slice_of(s->load.method)))
        return complain("-X takes a method such as PUT, not '%s'", s->load.method);
    for (size_t i = 0; i < s->headers.count; i++)
        if (!gyre_http_is_sendable_header(s->headers.items[i]))
            return complain("-H takes one line of 'Name: value', other than Content-Length or "
                            "Transfer-Encoding");
    return 0;
}

struct load_call {
    struct load_settings settings;
    int status;
};

static int load_task(void *arg) {
    struct load_call *call = arg;
    call->status = run_load(&call->settings);
    return 0;
}

static int run_on_a_loop(struct load_call *call) {
    gyre_loop *loop = open_loop(&call->settings.common);
    if (!loop) return EXIT_USAGE;
    offer_inspection();
    int err = gyre_spawn(gyre_loop_scope(), load_task, call) ?: gyre_loop_run(loop);
    gyre_loop_free(loop);
    if (!err) return call->status;
    complain("the event loop failed: %s", gyre_strerror(err));
    return EXIT_SOME_FAILED;
}

int load_command(int argc, char **argv) {
    struct load_call call = {
        .settings.load = {.connections = 10, .duration = -1, .timeout = GYRE_SEC(10)},
        .status = EXIT_SOME_FAILED};
    struct load_settings *settings = &call.settings;
    struct words words = {0};
    int status = parse(argc, argv, settings, &words);
    if (!status)
        status = settle_amounts(&settings->load, &words) ?: check_request(settings, &words);
    if (!status) status = allow_connections(settings->load.connections) ?: run_on_a_loop(&call);
    free(settings->headers.items);
    free(settings->overrides.items);
    return status;
}
