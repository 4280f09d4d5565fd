#include "io/worker.h"

#include <gyre/memory.h>
#include <gyre/signal.h>
#include <gyre/task.h>
#include <limits.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/util.h"

#define ORPHANED_SIGNAL (SIGRTMAX - 1)

struct worker {
    struct server_plan *plan;
    gyre_scope scope;
    gyre_event stop;
    gyre_signal *terminate, *interrupt;
    size_t next_socket;
};

static bool is_alone(const struct worker *self) {
    return self->plan->options.count == 0;
}

static void begin_stop(void *arg, int number) {
    struct worker *self = arg;
    const gyre_workers_options *options = &self->plan->options;
    if (gyre_event_is_set(&self->stop)) return;
    gyre_event_set(&self->stop);
    gyre_scope_set_deadline(&self->scope, gyre_after(options->grace));
    gyre_signal_stop(self->interrupt); /* the next one takes its usual course */
    self->interrupt = NULL;
    if (is_alone(self) && options->on_stop) options->on_stop(self->plan->arg, number);
}

static int work_on_next_socket(void *arg) {
    struct worker *self = arg;
    int *fd = &self->plan->sockets.fds[self->next_socket++];
    gyre_listener *listener;
    int err = gyre_listener_from_fd(&listener, *fd);
    if (err) return err;
    *fd = -1;
    return self->plan->fn(listener, &self->stop, self->plan->arg);
}

static int work(void *plan) {
    struct worker self = {.plan = plan};
    gyre_scope_begin(&self.scope, GYRE_NEVER);
    int err = gyre_signal_start(&self.terminate, SIGTERM, begin_stop, &self);
    if (!err && is_alone(&self))
        err = gyre_signal_start(&self.interrupt, SIGINT, begin_stop, &self);
    if (!err && is_alone(&self))
        gyre__server_sockets_announce(&self.plan->sockets, self.plan->options.on_listening,
                                      self.plan->arg);
    sigset_t open = self.plan->callers_mask, closed;
    sigdelset(&open, SIGTERM);
    sigdelset(&open, SIGINT);
    sigdelset(&open, ORPHANED_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &open, &closed);
    for (size_t i = 0; !err && i < self.plan->sockets.count; i++)
        err = gyre_spawn_named(&self.scope, "worker", work_on_next_socket, &self);
    int result = gyre_scope_end(&self.scope);
    pthread_sigmask(SIG_SETMASK, &closed, NULL);
    gyre_signal_stop(self.terminate);
    gyre_signal_stop(self.interrupt);
    gyre_loop_stop(gyre_loop_current()); /* tasks that were left behind must not outlast it */
    return err ?: result;
}

int gyre__work(struct server_plan *plan) {
    return gyre_run_with(&plan->options.loop, work, plan);
}

static unsigned orphans_last_seconds;

/* Nobody is left to kill a worker whose loop is stuck, so the kernel will. */
static void on_orphaned(int number) {
    alarm(orphans_last_seconds);
    raise(SIGTERM);
}

int gyre__work_for(struct server_plan *plan, pid_t supervisor, size_t index) {
    gyre__server_sockets_narrow(&plan->sockets, index);
    int64_t seconds = time_until_killed(plan) / GYRE_SEC(1) + 1;
    orphans_last_seconds = seconds < INT_MAX ? (unsigned)seconds : INT_MAX;
    signal(SIGINT, SIG_IGN); /* a terminal sends it to all, but it is the supervisor's to act on */
    signal(SIGALRM, SIG_DFL);
    sigdelset(&plan->callers_mask, SIGALRM);
    signal(ORPHANED_SIGNAL, on_orphaned);
    if (prctl(PR_SET_PDEATHSIG, ORPHANED_SIGNAL) != 0) return last_error();
    if (getppid() != supervisor) on_orphaned(0);
    return gyre__work(plan);
}
