/* Two tasks that take two locks in opposite orders, and the dump that shows their deadlock. */
#include <gyre.h>
#include <stdio.h>

static gyre_mutex current, savings;

static int transfer(gyre_mutex *from, gyre_mutex *to) {
    int err = gyre_mutex_lock(from);
    if (err) return err;
    err = gyre_yield(); /* stands for any call that parks */
    if (!err) err = gyre_mutex_lock(to);
    if (!err) gyre_mutex_unlock(to);
    gyre_mutex_unlock(from);
    return err;
}

static int deposit(void *unused) {
    return transfer(&current, &savings);
}

static int withdraw(void *unused) {
    return transfer(&savings, &current);
}

static int bank(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, deposit, NULL);
    gyre_spawn(&scope, withdraw, NULL);
    return gyre_scope_end(&scope);
}

int main(void) {
    int err = gyre_run(bank, NULL);
    if (err == -EDEADLK) fputs(gyre_deadlock_dump(), stderr);
    if (err) fprintf(stderr, "bank: %s\n", gyre_strerror(err));
    return err != 0;
}
