/* gyre status */
#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "cli/fetch/shared.h"
#include "cli/text.h"

struct status_call {
    gyre_redis_options redis;
    bool removes;
};

static const char *state_of(const gyre_redis_status *status) {
    if (status->done) return "finished";
    for (size_t i = 0; i < status->worker_count; i++)
        if (!status->workers[i].expired)
            return status->filled || status->queued || status->leased ? "running"
                                                                      : "waiting for URLs";
    return "stopped";
}

static void print_worker(const gyre_redis_worker *worker) {
    char name[128], time[QUANTITY_SIZE];
    printf("  %s: %" PRIu64 " leased, %" PRIu64 " fetched, heard %s ago%s\n",
           make_printable(name, sizeof name, worker->name), worker->leased, worker->fetched,
           format_duration(time, (double)worker->silent_for / 1e9),
           worker->expired ? " (expired)" : "");
}

static void print_status(void *unused, const gyre_redis_status *status) {
    printf("kind: %s\n", status->is_list ? "fetch" : "crawl");
    printf("state: %s\n", state_of(status));
    printf("queued: %" PRIu64 "\n", status->queued);
    printf("leased: %" PRIu64 "\n", status->leased);
    printf("fetched: %" PRIu64 "\n", status->fetched);
    printf("failed: %" PRIu64 "\n", status->failed);
    printf("skipped: %" PRIu64 "\n", status->skipped);
    printf("bytes: %" PRIu64 "\n", status->bytes);
    printf("workers: %zu\n", status->worker_count);
    for (size_t i = 0; i < status->worker_count; i++)
        print_worker(&status->workers[i]);
}

static int main_task(void *arg) {
    const struct status_call *call = arg;
    return call->removes ? gyre_redis_job_remove(&call->redis)
                         : gyre_redis_job_inspect(&call->redis, print_status, NULL);
}

int status_command(int argc, char **argv) {
    struct status_call call = {0};
    const struct option_spec options[] = {
        frontier_option(&call.redis),
        job_option(&call.redis),
        {0, "remove", OPTION_FLAG, &call.removes, NULL, "delete the job, if it has no workers", 0},
    };
    const struct command_spec command = {
        .usage = "gyre status --frontier URL --job NAME [OPTION...]",
        .options = options,
        .option_count = COUNT_OF(options),
        .footer = "The server's password may be in the URL, or in GYRE_REDIS_PASSWORD.",
    };
    struct common_settings common = {0};
    if (parse_options(argc, argv, &command, &common) < argc)
        return complain("gyre status takes only options; see gyre status --help");
    if (!call.redis.url || !call.redis.job) return complain("give --frontier and --job");
    call.redis = job_options_of(&call.redis);
    int err = gyre_run_with(&(gyre_loop_options){.backend = common.backend}, main_task, &call);
    return err ? cannot_use_job(call.removes ? "remove" : "read", &call.redis, err) : 0;
}
