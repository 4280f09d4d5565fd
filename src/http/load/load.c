/* A load's life, and the course of its run. */
#include "http/load/load.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>

enum {
    /* More at once would overflow a server's backlog, and wait a second for the kernel's retry. */
    DIALS_AT_ONCE = 64,
    /* So much fits in any socket's buffers, so writing it cannot wait for us to read. */
    SIMPLEX_BYTES_MAX = 4096,
};

/* A server may accept no more until those that it has have spoken, so the run starts after this
 * long without a new connection. */
#define STRAGGLER_PATIENCE GYRE_SEC(1)

/* Sums of a few times stay within int64_t. */
#define LONGEST_TIME GYRE_SEC(1000000000)

static bool is_in_range(const gyre_load_options *options) {
    return options->pipeline <= GYRE_LOAD_PIPELINE_MAX && options->timeout >= 0 &&
           options->duration >= 0 && options->duration <= LONGEST_TIME && options->rate >= 0 &&
           options->rate <= GYRE_LOAD_RATE_MAX &&
           (options->rate == 0 ||
            ((double)options->requests + 1) * 1e9 / options->rate <= (double)LONGEST_TIME);
}

int gyre_load_new(gyre_load **load, const gyre_load_options *options) {
    if (!is_in_range(options)) return -ERANGE;
    gyre_load *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int err = gyre__load_request_init(&self->request, options);
    if (err) {
        gyre_load_free(self);
        return err;
    }
    self->connections = options->connections ?: 10;
    self->pipeline = self->request.asks_to_close ? 1 : options->pipeline ?: 1;
    self->total = options->requests;
    self->duration = options->requests ? 0 : options->duration ?: GYRE_SEC(10);
    self->timeout = options->timeout > LONGEST_TIME ? LONGEST_TIME : options->timeout ?: GYRE_SEC(10);
    self->rate = options->rate;
    self->duplex = self->rate > 0 || self->request.size * self->pipeline > SIMPLEX_BYTES_MAX;
    *load = self;
    return 0;
}

static int spawn_up_to(gyre_load *self, gyre_scope *scope, unsigned count) {
    int err = 0;
    for (; !err && self->spawned < count && self->spawned < self->connections; self->spawned++)
        err = gyre_spawn(scope, gyre__load_keep_connection, self);
    return err;
}

static void lose_patience(void *runner) {
    gyre_waitlist_wake(runner, -ETIMEDOUT);
}

/* The first goes alone: if it fails, so does the run. */
static int open_connections(gyre_load *self, gyre_scope *scope) {
    int err = spawn_up_to(self, scope, 1) ?: gyre_waitlist_park(&self->runner, NULL);
    gyre_timer patience = {0};
    while (!err && self->tried < self->connections) {
        gyre_timer_start(&patience, gyre_after(STRAGGLER_PATIENCE), lose_patience, &self->runner);
        err = spawn_up_to(self, scope, self->tried + DIALS_AT_ONCE)
                  ?: gyre_waitlist_park(&self->runner, NULL);
    }
    gyre_timer_stop(&patience);
    return err == -ETIMEDOUT ? spawn_up_to(self, scope, self->connections) : err;
}

static int send_load(gyre_load *self) {
    gyre__load_schedule_start(self);
    gyre_waitlist_wake_all(&self->starting, 0);
    int err = 0;
    while (!err && !load_is_done(self))
        err = gyre_waitlist_park(&self->runner, NULL);
    if (err || self->rate == 0) return err;
    /* The last request has an interval too, without which the rate would come out too high. */
    int64_t planned = self->duration ?: (int64_t)((double)self->total * 1e9 / self->rate);
    return gyre_sleep_until(self->results.started + planned);
}

int gyre_load_run(gyre_load *self) {
    if (self->spawned) return -EALREADY;
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    int err = open_connections(self, &scope) ?: send_load(self);
    gyre__load_schedule_stop(self);
    if (self->results.started) self->results.ended = gyre_now();
    gyre_scope_cancel(&scope);
    int scope_err = gyre_scope_end(&scope);
    return err ? scope_err ?: err : 0;
}

void gyre__load_count_failures(gyre_load *self, gyre_load_failure kind, int error, uint64_t count) {
    if (!count) return;
    self->results.errors += count;
    self->results.failures[kind].count += count;
    self->results.failures[kind].last_error = error;
}

const gyre_load_report *gyre_load_results(const gyre_load *self) {
    return &self->results;
}

const char *gyre_load_failure_name(gyre_load_failure kind) {
    static const char *const names[GYRE_LOAD_FAILURE_KINDS] = {
        "connect", "tls", "closed", "protocol", "http", "timeout", "unsent", "interrupted"};
    return (unsigned)kind < GYRE_LOAD_FAILURE_KINDS ? names[kind] : NULL;
}

void gyre_load_free(gyre_load *self) {
    if (!self) return;
    gyre__load_request_free(&self->request);
    gyre_free(self);
}
