/* Which frames of a backtrace tell its reader something. */
#include "task/inspect/inspect.h"

/* Frames that every task has. */
static bool is_plumbing(const struct place *place) {
    static const char *const names[] = {"gyre__suspend", "gyre_park_named", "run_tasks",
                                        "run_main_task", "gyre__start"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(place->function, names[i]) == 0) return true;
    return false;
}

static struct place locate(struct known_places *known, uintptr_t address) {
    struct place place;
    if (known) return *gyre__place_of(known, address);
    gyre__locate(&place, address);
    return place;
}

/* The call that the program made. A task that runs only Gyre's code is shown whole. */
static size_t first_frame(const struct backtrace *trace, struct known_places *known) {
    for (size_t i = 0; i < trace->count; i++)
        if (!locate(known, trace->calls[i]).is_gyres) return i - (i > 0);
    return 0;
}

void gyre__trim_backtrace(struct backtrace *trace, struct known_places *known) {
    size_t kept = 0;
    for (size_t i = first_frame(trace, known); i < trace->count; i++) {
        struct place place = locate(known, trace->calls[i]);
        if (!is_plumbing(&place)) trace->calls[kept++] = trace->calls[i];
    }
    trace->count = kept;
}
