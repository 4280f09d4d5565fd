/* Three microthreads take turns, with no stacks and no loop: flat, then with schedulers nested. */
#include <gyre.h>
#include <stdio.h>

struct printer {
    gyre_stepper stepper;
    int number, turns;
};

static int print_number(gyre_stepper *self, int error) {
    struct printer *printer = (struct printer *)self;
    if (error) return error;
    printf(" %d", printer->number);
    return --printer->turns > 0 ? GYRE_STEP_AGAIN : GYRE_STEP_DONE;
}

static void add_printer(gyre_scheduler *scheduler, struct printer *printer, int number) {
    *printer = (struct printer){.number = number, .turns = 2};
    gyre_stepper_create(&printer->stepper, print_number);
    gyre_scheduler_add(scheduler, &printer->stepper);
}

static int run(const char *title, gyre_scheduler *scheduler) {
    printf("%s:", title);
    int status;
    do
        status = gyre_stepper_step(&scheduler->stepper);
    while (status == GYRE_STEP_AGAIN);
    printf("\n");
    return status;
}

static int flat(void) {
    struct printer printers[3];
    gyre_scheduler scheduler;
    gyre_scheduler_create(&scheduler);
    for (int i = 0; i < 3; i++)
        add_printer(&scheduler, &printers[i], i + 1);
    return run("flat", &scheduler);
}

/* The first `outside` printers join the outer scheduler, and the rest one inside it. */
static int nested(const char *title, int outside) {
    struct printer printers[3];
    gyre_scheduler outer, inner;
    gyre_scheduler_create(&outer);
    gyre_scheduler_create(&inner);
    for (int i = 0; i < 3; i++)
        add_printer(i < outside ? &outer : &inner, &printers[i], i + 1);
    gyre_scheduler_add(&outer, &inner.stepper);
    return run(title, &outer);
}

int main(void) {
    int err = flat();
    if (!err) err = nested("nested", 0);
    if (!err) err = nested("2 and 3 share a turn", 1);
    if (err) fprintf(stderr, "microthreads: %s\n", gyre_strerror(err));
    return err != 0;
}
