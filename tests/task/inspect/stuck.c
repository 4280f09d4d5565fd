/* Stops in the debugger, with a task in each state. */
#include <gyre.h>
#include <signal.h>

static gyre_event never;

static int waiter(void *unused) {
    return gyre_event_wait(&never) ?: 1;
}

static int trapper(void *scope) {
    gyre_spawn_named(scope, "latecomer", waiter, NULL);
    raise(SIGTRAP);
    gyre_scope_cancel(scope);
    return 0;
}

static int parent(void *unused) {
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    gyre_spawn(&scope, waiter, NULL);
    gyre_spawn(&scope, trapper, &scope);
    return gyre_scope_end(&scope);
}

int main(void) {
    return gyre_run(parent, NULL) != 0;
}
