/* Series of trials, and the verdict on each. */
#include <dirent.h>
#include <gyre/error.h>
#include <gyre/inspect.h>
#include <gyre/trials.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/memory.h"
#include "loop/loop.h"
#include "selector/sim/sim.h"
#include "sim/last_words.h"

enum {
    SEEDS_TO_EXPLORE = 1000
};

struct series {
    gyre_trial_options options; /* whose loop has the seed and the fault of the trial in hand */
    gyre_task_fn fn;
    void *arg;
    uint64_t trials;
    char replay[160];
};

struct trial {
    const struct series *series;
    int result;
    int overrun; /* the verdict at the time limit */
    bool has_loop, done, check_failed;
    size_t sockets;
};

static gyre_allocator wrapped;
static _Atomic int64_t blocks;

static void *count_blocks(void *memory, size_t size) {
    bool was_held = memory;
    void *result = gyre__allocate_with(wrapped, memory, size);
    if (result || !size) blocks += (result != NULL) - was_held;
    return result;
}

/* Linux 6.2 gives the count as the folder's size. */
static int64_t open_descriptors(void) {
    struct stat status;
    if (stat("/proc/self/fd", &status) == 0 && status.st_size) return status.st_size;
    DIR *listing = opendir("/proc/self/fd");
    int64_t count = 0;
    while (listing && readdir(listing))
        count++;
    if (listing) closedir(listing);
    return count;
}

static int run_subject(void *arg) {
    struct trial *self = arg;
    self->result = self->series->fn(self->series->arg);
    self->done = true;
    return 0;
}

/* The limit's own timer keeps the simulator from seeing that nothing else was left to happen. */
static void overrun(void *arg) {
    gyre_loop *loop = gyre__loop;
    bool stuck =
        loop->simulated && !loop->timers.count && !loop_has_calls(loop) && !gyre__sim->event_count;
    ((struct trial *)arg)->overrun = stuck ? -EDEADLK : -GYRE_EHUNG;
    gyre_loop_stop(loop);
}

/* The loop's scope drops the errors of its tasks. */
static void note_failed_check(void *arg, const char *task_name, int error) {
    ((struct trial *)arg)->check_failed |= error == -GYRE_ECHECK;
}

/* Freeing the loop closes what is left, which would hide a leak. Being the oldest attachment, this
 * comes after the tasks and the libraries have let go of theirs. */
static void count_sockets(void *arg) {
    list_for_each (link, &gyre__loop->sockets) {
        ((struct trial *)arg)->sockets++;
    }
}

/* Returns an error only for a run that did not end by itself. */
static int run_trial(struct trial *self) {
    const gyre_trial_options *options = &self->series->options;
    gyre_loop *loop;
    if ((self->result = gyre_loop_new(&loop, &options->loop))) return 0;
    self->has_loop = true;
    if (!loop->simulated) loop->random_state = options->loop.seed;
    gyre_timer limit = {0};
    gyre_timer_unref(&limit);
    int64_t usual = loop->simulated ? GYRE_SEC(24 * 3600) : GYRE_SEC(30);
    gyre_timer_start(&limit, gyre_after(options->time_limit ?: usual), overrun, self);
    self->result = gyre_loop_attach(self, self, count_sockets);
    gyre_scope_collect(gyre_loop_scope(), note_failed_check, self);
    if (!self->result)
        self->result = gyre_spawn_named(gyre_loop_scope(), "main", run_subject, self);
    self->done = self->result;
    int err = gyre_loop_run(loop);
    if (self->overrun) err = self->overrun;
    if (!err && !self->done && !loop->was_stopped) err = -EDEADLK;
    if (err) gyre_dump(stderr);
    gyre_timer_stop(&limit);
    gyre_loop_free(loop);
    if (self->check_failed) self->result = -GYRE_ECHECK;
    return err;
}

static void describe_replay(struct series *self) {
    const gyre_loop_options *loop = &self->options.loop;
    char fault[64] = "";
    if (loop->fault.kind)
        snprintf(fault, sizeof fault, " GYRE_FAULT=%s:%" PRIu64, gyre__fault_name(loop->fault.kind),
                 loop->fault.nth);
    snprintf(self->replay, sizeof self->replay, "; replay it on %s with GYRE_SEED=%" PRIu64 "%s\n",
             gyre_backend_name(loop->backend), loop->seed, fault);
}

