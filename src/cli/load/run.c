/* gyre load: makes the load, runs it until it ends or is interrupted, and says how it went. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/load/load.h"

enum {
    BODY_MAX = 256 << 20
};

static const int stop_signals[] = {SIGINT, SIGTERM};

struct stopper {
    gyre_scope scope;
    int stopped_by;
};

static int read_body(const char *path, char **body, size_t *size) {
    gyre_stream *file;
    int err = strcmp(path, "-") == 0 ? gyre_stream_standard(&file, STDIN_FILENO)
                                     : gyre_stream_open(&file, path, O_RDONLY);
    ssize_t count = err ?: gyre_read_all(file, body, BODY_MAX);
    if (!err) gyre_close(file);
    if (count == -EMSGSIZE) return complain("--body-file takes at most %d MiB", BODY_MAX >> 20);
    if (count < 0) return complain("cannot read '%s': %s", path, gyre_strerror((int)count));
    *size = (size_t)count;
    return 0;
}

/* The URL may hold a password, so it is not repeated. */
static int refuse(const gyre_load_options *options, int error) {
    if (error == -GYRE_EURL_SCHEME || error == -GYRE_EURL_RELATIVE)
        return complain("the URL must begin with http://, https:// or tcp://");
    if (-error >= GYRE_EURL_RELATIVE && -error <= GYRE_EURL_TOO_LONG)
        return complain("cannot use the URL: %s", gyre_strerror(error));
    if (error == -EINVAL) return complain("-X and -H do not go with tcp://");
    if (error == -ERANGE) return complain("--rate is so low that the run would take over 30 years");
    if (error == -ENOMEM || !options->tls.ca_file)
        return complain("cannot start: %s", gyre_strerror(error));
    return complain("cannot use --cacert '%s': %s", options->tls.ca_file, gyre_strerror(error));
}

static int make_load(gyre_load **load, const struct load_settings *settings) {
    for (size_t i = 0; i < settings->overrides.count; i++)
        if (gyre_dns_override(settings->overrides.items[i]))
            return complain("--resolve takes HOST:PORT:ADDRESS[,ADDRESS]..., not '%s'",
                            settings->overrides.items[i]);
    gyre_load_options options = settings->load;
    char *body = NULL;
    if (settings->body_path && read_body(settings->body_path, &body, &options.body.size))
        return EXIT_USAGE;
    if (body) options.body.data = body;
    int err = gyre_load_new(load, &options);
    gyre_free(body);
    return err ? refuse(&options, err) : 0;
}

/* The first asks for the results so far. A second does not wait for them. */
static void on_stop_signal(void *arg, int number) {
    struct stopper *stopper = arg;
    if (stopper->stopped_by) _exit(EXIT_SIGNAL_BASE + number);
    stopper->stopped_by = number;
    gyre_scope_cancel(&stopper->scope);
}

static int run_until_stopped(gyre_load *load, struct stopper *stopper) {
    gyre_signal *signals[COUNT_OF(stop_signals)] = {0};
    gyre_scope_begin(&stopper->scope, GYRE_NEVER);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        gyre_signal_start(&signals[i], stop_signals[i], on_stop_signal, stopper);
    int err = gyre_load_run(load);
    gyre_scope_end(&stopper->scope);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        gyre_signal_stop(signals[i]);
    return err;
}

/* With no connection yet, EADDRNOTAVAIL rather means that this host lacks the address family. */
static const char *reason_for(int error, const gyre_load_report *results) {
    if (error == -ECANCELED) return "Interrupted";
    const char *limit = error == -EADDRNOTAVAIL && !results->connects ? NULL : limit_behind(error);
    return limit ?: gyre_strerror(error);
}

/* Nothing else runs by now, so writing may block. */
static bool print_outcome(const struct load_settings *settings,
                          const struct load_outcome *outcome) {
    const gyre_load_report *results = outcome->results;
    if (outcome->stopped && !results->connects)
        complain("cannot connect: %s", outcome->stopped);
    else if (outcome->stopped)
        complain("stopped, with up to %u of %u connections open: %s", results->most_open,
                 settings->load.connections, outcome->stopped);
    bool printed = true;
    if (settings->json)
        printed = print_json(stdout, outcome);
    else if (results->started && settings->common.quiet)
        print_failures(stdout, results);
    else if (results->started)
        print_summary(stdout, outcome);
    if (fflush(stdout) == 0 && printed) return true;
    complain("cannot write the results: %s", gyre_strerror(last_error()));
    return false;
}

int run_load(const struct load_settings *settings) {
    gyre_load *load = NULL;
    if (make_load(&load, settings)) return EXIT_USAGE;
    const gyre_load_report *results = gyre_load_results(load);
    struct console console;
    console_init(&console, !settings->common.quiet);
    if (settings->common.verbose)
        console_say(&console, "gyre: opening %u connections, on %s", settings->load.connections,
                    gyre_backend_name(gyre_loop_describe(gyre_loop_current()).backend));
    struct live_line line = {.console = &console, .options = &settings->load, .results = results};
    struct stopper stopper = {0};
    live_line_start(&line);
    int err = run_until_stopped(load, &stopper);
    live_line_stop(&line);
    outlet_drain(&console.outlet);

    const struct load_outcome outcome = {&settings->load, results,
                                         err ? reason_for(err, results) : NULL};
    bool failed = !print_outcome(settings, &outcome) || err || results->errors;
    gyre_load_free(load);
    if (stopper.stopped_by) return EXIT_SIGNAL_BASE + stopper.stopped_by;
    return failed ? EXIT_SOME_FAILED : 0;
}
