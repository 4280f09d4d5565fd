/* Both limits only ever move later, so the timer is left alone until it fires, and then catches up.
 */
#include "crawl/fetch/watchdog.h"

#include <gyre/error.h>

static void check(void *arg);

static void arm(struct watchdog *self) {
    int64_t due = *self->deadline < self->floor_due ? *self->deadline : self->floor_due;
    gyre_timer_start(&self->timer, due, check, self);
}

static void check(void *arg) {
    struct watchdog *self = arg;
    int64_t now = self->paused ? self->paused_at : gyre_now();
    self->verdict = now >= *self->deadline   ? -GYRE_ETIME_LIMIT
                    : now >= self->floor_due ? -GYRE_ETOO_SLOW
                                             : 0;
    if (self->verdict)
        gyre_scope_cancel(&self->scope);
    else if (!self->paused)
        arm(self);
}

static void renew_floor(struct watchdog *self, int64_t now) {
    self->owed = self->options->speed_floor;
    self->floor_due = later_by(now, self->options->speed_time);
}

void gyre__watchdog_begin(struct watchdog *self, const gyre_fetch_options *options,
                          int64_t *deadline, int64_t now) {
    self->options = options;
    self->deadline = deadline;
    self->paused = false;
    self->verdict = 0;
    self->timer = (gyre_timer){0};
    renew_floor(self, now);
    gyre_scope_begin(&self->scope, GYRE_NEVER);
    arm(self);
}

int gyre__watchdog_end(struct watchdog *self) {
    gyre_timer_stop(&self->timer);
    return gyre_scope_end(&self->scope) ? 0 : self->verdict;
}

void gyre__watchdog_feed(struct watchdog *self, size_t bytes) {
    if (bytes >= self->owed)
        renew_floor(self, gyre_now());
    else
        self->owed -= bytes;
}

void gyre__watchdog_pause(struct watchdog *self) {
    self->paused = true;
    self->paused_at = gyre_now();
}

void gyre__watchdog_resume(struct watchdog *self) {
    int64_t pause = gyre_now() - self->paused_at;
    self->paused = false;
    *self->deadline = later_by(*self->deadline, pause);
    self->floor_due = later_by(self->floor_due, pause);
    if (!self->verdict && !gyre_timer_running(&self->timer)) arm(self);
}
