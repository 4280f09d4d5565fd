/* Switches among 64 tasks. */
#include "../common/meter.h"
#include "check.h"

enum {
    TASKS = 64
};

static size_t yields_per_task, yields, switches;
static const void *last_to_run;

static int take_turns(void *identity) {
    size_t done = 0, switched = 0;
    for (; done < yields_per_task; done++) {
        last_to_run = identity;
        check(gyre_yield(), "gyre_yield");
        switched += last_to_run != identity;
    }
    yields += done;
    switches += switched;
    return 0;
}

static int run_tasks(void *unused) {
    char identities[TASKS];
    struct meter meter = meter_start();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (int i = 0; i < TASKS; i++)
        gyre_spawn(&scope, take_turns, &identities[i]);
    check(gyre_scope_end(&scope), "gyre_scope_end");
    meter_stop(&meter);
    expect(switches >= yields / 10 * 9, "yields to switch tasks");
    meter_report(&meter, yields, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_yield YIELDS");
    yields_per_task = parse_count(argv[1]) / TASKS;
    check(gyre_run(run_tasks, NULL), "gyre_run");
    return 0;
}
