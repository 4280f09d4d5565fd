#include "cli/serve/site.h"

#include <inttypes.h>
#include <unistd.h>

/* Clients can cause any number of messages, so there is at most one in this time. */
#define MESSAGE_SPACING GYRE_SEC(1)

static bool is_ours(int error) {
    return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -EIO ||
           error == -GYRE_ESTACKS;
}

static void report_error(void *arg, int error) {
    struct site *self = arg;
    if ((!is_ours(error) && !self->common.verbose) || gyre_now() < self->quiet_until) return;
    self->quiet_until = gyre_after(MESSAGE_SPACING);
    console_say(&self->console, "gyre: cannot serve a client: %s%s", gyre_strerror(error),
                error == -EMFILE ? "; raise ulimit -Hn, or add --workers" : "");
}

static void note_log_error(struct site *self, int error) {
    if (!error || self->log_error) return;
    self->log_error = error;
    console_say(&self->console, "gyre: cannot write the access log: %s", gyre_strerror(error));
}

static void end_exchange(void *arg, const gyre_http_exchange *exchange,
                         const gyre_http_outcome *outcome) {
    struct site *self = arg;
    note_log_error(self, access_log_add(self->log, exchange, outcome));
}

static void give_up_log(void *arg) {
    struct access_log *log = arg;
    log->dropped += outlet_give_up(&log->outlet);
}

/* Returns whether it was given up. */
static bool finish_log(struct site *self) {
    struct access_log *log = self->log;
    gyre_timer limit = {0};
    gyre_timer_start(&limit, gyre_after(SITE_DRAIN_LIMIT), give_up_log, log);
    int err = outlet_drain(&log->outlet);
    bool given_up = err && !gyre_timer_running(&limit);
    gyre_timer_stop(&limit);
    if (!given_up) note_log_error(self, err);
    if (log->dropped)
        console_say(&self->console, "gyre: the access log fell behind and lost %" PRIu64 " lines",
                    log->dropped);
    log->dropped = 0;
    return given_up;
}

int site_exit_status(const struct site *self, int error) {
    return self->stop_signal == SIGINT ? EXIT_SIGNAL_BASE + SIGINT : error ? EXIT_SOME_FAILED : 0;
}

/* A loop cannot end while a write is blocked, so giving one up ends the process here. */
static void finish_output(struct site *self, int serve_error) {
    bool given_up = self->log && finish_log(self);
    if (given_up && serve_error == -ETIMEDOUT) console_say(&self->console, "gyre: " SITE_CUT_OFF);
    outlet_lose_patience(&self->console.outlet);
    outlet_drain(&self->console.outlet);
    if (given_up || self->console.outlet.stuck) _exit(site_exit_status(self, -ETIMEDOUT));
}

int site_serve(struct site *self, gyre_listener *listener, gyre_event *stop) {
    const gyre_http_route routes[] = {{NULL, NULL, gyre_http_static_handler, self->files}, {0}};
    const gyre_http_server_options options = {
        .serve = {.wrap = self->tls ? gyre_tls_wrap : NULL,
                  .wrap_arg = self->tls,
                  .stop = stop,
                  .grace = self->grace,
                  .on_error = report_error,
                  .on_error_arg = self},
        .log = self->log ? end_exchange : NULL,
        .log_arg = self,
    };
    int err = gyre_http_serve(listener, routes, &options);
    finish_output(self, err);
    return err ?: self->log_error;
}
