#include "cli/fetch/progress.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/text.h"

#define REDRAW_INTERVAL GYRE_MSEC(100)
#define FADE_PER_REDRAW 0.98 /* rates reflect about the last five seconds */

static uint64_t finished(const gyre_fetch_progress *counts) {
    return counts->succeeded + counts->failed + counts->skipped;
}

static double seconds_between(int64_t start, int64_t end) {
    return (double)(end > start ? end - start : 1) / 1e9;
}

static void take_sample(struct progress *self) {
    int64_t now = gyre_now();
    self->recent_seconds =
        self->recent_seconds * FADE_PER_REDRAW + seconds_between(self->sampled, now);
    self->recent_urls = self->recent_urls * FADE_PER_REDRAW +
                        (double)(finished(&self->counts) - finished(&self->sample));
    self->recent_bytes =
        self->recent_bytes * FADE_PER_REDRAW + (double)(self->counts.bytes - self->sample.bytes);
    self->sample = self->counts;
    self->sampled = now;
}

/* A list that is still being read is taken to go on as it began. Returns 0 if there is no telling.
 */
static double expected_urls(const struct progress *self) {
    double added = (double)self->frontier->added;
    if (self->list_ended) return added;
    if (!self->list_offset || self->list_size < self->list_offset) return 0;
    return added * (double)self->list_size / (double)self->list_offset;
}

/* By the URLs that are left or by the bytes announced, whichever takes longer; negative if unknown.
 */
static double seconds_left(const struct progress *self, double total) {
    double by_urls = -1, by_bytes = -1;
    if (self->recent_urls > 0)
        by_urls =
            (total - (double)finished(&self->counts)) * self->recent_seconds / self->recent_urls;
    if (self->recent_bytes > 0 && self->counts.bytes_expected)
        by_bytes = (double)self->counts.bytes_expected * self->recent_seconds / self->recent_bytes;
    return total == 0 ? -1 : by_urls > by_bytes ? by_urls : by_bytes;
}

static void show_crawl(struct progress *self) {
    const gyre_fetch_progress *counts = &self->counts;
    char line[256], rate[QUANTITY_SIZE];
    int size = snprintf(line, sizeof line,
                        "%" PRIu64 " fetched, %" PRIu64 " queued, %" PRIu64 " failed, %.0f/s, %s/s",
                        counts->succeeded, self->frontier->added - finished(counts), counts->failed,
                        self->recent_urls / self->recent_seconds,
                        format_bytes(rate, self->recent_bytes / self->recent_seconds));
    gyre_crawl_host hosts[GYRE_CRAWL_SLOWEST];
    size_t count = gyre_crawl_slowest(self->crawl, hosts);
    for (size_t i = 0; i < count && size < (int)sizeof line; i++)
        size += snprintf(line + size, sizeof line - (size_t)size, "%s %s %" PRId64 " ms",
                         i ? "," : "; slowest:", hosts[i].name, hosts[i].time / GYRE_MSEC(1));
    console_show(self->console, line);
}

static void show_fetch(struct progress *self) {
    double total = expected_urls(self), left = seconds_left(self, total);
    char line[256], of[32] = "", bytes[QUANTITY_SIZE], rate[QUANTITY_SIZE], eta[QUANTITY_SIZE];
    if (total > 0) snprintf(of, sizeof of, "/%s%.0f", self->list_ended ? "" : "~", total);
    snprintf(line, sizeof line,
             "%" PRIu64 "%s done, %" PRIu64 " failed, %.0f URLs/s, %s at %s/s, ETA %s",
             finished(&self->counts), of, self->counts.failed,
             self->recent_urls / self->recent_seconds,
             format_bytes(bytes, (double)self->counts.bytes),
             format_bytes(rate, self->recent_bytes / self->recent_seconds),
             left < 0 ? "?" : format_duration(eta, left));
    console_show(self->console, line);
}

static void redraw(void *arg) {
    struct progress *self = arg;
    gyre_timer_start(&self->timer, gyre_after(REDRAW_INTERVAL), redraw, self);
    take_sample(self);
    if (self->console->outlet.gathered) return; /* the terminal is behind, or paused */
    (self->crawl ? show_crawl : show_fetch)(self);
}

void progress_start(struct progress *self) {
    self->started = self->sampled = gyre_now();
    gyre_timer_unref(&self->timer);
    if (self->console->live)
        gyre_timer_start(&self->timer, gyre_after(REDRAW_INTERVAL), redraw, self);
}

void progress_stop(struct progress *self) {
    self->seconds = seconds_between(self->started, gyre_now());
    self->untried = self->frontier->added - finished(&self->counts);
    gyre_timer_stop(&self->timer);
    console_show(self->console, "");
}

static void count_skips(char *out, const uint64_t skips[GYRE_SKIP_KINDS], uint64_t total) {
    if (!total) return;
    const char *lead = "(";
    out += sprintf(out, ", %" PRIu64 " skipped ", total);
    for (gyre_skip skip = GYRE_SKIP_NONE + 1; skip < GYRE_SKIP_KINDS; skip++) {
        if (!skips[skip]) continue;
        out += sprintf(out, "%s%s %" PRIu64, lead, gyre_skip_name(skip), skips[skip]);
        lead = ", ";
    }
    sprintf(out, ")");
}

void progress_summarise(struct progress *self, const uint64_t skips[GYRE_SKIP_KINDS]) {
    const gyre_fetch_progress *counts = &self->counts;
    double seconds = self->seconds;
    uint64_t untried = self->untried;
    char kept[48] = "", left[64] = "", bytes[QUANTITY_SIZE], time[QUANTITY_SIZE],
         rate[QUANTITY_SIZE];
    char skipped[40 * GYRE_SKIP_KINDS] = "";
    count_skips(skipped, skips, counts->skipped);
    if (counts->unchanged)
        snprintf(kept, sizeof kept, " (%" PRIu64 " unchanged)", counts->unchanged);
    if (untried)
        snprintf(left, sizeof left, ", %" PRIu64 "%s left", untried,
                 self->list_ended && !self->crawl ? "" : " or more");
    console_say(self->console,
                "%" PRIu64 " fetched%s, %" PRIu64 " failed%s%s; %s in %s (%.0f URLs/s, %s/s)",
                counts->succeeded, kept, counts->failed, skipped, left,
                format_bytes(bytes, (double)counts->bytes), format_duration(time, seconds),
                (double)(finished(counts) - counts->skipped) / seconds,
                format_bytes(rate, (double)counts->bytes / seconds));
}
