/* A token bucket. One timer runs, for the oldest waiter; a waiter's item is what it wants. */
#include <gyre/sync.h>

#include "base/waiting.h"

int gyre_limiter_init(gyre_limiter *limiter, double per_second, size_t burst) {
    if (!(per_second > 0 && per_second < 1e300) || !burst) return -EINVAL;
    *limiter = (gyre_limiter){
        .per_second = per_second,
        .burst = (double)burst,
        .tokens = (double)burst,
        .filled_at = gyre_now(),
    };
    return 0;
}

/* What comes in while tasks wait is theirs, even past the burst. Otherwise each late timer would
 * lose tokens, and a small burst would never reach the rate. A stall earns only this much, and
 * it keeps only this long. */
#define CATCH_UP GYRE_MSEC(2)

static void refill(gyre_limiter *self) {
    int64_t now = gyre_now();
    double most = self->burst;
    if (gyre_waitlist_first(&self->waiters)) most += self->per_second * (double)CATCH_UP / 1e9;
    double filled = self->tokens + self->per_second * (double)(now - self->filled_at) / 1e9;
    if (self->tokens < most)
        self->tokens = filled < most ? filled : most;
    else if (most == self->burst && now - self->filled_at > CATCH_UP)
        self->tokens = most;
    self->filled_at = now;
}

static void serve_waiters(void *arg) {
    gyre_limiter *self = arg;
    refill(self);
    for (gyre_waiter *first; (first = gyre_waitlist_first(&self->waiters));) {
        double wanted = *(double *)first->item;
        if (wanted > self->tokens) {
            double wait = (wanted - self->tokens) / self->per_second * 1e9;
            gyre_timer_start(&self->timer,
                             gyre_after(wait < 1e18 ? (int64_t)wait + 1 : (int64_t)1e18),
                             serve_waiters, self);
            return;
        }
        self->tokens -= wanted;
        gyre_waitlist_wake(&self->waiters, 0);
    }
    gyre_timer_stop(&self->timer);
}

int gyre_limiter_try_acquire(gyre_limiter *limiter, size_t tokens) {
    if ((double)tokens > limiter->burst) return -EINVAL;
    if (gyre_waitlist_first(&limiter->waiters)) return -EAGAIN;
    refill(limiter);
    if ((double)tokens > limiter->tokens) return -EAGAIN;
    limiter->tokens -= (double)tokens;
    return 0;
}

int gyre_limiter_acquire(gyre_limiter *limiter, size_t tokens) {
    int err = refuse_if_cancelled();
    if (err) return err;
    if ((err = gyre_limiter_try_acquire(limiter, tokens)) != -EAGAIN) {
        gyre_yield_if_due();
        return err;
    }
    double wanted = (double)tokens;
    gyre_wait wait;
    gyre_waiter waiter;
    gyre_wait_init(&wait);
    gyre_waitlist_add(&limiter->waiters, &waiter, &wait, &wanted);
    if (!gyre_timer_running(&limiter->timer)) serve_waiters(limiter);
    if ((err = gyre_park(&wait, NULL, NULL))) serve_waiters(limiter); /* the next may want less */
    return err;
}
