/* Passes jobs that each yield once through an executor, without futures or with. */
#include "../common/meter.h"
#include "check.h"

enum {
    WORKERS = 16,
    QUEUE = 1024
};

static bool with_futures;
static size_t jobs, running, most_running, done;

static int job(void *unused) {
    if (++running > most_running) most_running = running;
    int err = gyre_yield();
    running--;
    done++;
    return err;
}

static void execute_all(gyre_executor *executor) {
    for (size_t i = 0; i < jobs; i++)
        check(gyre_execute(executor, job, NULL), "gyre_execute");
}

/* Awaits each future when its place is needed for another. */
static void submit_all(gyre_executor *executor) {
    static gyre_future *futures[QUEUE];
    for (size_t i = 0; i < jobs + QUEUE; i++) {
        gyre_future **place = &futures[i % QUEUE];
        if (i >= QUEUE) {
            check(gyre_await(*place, NULL), "gyre_await");
            gyre_future_unref(*place);
        }
        if (i < jobs) *place = gyre_submit(executor, job, NULL);
    }
}

static int run_jobs(void *unused) {
    struct meter meter = meter_start();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_executor *executor;
    gyre_executor_options options = {.workers = WORKERS, .queue = QUEUE};
    check(gyre_executor_new(&executor, &scope, &options), "gyre_executor_new");
    if (with_futures)
        submit_all(executor);
    else
        execute_all(executor);
    check(gyre_executor_end(executor), "gyre_executor_end");
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    expect(most_running == WORKERS, "jobs to reach the limit and not pass it");
    meter_report(&meter, done, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_executor (execute | submit) JOBS");
    with_futures = parse_choice(argv[1], "execute", "submit");
    jobs = parse_count(argv[2]);
    check(gyre_run(run_jobs, NULL), "gyre_run");
    return 0;
}
