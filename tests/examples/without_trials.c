/* A series of trials takes GYRE_FAULT for a replay. This runs its task as any program's is run. */
#undef gyre_run

#include <gyre.h>

int explore_once(const gyre_trial_options *options, gyre_task_fn fn, void *arg,
                 gyre_trial_report *report) {
    *report = (gyre_trial_report){.trials = 1};
    return gyre_run(fn, arg);
}

int skip_sweep(gyre_fault_kind kind, const gyre_trial_options *options, gyre_task_fn fn, void *arg,
               gyre_trial_report *report) {
    *report = (gyre_trial_report){0};
    return 0;
}
