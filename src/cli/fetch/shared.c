#include "cli/fetch/shared.h"

#include <stdlib.h>

#include "cli/fetch/run.h"
#include "cli/text.h"

struct option_spec frontier_option(gyre_redis_options *target) {
    const char *help = "the job's server: redis://HOST:PORT/DB";
    return (struct option_spec){0, "frontier", OPTION_TEXT, &target->url, "URL", help, 0};
}

struct option_spec job_option(gyre_redis_options *target) {
    const char *help = "the job that workers share there";
    return (struct option_spec){0, "job", OPTION_TEXT, &target->job, "NAME", help, 0};
}

/* A run's console is ready once its clock has started. */
static void on_notice(void *arg, const char *text) {
    struct run *run = arg;
    if (run && run->progress.started)
        console_say(&run->console, "gyre: %s", text);
    else
        complain("%s", text);
}

gyre_redis_options job_options_of(const gyre_redis_options *given) {
    gyre_redis_options options = *given;
    options.password = getenv("GYRE_REDIS_PASSWORD");
    options.on_notice = on_notice;
    return options;
}

int cannot_use_job(const char *action, const gyre_redis_options *options, int error) {
    if (error == -GYRE_EREDIS_NAME) return complain("--job: %s", gyre_strerror(error));
    if (error == -GYRE_EREDIS_URL) return complain("--frontier: %s", gyre_strerror(error));
    return complain("cannot %s the job '%s' on Redis: %s%s", action, options->job,
                    gyre_strerror(error), advice_for(error));
}

int join_job(struct run *run, const gyre_frontier_plan *plan) {
    const struct fetch_settings *settings = run->settings;
    gyre_redis_options options = job_options_of(&settings->redis);
    options.arg = run;
    options.lease = options.lease < 0 ? 0 : options.lease;
    options.patience = options.patience < 0 ? 0 : options.patience;
    options.delay = settings->delay;
    options.is_list = !plan;
    options.only_drains = !settings->url_count && !settings->list_path;
    const gyre_frontier_plan list_plan = {.per_host = settings->per_host};
    int err = gyre_redis_frontier_new(&run->frontier, &options, plan ?: &list_plan);
    return err ? cannot_use_job("join", &options, err) : 0;
}
