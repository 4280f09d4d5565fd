/* The line that a terminal shows during the run. */
#include <inttypes.h>

#include "cli/load/load.h"

#define REDRAW_INTERVAL GYRE_MSEC(250)

static void describe_run(struct live_line *self, char *line, size_t size) {
    const gyre_load_report *results = self->results;
    int64_t now = gyre_now(), since = self->sampled ?: results->started;
    double rate =
        (double)(results->responses - self->sampled_responses) * 1e9 / (double)(now - since + 1);
    self->sampled = now;
    self->sampled_responses = results->responses;
    char of[32] = "", elapsed[QUANTITY_SIZE], p99[QUANTITY_SIZE];
    if (self->options->requests) snprintf(of, sizeof of, "/%" PRIu64, self->options->requests);
    snprintf(line, size, "%s: %" PRIu64 "%s requests, %.0f/s, p99 %s, %" PRIu64 " errors, %u open",
             format_duration(elapsed, (double)(now - results->started) / 1e9), results->responses,
             of, rate, format_latency(p99, gyre_histogram_percentile(&results->latency, 99)),
             results->errors, results->open);
}

static void redraw(void *arg) {
    struct live_line *self = arg;
    live_line_start(self);
    if (self->console->outlet.gathered) return; /* the terminal is behind, or paused */
    char line[256];
    if (self->results->started)
        describe_run(self, line, sizeof line);
    else
        snprintf(line, sizeof line, "connecting: %u of %u open", self->results->open,
                 self->options->connections);
    console_show(self->console, line);
}

void live_line_start(struct live_line *self) {
    if (self->console->live)
        gyre_timer_start(&self->timer, gyre_after(REDRAW_INTERVAL), redraw, self);
}

void live_line_stop(struct live_line *self) {
    gyre_timer_stop(&self->timer);
    console_show(self->console, "");
}
