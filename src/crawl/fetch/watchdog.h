/* Cancels an attempt that passes its URL's deadline, or that falls below the speed floor. */
#ifndef GYRE_CRAWL_FETCH_WATCHDOG_H
#define GYRE_CRAWL_FETCH_WATCHDOG_H

#include <gyre/fetch.h>
#include <gyre/scope.h>

struct watchdog {
    const gyre_fetch_options *options;
    int64_t *deadline;
    int64_t floor_due; /* when `owed` more bytes must have come */
    uint64_t owed;
    int64_t paused_at;
    bool paused;
    int verdict;
    gyre_timer timer;
    gyre_scope scope;
};

/* The sum, or GYRE_NEVER if that is out of range. */
static inline int64_t later_by(int64_t time, int64_t duration) {
    int64_t sum;
    return __builtin_add_overflow(time, duration, &sum) ? GYRE_NEVER : sum;
}

/* Opens a scope, which the end closes. The end returns -GYRE_ETIME_LIMIT or -GYRE_ETOO_SLOW if the
 * watchdog alone cancelled it, and otherwise 0. */
void gyre__watchdog_begin(struct watchdog *watchdog, const gyre_fetch_options *options,
                          int64_t *deadline, int64_t now);
int gyre__watchdog_end(struct watchdog *watchdog);

void gyre__watchdog_feed(struct watchdog *watchdog, size_t bytes);

/* Time between these does not count: resuming moves `*deadline` on. */
void gyre__watchdog_pause(struct watchdog *watchdog);
void gyre__watchdog_resume(struct watchdog *watchdog);

#endif