/* Sets `*struck` to whether the fault came. */
static int judge_trial(struct series *self, bool *struck) {
    describe_replay(self);
    gyre__last_words_set(self->replay, self->options.real_limit);
    self->trials++;
    blocks = 0;
    int64_t descriptors = open_descriptors();
    struct trial trial = {.series = self};
    int err = run_trial(&trial);
    if (!trial.has_loop && trial.result != -ENOMEM) return trial.result; /* no fault's doing */
    descriptors = open_descriptors() - descriptors;
    *struck = self->options.loop.fault.kind && gyre__fault_came();
    if (!err && trial.result < 0 && (!*struck || trial.result == -GYRE_ECHECK)) err = trial.result;
    if (!err && (blocks > 0 || trial.sockets || descriptors > 0)) err = -GYRE_ELEAK;
    if (!err) return 0;
    fprintf(stderr, "gyre: a trial failed: %s", gyre_strerror(err));
    if (err == -GYRE_ELEAK)
        fprintf(stderr, " (blocks %" PRId64 ", sockets %zu, descriptors %" PRId64 ")",
                (int64_t)blocks, trial.sockets, descriptors);
    fputs(self->replay, stderr);
    return err;
}

/* With `only` not 0, that place alone. */
static int run_seeds(struct series *self, uint64_t only) {
    gyre_loop_options *loop = &self->options.loop;
    for (uint64_t left = self->options.seeds;; loop->seed++) {
        loop->fault.nth = only;
        for (bool struck = true; struck; struck &= !only) {
            loop->fault.nth += loop->fault.kind && !only;
            int err = judge_trial(self, &struck);
            if (err) return err;
        }
        if (--left == 0 || loop->seed == UINT64_MAX) return 0;
    }
}

/* A replay has no real limit, as it may be under a debugger. */
static int run_series(struct series *self, gyre_fault_kind kind, uint64_t usual_seeds) {
    gyre_loop_options asked = {0}, *loop = &self->options.loop;
    if (gyre__loop) return -EBUSY;
    if (self->options.time_limit < 0 || self->options.real_limit < 0) return -EINVAL;
    int err = gyre__read_replay(&asked);
    if (err) return err;
    if (asked.fault.kind && asked.fault.kind != kind) {
        fputs("gyre: a series of trials was skipped: GYRE_FAULT is of another kind\n", stderr);
        return 0;
    }
    loop->backend = loop->backend ?: GYRE_BACKEND_SIM;
    loop->seed = asked.seed ?: loop->seed ?: 1;
    loop->fault.kind = kind;
    self->options.seeds = asked.seed ? 1 : self->options.seeds ?: usual_seeds;
    self->options.real_limit = asked.seed ? GYRE_NEVER : self->options.real_limit ?: GYRE_SEC(60);
    if ((err = gyre__last_words_begin())) return err;
    wrapped = gyre__swap_allocator(count_blocks);
    err = run_seeds(self, asked.fault.nth);
    gyre__swap_allocator(wrapped);
    gyre__last_words_end();
    return err;
}

static int run_and_report(gyre_fault_kind kind, const gyre_trial_options *options, gyre_task_fn fn,
                          void *arg, gyre_trial_report *report) {
    struct series self = {.fn = fn, .arg = arg};
    if (options) self.options = *options;
    int err = run_series(&self, kind, kind ? 1 : SEEDS_TO_EXPLORE);
    if (report)
        *report = (gyre_trial_report){self.trials, self.options.loop.seed, self.options.loop.fault};
    return err;
}

int gyre_explore(const gyre_trial_options *options, gyre_task_fn fn, void *arg,
                 gyre_trial_report *report) {
    return run_and_report(GYRE_FAULT_NONE, options, fn, arg, report);
}

int gyre_sweep(gyre_fault_kind kind, const gyre_trial_options *options, gyre_task_fn fn, void *arg,
               gyre_trial_report *report) {
    return kind && gyre__fault_name(kind) ? run_and_report(kind, options, fn, arg, report)
                                          : -EINVAL;
}
