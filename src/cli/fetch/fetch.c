/* gyre fetch: a list of URLs, fed to the engine as it goes. */
#include "base/slice.h"
#include "cli/fetch/habits.h"
#include "cli/fetch/run.h"

static int open_frontier(struct run *run) {
    if (run->settings->redis.url) return join_job(run, NULL);
    int err = gyre_memory_frontier_new(&run->frontier, run->settings->per_host);
    return err ? complain("cannot start: %s", gyre_strerror(err)) : 0;
}

/* A list that turns out unreadable ends the input; what came before it is still fetched. */
static int feed_frontier(void *arg) {
    struct run *run = arg;
    int err = 0;
    for (size_t i = 0; !err && i < run->settings->url_count; i++)
        err = run->frontier->ops->add(
            run->frontier, &(gyre_url_entry){.text = slice_of(run->settings->urls[i])}, 1);
    if (!err && run->list_fd >= 0) {
        err = gyre_frontier_add_list(run->frontier, run->list_fd, &run->progress.list_offset);
        if (err != -ECANCELED && !gyre_error_is_redis(err)) run->list_error = err;
    }
    if (!err) report_file_settle(&run->report_file);
    run->progress.list_ended = !err;
    /* Or the other workers would take a part of the list for the whole job. */
    if (run->list_error && run->frontier->shared) gyre_scope_cancel(&run->scope);
    run->frontier->ops->seal(run->frontier);
    return run->list_error ? 0 : err;
}

static int work(struct run *run) {
    run->options.sink = run->sink;
    gyre_spawn(&run->scope, feed_frontier, run);
    return gyre_fetch(run->frontier, &run->options);
}

int fetch_command(int argc, char **argv) {
    static const struct errand errand = {.open_frontier = open_frontier, .work = work};
    struct fetch_settings settings;
    const struct option_spec output = {'o',
                                       "output",
                                       OPTION_TEXT,
                                       &settings.output_path,
                                       "FILE",
                                       "save one URL as FILE; - is standard output",
                                       0};
    const struct command_spec own = {.usage = "gyre fetch [OPTION...] [URL...] [-i FILE]",
                                     .options = &output,
                                     .option_count = 1,
                                     .objection = fetch_objection};
    parse_run_options(argc, argv, &own, &settings);
    int status = run_command(&settings, &errand);
    network_settings_free(&settings.network);
    return status;
}
