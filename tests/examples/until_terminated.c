/* Stands in for gyre_run in the servers, which never end, so that SIGTERM lets a leak check run. */
#undef gyre_run

#include <gyre.h>
#include <signal.h>

struct program {
    gyre_task_fn fn;
    void *arg;
};

static void cancel_all(void *unused, int number) {
    gyre_scope_cancel(gyre_loop_scope());
}

static int start(void *arg) {
    const struct program *program = arg;
    gyre_signal *watcher;
    return gyre_signal_start(&watcher, SIGTERM, cancel_all, NULL) ?: program->fn(program->arg);
}

int run_until_terminated(gyre_task_fn fn, void *arg) {
    signal(SIGTERM, SIG_IGN);
    return gyre_run(start, &(struct program){fn, arg});
}
