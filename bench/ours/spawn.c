/* Spawns and joins tasks in batches. */
#include "../common/meter.h"
#include "check.h"

enum {
    BATCH = 1000
};

static int count_run(void *runs) {
    ++*(size_t *)runs;
    return 0;
}

static int run_batches(void *tasks) {
    size_t runs = 0;
    struct meter meter = meter_start();
    for (size_t batches = *(size_t *)tasks / BATCH; batches > 0; batches--) {
        gyre_scope scope;
        gyre_scope_begin(&scope, GYRE_NEVER);
        for (int i = 0; i < BATCH; i++)
            gyre_spawn(&scope, count_run, &runs);
        check(gyre_scope_end(&scope), "gyre_scope_end");
    }
    meter_stop(&meter);
    meter_report(&meter, runs, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_spawn TASKS");
    size_t tasks = parse_count(argv[1]);
    check(gyre_run(run_batches, &tasks), "gyre_run");
    return 0;
}
