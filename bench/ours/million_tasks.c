/* Parks many tasks on one event, for the driver to measure. */
#include "check.h"

static gyre_event release;
static size_t tasks, parked, ended;

static int park(void *unused) {
    parked++;
    check(gyre_event_wait(&release), "gyre_event_wait");
    ended++;
    return 0;
}

static int park_all(void *unused) {
    if (!(gyre_loop_describe(gyre_loop_current()).features & GYRE_FEATURE_GUARD_ADVICE)) {
        fputs("so many stacks need guard-advice, from Linux 6.13\n", stderr);
        exit(EXIT_UNSUPPORTED);
    }
    pause_for_driver();
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (size_t i = 0; i < tasks; i++)
        check(gyre_spawn(&scope, park, NULL), "gyre_spawn");
    while (parked < tasks)
        check(gyre_yield(), "gyre_yield");
    pause_for_driver();
    expect(ended == 0, "every task to stay parked");
    gyre_event_set(&release);
    return gyre_scope_end(&scope);
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_million_tasks TASKS");
    tasks = parse_count(argv[1]);
    check(gyre_run(park_all, NULL), "gyre_run");
    printf("%zu\n", ended);
    return 0;
}
