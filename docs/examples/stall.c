/* A task that holds the loop with a blocking call, and the hook that names it. */
#include <gyre.h>
#include <stdio.h>
#include <unistd.h>

static int dawdle(void *unused) {
    usleep(60 * 1000); /* gyre_sleep would let the loop go on */
    return 0;
}

static void report(void *unused, const gyre_stall *stall) {
    fprintf(stderr, "%s held the loop for %.3f s\n", stall->name, (double)stall->duration / 1e9);
}

static int watch(void *unused) {
    int err = gyre_on_stall(GYRE_MSEC(50), report, NULL);
    if (!err) err = gyre_yield(); /* the hook starts once this task has given up the loop */
    return err ? err : gyre_spawn(gyre_loop_scope(), dawdle, NULL);
}

int main(void) {
    int err = gyre_run(watch, NULL);
    if (err) fprintf(stderr, "stall: %s\n", gyre_strerror(err));
    return err != 0;
}
