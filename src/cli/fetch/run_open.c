/* Opens a run's inputs and outputs. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/fetch/destination.h"
#include "cli/fetch/run.h"

int cannot(const char *action, const char *path, int error) {
    const char *advice = error == -GYRE_EFOREIGN_FILE ? "; --overwrite replaces it" : "";
    return complain("cannot %s '%s': %s%s", action, path, gyre_strerror(error), advice);
}

static int open_list(struct run *run) {
    const char *path = run->settings->list_path;
    if (!path) return 0;
    run->list_fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    struct stat list, report;
    if (run->list_fd < 0 || fstat(run->list_fd, &list) != 0)
        return cannot("read", path, last_error());
    if (S_ISDIR(list.st_mode)) return cannot("read", path, -EISDIR);
    if (!S_ISREG(list.st_mode)) return 0;
    run->progress.list_size = (uint64_t)list.st_size;
    const char *report_path = run->settings->report_path;
    if (report_path && stat(report_path, &report) == 0 && report.st_dev == list.st_dev &&
        report.st_ino == list.st_ino)
        return complain("--report would replace the list '%s' while it is being read", report_path);
    return 0;
}

static int open_named_file(struct run *run, const char *path) {
    const char *slash = strrchr(path, '/');
    char *folder = slash ? strndup(path, (size_t)(slash + 1 - path)) : strdup(".");
    const gyre_file_sink_options options = {.folder = folder,
                                            .name = slash ? slash + 1 : path,
                                            .overwrite = run->settings->overwrite,
                                            .fsync = run->settings->fsync};
    int err = !folder         ? -ENOMEM
              : *options.name ? gyre_file_sink_new(&run->sink, &options)
                              : -EISDIR;
    free(folder);
    return err;
}

/* A pipe or a device is written to, as there is no file there to replace. */
static int open_output(struct run *run, const char *path) {
    if ((run->output.fd = standard_stream_at(path)) < 0) {
        struct stat status;
        if (stat(path, &status) != 0 || S_ISREG(status.st_mode)) return open_named_file(run, path);
        if ((run->output.fd = open(path, O_WRONLY | O_CLOEXEC)) < 0) return last_error();
    }
    run->sink = outlet_sink_init(&run->output_sink, &run->output);
    return 0;
}

static int open_sink(struct run *run) {
    const struct fetch_settings *settings = run->settings;
    if (settings->discard) return 0;
    if (settings->output_path) {
        int err = open_output(run, settings->output_path);
        return err ? cannot("write", settings->output_path, err) : 0;
    }
    const char *archive = settings->tar_path ?: settings->warc_path;
    if (archive) {
        int err = settings->tar_path ? gyre_tar_sink_new(&run->sink, archive, settings->overwrite)
                                     : gyre_warc_sink_new(&run->sink, archive, settings->overwrite);
        const char *reason = err == -GYRE_EFOREIGN_FILE ? "It exists; --overwrite replaces it"
                             : err == -EBUSY            ? "Another run is writing it"
                             : err == -ESPIPE           ? "An archive must be a regular file"
                                                        : gyre_strerror(err);
        return err ? complain("cannot write '%s': %s", archive, reason) : 0;
    }
    const gyre_file_sink_options options = {.folder = settings->folder ?: ".",
                                            .overwrite = settings->overwrite,
                                            .flat = settings->flat,
                                            .browsable = settings->browsable,
                                            .fsync = settings->fsync};
    int err = gyre_file_sink_new(&run->sink, &options);
    return err ? cannot("save into", options.folder, err) : 0;
}

static int64_t speed_time_of(const struct fetch_settings *settings) {
    if (!settings->speed_floor || !settings->speed_time) return GYRE_NEVER;
    return settings->speed_time > 0 ? settings->speed_time : 0;
}

static gyre_fetch_options limits_of(const struct fetch_settings *settings) {
    return (gyre_fetch_options){
        .concurrency = settings->concurrency,
        .timeout = settings->timeout ?: GYRE_NEVER,
        .max_time = settings->max_time,
        .attempts = settings->retries + 1,
        .max_size = settings->max_size,
        .speed_floor = settings->speed_floor,
        .speed_time = speed_time_of(settings),
        .rate = settings->rate,
        .delay = settings->delay,
        .skip_existing = settings->skip_existing,
        .max_retry_after = settings->max_retry_after ?: 1, /* as 0 would mean the default */
        .http.decode_limits = {.size = settings->decode_size, .ratio = settings->decode_ratio},
    };
}

static int check_report(const struct fetch_settings *settings) {
    const char *path = settings->report_path;
    int err =
        !path || standard_stream_at(path) >= 0 ? 0 : report_file_check(path, settings->overwrite);
    return err ? cannot("write the report to", path, err) : 0;
}

static int open_report(struct run *run) {
    const char *path = run->settings->report_path;
    if (!path) return 0;
    bool list_is_piped = run->list_fd >= 0 && !run->progress.list_size;
    run->report.fd = standard_stream_at(path);
    if (run->report.fd < 0)
        run->report.fd = report_file_open(&run->report_file, path, list_is_piped);
    run->reporter.report = &run->report;
    return run->report.fd < 0 ? cannot("write the report to", path, run->report.fd) : 0;
}

/* A wrong call must empty neither an archive nor a report. But the report may lie in the output
 * folder, which has to be made first. */
int run_open(struct run *run) {
    const struct fetch_settings *settings = run->settings;
    bool archives = settings->tar_path || settings->warc_path, joins = settings->redis.url;
    const struct errand *errand = run->errand;
    run->options = limits_of(settings);
    run->options.on_result = report_result;
    run->options.on_result_arg = &run->reporter;
    run->options.progress = &run->progress.counts;
    bool failed = network_open(&run->network, &settings->network, &run->options) ||
                  open_list(run) || (errand->prepare && errand->prepare(run)) ||
                  (archives && check_report(settings)) || (joins && errand->open_frontier(run)) ||
                  open_sink(run) || check_report(settings) ||
                  (!joins && errand->open_frontier(run)) || open_report(run);
    return failed ? EXIT_USAGE : 0;
}
