/* Starts /bin/true and waits for it, or captures a megabyte from `seq`; one after another. */
#include "../common/meter.h"
#include "check.h"

enum {
    OUTPUT_SIZE = 1008895
};

static bool with_output;

static void run_silent(void) {
    const char *const command[] = {"/bin/true", NULL};
    gyre_process *process;
    check(gyre_process_start(&process, &(gyre_process_options){.argv = command}),
          "gyre_process_start");
    expect(gyre_process_wait(process) == 0, "the child to succeed");
    gyre_process_close(process);
}

static void capture(void) {
    const char *const command[] = {"/usr/bin/seq", "160000", NULL};
    char *output;
    expect(gyre_process_run(command, &output, OUTPUT_SIZE) == 0, "the child to succeed");
    expect(strlen(output) == OUTPUT_SIZE, "all of the output");
    gyre_free(output);
}

static int run_children(void *children) {
    size_t ended = 0;
    struct meter meter = meter_start();
    for (; ended < *(size_t *)children; ended++)
        (with_output ? capture : run_silent)();
    meter_stop(&meter);
    meter_add_children(&meter);
    meter_report(&meter, ended, NULL);
    return 0;
}

int main(int argc, char **argv) {
    usage_unless(argc == 3, "gyre_process (silent | output) PROCESSES");
    with_output = parse_choice(argv[1], "silent", "output");
    size_t children = parse_count(argv[2]);
    check(gyre_run(run_children, &children), "gyre_run");
    return 0;
}
