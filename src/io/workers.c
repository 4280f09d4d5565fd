/* The supervisor. It has no loop, which could not survive a fork, and waits for signals instead. */
#include <gyre/clock.h>
#include <gyre/memory.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/util.h"
#include "io/worker.h"

#define DEFAULT_GRACE GYRE_SEC(35)
#define PROBATION GYRE_SEC(1)
#define FIRST_PAUSE GYRE_MSEC(25)
#define LONGEST_PAUSE GYRE_SEC(5)

enum {
    MAX_FALSE_STARTS = 5
};

/* The place of one worker and its successors. */
struct place {
    pid_t pid; /* 0 while it is vacant */
    int64_t started, due, pause;
    unsigned false_starts;
    bool proven; /* a worker has lasted here */
};

struct supervisor {
    struct server_plan *plan;
    struct place *places;
    int *results; /* in memory that the workers share, as an exit status is too small */
    size_t count, running;
    bool stopping;
    int64_t kill_at;
    int error;
    sigset_t awaited;
    struct sigaction callers_child_action;
};

static void signal_all(struct supervisor *self, int number) {
    for (size_t i = 0; i < self->count; i++)
        if (self->places[i].pid) kill(self->places[i].pid, number);
}

static int start(struct supervisor *self, size_t index) {
    struct place *place = &self->places[index];
    pid_t supervisor = getpid();
    place->started = gyre_now();
    self->results[index] = -ECHILD;
    fflush(NULL);
    pid_t pid = fork();
    if (pid < 0) return last_error();
    if (pid == 0) {
        sigaction(SIGCHLD, &self->callers_child_action, NULL);
        int result = gyre__work_for(self->plan, supervisor, index);
        self->results[index] = result < 0 ? result : 0;
        fflush(NULL);
        _exit(result < 0);
    }
    place->pid = pid;
    self->running++;
    return 0;
}

/* A vacant place may have clients queued, so it gets one last worker. With our copies of the
 * sockets closed, new clients are refused as soon as the workers have closed theirs. */
static void begin_stop(struct supervisor *self) {
    for (size_t i = 0; i < self->count && !self->error; i++)
        if (!self->places[i].pid) start(self, i);
    gyre__server_sockets_close(&self->plan->sockets);
    signal_all(self, SIGTERM);
    self->stopping = true;
    self->kill_at = gyre_after(time_until_killed(self->plan));
}

static void kill_all(struct supervisor *self, int why) {
    signal_all(self, SIGKILL);
    self->error = self->error ?: why;
    self->kill_at = GYRE_NEVER;
}

/* Returns the pause before the next worker, or GYRE_NEVER to give up. SIGKILL comes from outside,
 * and so says nothing of whether workers can start. */
static int64_t judge(struct place *place, const gyre_worker_end *end) {
    if (gyre_now() - place->started >= PROBATION) {
        place->proven = true;
        return place->pause = 0;
    }
    if (!place->proven && end->signal != SIGKILL && ++place->false_starts == MAX_FALSE_STARTS)
        return GYRE_NEVER;
    place->pause = place->pause ? 2 * place->pause : FIRST_PAUSE;
    return place->pause = place->pause < LONGEST_PAUSE ? place->pause : LONGEST_PAUSE;
}

static void note_end(struct supervisor *self, struct place *place, gyre_worker_end end) {
    bool was_asked = self->stopping && (!end.error || self->error);
    end.restart = self->stopping ? GYRE_NEVER : judge(place, &end);
    place->due = gyre_after(end.restart);
    if (!was_asked && self->plan->options.on_worker_end)
        self->plan->options.on_worker_end(self->plan->arg, &end);
    if (was_asked || end.restart != GYRE_NEVER) return;
    self->error = end.error ?: -ECHILD;
    if (!self->stopping) begin_stop(self);
}

static void reap(struct supervisor *self) {
    for (size_t i = 0; i < self->count; i++) {
        struct place *place = &self->places[i];
        pid_t pid = place->pid;
        int status = 0;
        if (!pid || waitpid(pid, &status, WNOHANG) == 0) continue;
        place->pid = 0;
        self->running--;
        int number = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        note_end(self, place, (gyre_worker_end){pid, number, self->results[i], 0});
    }
}

/* Returns when next to look. */
static int64_t fill_places(struct supervisor *self) {
    int64_t next = GYRE_NEVER;
    for (size_t i = 0; i < self->count && !self->stopping; i++) {
        struct place *place = &self->places[i];
        int err = !place->pid && place->due <= gyre_now() ? start(self, i) : 0;
        if (err) note_end(self, place, (gyre_worker_end){.error = err});
        if (!place->pid && place->due < next) next = place->due;
    }
    return self->stopping ? self->kill_at : next;
}

static int await_signal(const sigset_t *signals, int64_t deadline) {
    int64_t now = gyre_now(), left = deadline > now ? deadline - now : 0;
    struct timespec timeout = {left / GYRE_SEC(1), left % GYRE_SEC(1)};
    return sigtimedwait(signals, NULL, deadline == GYRE_NEVER ? NULL : &timeout);
}

static void supervise(struct supervisor *self) {
    const struct server_plan *plan = self->plan;
    gyre__server_sockets_announce(&plan->sockets, plan->options.on_listening, plan->arg);
    for (;;) {
        int64_t deadline = fill_places(self);
        if (self->stopping && !self->running) return;
        int number = await_signal(&self->awaited, deadline);
        reap(self);
        if (self->stopping && self->running) {
            if (number == SIGINT) kill_all(self, -ECANCELED);
            if (gyre_now() >= self->kill_at) kill_all(self, -ETIMEDOUT);
        } else if (!self->stopping && (number == SIGINT || number == SIGTERM)) {
            begin_stop(self);
            if (plan->options.on_stop) plan->options.on_stop(plan->arg, number);
        }
    }
}

static int run_supervisor(struct server_plan *plan, const sigset_t *awaited) {
    struct supervisor self = {.plan = plan, .count = plan->options.count, .awaited = *awaited};
    size_t shared_size = self.count * sizeof *self.results;
    self.results =
        mmap(NULL, shared_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (self.results == MAP_FAILED) return last_error();
    self.places = gyre_alloc_zeroed(self.count * sizeof *self.places);
    /* If it were ignored, ended workers would go unannounced. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &self.callers_child_action);
    if (self.places)
        supervise(&self);
    else
        self.error = -ENOMEM;
    sigaction(SIGCHLD, &self.callers_child_action, NULL);
    gyre_free(self.places);
    munmap(self.results, shared_size);
    return self.error;
}

int gyre_workers_run(const char *endpoint, gyre_worker_fn fn, void *arg,
                     const gyre_workers_options *options) {
    struct server_plan plan = {.fn = fn, .arg = arg};
    if (options) plan.options = *options;
    if (gyre_loop_current()) return -EBUSY;
    if (plan.options.count > GYRE_WORKERS_MAX || plan.options.grace < 0) return -EINVAL;
    plan.options.grace = plan.options.grace ?: DEFAULT_GRACE;
    int err = gyre__server_sockets_open(&plan.sockets, endpoint, plan.options.count);
    if (err) return err;

    sigset_t stops, awaited;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    awaited = stops;
    sigaddset(&awaited, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &awaited, &plan.callers_mask);
    err = plan.options.count ? run_supervisor(&plan, &awaited) : gyre__work(&plan);
    gyre__server_sockets_close(&plan.sockets);
    while (await_signal(&stops, 0) > 0) /* a late request for the stop that is now complete */
        continue;
    pthread_sigmask(SIG_SETMASK, &plan.callers_mask, NULL);
    return err;
}
