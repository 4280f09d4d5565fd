/* Sends empty jobs to the pool, from some tasks at once. */
#include "../common/meter.h"
#include "check.h"

static size_t at_once, jobs, done;

static int answer(void *unused) {
    return 1;
}

static int offload_share(void *unused) {
    for (size_t i = 0; i < jobs / at_once; i++) {
        int result = gyre_blocking(answer, NULL);
        check(result, "gyre_blocking");
        done += (size_t)result;
    }
    return 0;
}

static int offload_all(void *unused) {
    struct meter meter = meter_start();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (size_t i = 0; i < at_once; i++)
        gyre_spawn(&scope, offload_share, NULL);
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    meter_report(&meter, done, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_offload AT_ONCE JOBS");
    at_once = parse_count(argv[1]);
    jobs = parse_count(argv[2]);
    check(gyre_run(offload_all, NULL), "gyre_run");
    return 0;
}
