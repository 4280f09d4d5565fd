/* Starts /bin/true and waits for it, one after another. */
#include "../common/meter.h"
#include "check.h"

static int run_children(void *children) {
    const char *const command[] = {"/bin/true", NULL};
    gyre_process_options options = {.argv = command};
    size_t ended = 0;
    struct meter meter = meter_start();
    for (; ended < *(size_t *)children; ended++) {
        gyre_process *process;
        check(gyre_process_start(&process, &options), "gyre_process_start");
        expect(gyre_process_wait(process) == 0, "the child to succeed");
        gyre_process_close(process);
    }
    meter_stop(&meter);
    meter_add_children(&meter);
    meter_report(&meter, ended, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 2, "gyre_process PROCESSES");
    size_t children = parse_count(argv[1]);
    check(gyre_run(run_children, &children), "gyre_run");
    return 0;
}
