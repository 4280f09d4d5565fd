/* Sends empty jobs to libuv's pool, some at once. */
#include "../../common/meter.h"
#include "libuv_check.h"

static size_t unsent, done;

static void answer(uv_work_t *job) {
    job->data = job;
}

static void on_done(uv_work_t *job, int status);

static void send_next(uv_work_t *job) {
    if (!unsent) return;
    unsent--;
    job->data = NULL;
    check(uv_queue_work(uv_default_loop(), job, answer, on_done), "uv_queue_work");
}

static void on_done(uv_work_t *job, int status) {
    done += job->data == job;
    send_next(job);
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "libuv_offload AT_ONCE JOBS");
    size_t at_once = parse_count(argv[1]);
    unsent = parse_count(argv[2]);
    uv_work_t *jobs = allocate(at_once, sizeof *jobs);
    struct meter meter = meter_start();
    for (size_t i = 0; i < at_once; i++)
        send_next(&jobs[i]);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    meter_stop(&meter);
    meter_report(&meter, done, NULL);
    free(jobs);
    return 0;
}
