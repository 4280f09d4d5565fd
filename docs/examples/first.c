/* Two tasks under one deadline. */
#include <gyre.h>
#include <stdio.h>

static int quick(void *unused) {
    int err = gyre_sleep(GYRE_MSEC(10));
    if (!err) puts("quick is done");
    return err;
}

static int slow(void *unused) {
    return gyre_sleep(GYRE_SEC(3600)); /* -ECANCELED, once the deadline has passed */
}

static int both(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, gyre_after(GYRE_MSEC(500)));
    gyre_spawn(&scope, quick, NULL);
    gyre_spawn(&scope, slow, NULL);
    int err = gyre_scope_end(&scope); /* waits for both */
    if (err != -ETIMEDOUT) return err;
    puts("slow ran out of time");
    return 0;
}

int main(void) {
    int err = gyre_run(both, NULL); /* makes a loop, and runs `both` on it as a task */
    if (err) fprintf(stderr, "first: %s\n", gyre_strerror(err));
    return err != 0;
}
