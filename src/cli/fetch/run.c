/* Does the errand, and says how it went. */
#include "cli/fetch/run.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"

static const int stop_signals[] = {SIGINT, SIGTERM};

/* NULL after the last. */
static struct outlet *outlet_at(struct run *run, size_t index) {
    return (struct outlet *[]){&run->output, &run->report, &run->standard_output.outlet,
                               &run->console.outlet, NULL}[index];
}

/* The first asks for a clean stop, which a reader that has paused cannot hold up for long. A second
 * does not wait for it. */
static void on_stop_signal(void *arg, int number) {
    struct run *run = arg;
    if (run->stopped_by) _exit(EXIT_SIGNAL_BASE + number);
    run->stopped_by = number;
    gyre_scope_cancel(&run->scope);
    for (size_t i = 0; outlet_at(run, i); i++)
        outlet_lose_patience(outlet_at(run, i));
}

static void exit_if_stuck(struct run *run) {
    for (size_t i = 0; outlet_at(run, i); i++)
        if (outlet_at(run, i)->stuck) _exit(EXIT_SIGNAL_BASE + run->stopped_by);
}

static void watch_stop_signals(struct run *run) {
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        gyre_signal_start(&run->signals[i], stop_signals[i], on_stop_signal, run);
}

static int run_engine(struct run *run) {
    gyre_scope_begin(&run->scope, GYRE_NEVER);
    watch_stop_signals(run);
    gyre_scope_fail(&run->scope, run->errand->work(run));
    return gyre_scope_end(&run->scope);
}

/* Leaving a shared job may have something to say. */
static void close_frontier(struct run *run) {
    gyre_frontier_free(run->frontier);
    run->progress.frontier = run->frontier = NULL;
}

static int fetch_and_summarise(struct run *run) {
    const struct fetch_settings *settings = run->settings;
    bool data_on_terminal = (run->output.fd >= 0 && isatty(run->output.fd)) ||
                            (run->report.fd >= 0 && isatty(run->report.fd));
    console_init(&run->console, !settings->common.quiet && !data_on_terminal);
    run->reporter.console = run->progress.console = &run->console;
    run->reporter.verbose = settings->common.verbose;
    run->progress.frontier = run->frontier;

    progress_start(&run->progress);
    int err = run_engine(run);
    int sink_err = gyre_sink_free(run->sink);
    run->sink = NULL;
    outlet_drain(&run->output);
    int report_err = outlet_drain(&run->report) ?: report_file_settle(&run->report_file);
    report_err = outlet_drain(&run->standard_output.outlet) ?: report_err;
    progress_stop(&run->progress);
    close_frontier(run);

    if (run->list_error)
        console_say(&run->console, "gyre: cannot read '%s': %s", settings->list_path,
                    gyre_strerror(run->list_error));
    if (sink_err)
        console_say(&run->console, "gyre: cannot complete the archive: %s",
                    gyre_strerror(sink_err));
    if (report_err)
        console_say(&run->console, "gyre: cannot write the report: %s",
                    report_err == -ETIMEDOUT && run->stopped_by ? "Its reader is too slow"
                                                                : gyre_strerror(report_err));
    else if (err || run->stopped_by)
        console_say(&run->console, "gyre: stopped: %s", err ? gyre_strerror(err) : "Interrupted");
    report_limits(&run->reporter);
    if (!settings->common.quiet) progress_summarise(&run->progress, run->reporter.skips);

    if (run->stopped_by) return EXIT_SIGNAL_BASE + run->stopped_by;
    if (run->list_error) return EXIT_USAGE;
    return err || sink_err || report_err || run->progress.counts.failed ? EXIT_SOME_FAILED : 0;
}

int run_errand(const struct fetch_settings *settings, const struct errand *errand) {
    struct run *run = calloc(1, sizeof *run);
    if (!run) return complain("cannot start: %s", gyre_strerror(-ENOMEM));
    run->settings = settings;
    run->errand = errand;
    run->standard_output.outlet.fd = STDOUT_FILENO;
    run->list_fd = run->output.fd = run->report.fd = -1;
    int status = run_open(run) ?: fetch_and_summarise(run);

    gyre_sink_free(run->sink);
    close_frontier(run);
    if (errand->close) errand->close(run);
    network_close(&run->network);
    outlet_drain(&run->console.outlet); /* only now is nothing left that could write to it */
    exit_if_stuck(run);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        gyre_signal_stop(run->signals[i]);
    free(run);
    return status;
}
