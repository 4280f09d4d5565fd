/* Races two tasks as futures. The loser is cancelled, and a continuation greets the winner. */
#include <gyre.h>
#include <stdio.h>

struct mirror {
    char *name;
    int64_t delay;
};

static int ask(void *arg) {
    struct mirror *mirror = arg;
    int err = gyre_sleep(mirror->delay);
    if (err) printf("%s: %s\n", mirror->name, gyre_strerror(err));
    return err ? err : gyre_result(mirror->name, NULL);
}

static gyre_future *announce(void *unused, void *name) {
    printf("%s answered first\n", (char *)name);
    return gyre_future_resolved(NULL, NULL);
}

static int race(void *unused) {
    struct mirror far = {"far", GYRE_SEC(60)}, near = {"near", GYRE_MSEC(10)};

    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_future *answers[] = {gyre_async(&scope, ask, &far), gyre_async(&scope, ask, &near)};
    gyre_future *announced = gyre_future_then(gyre_future_any(answers, 2), announce, NULL);
    int err = gyre_await(announced, NULL);
    if (err) gyre_scope_fail(&scope, err);

    gyre_future_unref(announced);
    gyre_future_unref(answers[0]);
    gyre_future_unref(answers[1]);
    return gyre_scope_end(&scope);
}

int main(void) {
    int err = gyre_run(race, NULL);
    if (err) fprintf(stderr, "futures: %s\n", gyre_strerror(err));
    return err != 0;
}
