/* Parks many members of one scheduler, for the driver to measure: each on a timer of its own, or
 * all on one future. A stepper lives in its owner's memory, so they lie in one array, and like the
 * peers' tasks have no state of their own. */
#include "check.h"

static bool on_future;
static gyre_future *release;
static size_t members, parked, ended;

static int step(gyre_stepper *self, int error) {
    if (parked == members) { /* each takes its first step before any takes a second */
        expect(error == (on_future ? 0 : -ECANCELED), "to be woken by the release or the cancel");
        ended++;
        return GYRE_STEP_DONE;
    }
    parked++;
    return on_future ? gyre_stepper_await(self, release)
                     : gyre_stepper_sleep_until(self, gyre_after(GYRE_SEC(3600)));
}

static int park_all(void *unused) {
    release = gyre_future_new(NULL, NULL);
    gyre_scheduler scheduler;
    gyre_scheduler_create(&scheduler);
    pause_for_driver();
    gyre_stepper *steppers = allocate(members, sizeof *steppers);
    for (size_t i = 0; i < members; i++) {
        gyre_stepper_create(&steppers[i], step);
        gyre_scheduler_add(&scheduler, &steppers[i]);
    }
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    check(gyre_spawn(&scope, gyre_stepper_run, &scheduler), "gyre_spawn");
    while (parked < members)
        check(gyre_yield(), "gyre_yield");
    pause_for_driver();
    expect(ended == 0, "every stepper to stay parked");

    gyre_future_resolve(release, NULL, NULL);
    if (!on_future) gyre_scheduler_cancel(&scheduler);
    int err = gyre_scope_end(&scope);
    gyre_future_unref(release);
    free(steppers);
    return err == -ECANCELED && !on_future ? 0 : err;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_million_steppers (timer | future) STEPPERS");
    on_future = parse_choice(argv[1], "timer", "future");
    members = parse_count(argv[2]);
    check(gyre_run(park_all, NULL), "gyre_run");
    printf("%zu\n", ended);
    return 0;
}
