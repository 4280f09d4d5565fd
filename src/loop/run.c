/* The turn: run what is ready, flush, poll, fire timers. */
#include <gyre/clock.h>
#include <gyre/memory.h>
#include <time.h>

#include "loop/loop.h"

enum {
    LINGER_STEP_NS = 10000,
    LINGER_MAX_NS = 140000, /* to which the kernel adds its timer slack, of 50 us */
    LINGER_BACKOFF_MAX = 255,
};

struct deferred {
    gyre_call call;
    gyre_callback fn;
    void *arg;
};

void gyre_schedule(gyre_call *call, gyre_callback fn, void *arg) {
    call->fn = fn;
    call->arg = arg;
    queue_push(&this_loop()->ready, call);
}

void gyre_schedule_before_poll(gyre_call *call, gyre_callback fn, void *arg) {
    call->fn = fn;
    call->arg = arg;
    queue_push(&this_loop()->before_poll, call);
}

static void run_deferred(void *record) {
    struct deferred deferred = *(struct deferred *)record;
    gyre_free(record);
    gyre__loop->deferred--;
    CALLEE(deferred.fn)(deferred.arg);
}

int gyre_defer(gyre_callback fn, void *arg) {
    gyre_loop *loop = this_loop();
    if (loop->closing) return -ECANCELED;
    if (loop->deferred >= GYRE_QUEUED_MAX) return -EAGAIN;
    struct deferred *deferred = gyre_alloc(sizeof *deferred);
    if (!deferred) return -ENOMEM;
    deferred->fn = fn;
    deferred->arg = arg;
    loop->deferred++;
    gyre_schedule(&deferred->call, run_deferred, deferred);
    return 0;
}

static bool is_alive(const gyre_loop *loop) {
    return loop->references || loop_has_calls(loop) || atomic_load(&loop->mailbox.posts);
}

/* On epoll a flush completes at once, so its callbacks run in the same turn. */
static void run_calls(gyre_loop *loop) {
    if (unlikely(loop->stepwise)) {
        gyre__run_stepwise(loop);
        return;
    }
    loop->budget = TURN_BUDGET;
    do {
        gyre_call *call;
        while (loop->budget > 0 && (call = queue_shift(&loop->ready))) {
            loop->budget--;
            loop_call(loop, call->fn, call->arg);
        }
        loop_flush(loop);
    } while (loop->budget > 0 && loop->ready.first);
}

void gyre_loop_linger(float share) {
    struct lingering *self = &this_loop()->linger;
    self->shares += share;
    self->urgent |= share >= 1;
}

/* The pause grows while it gathers too little. */
static bool should_linger(gyre_loop *loop, int64_t timeout) {
    struct lingering *self = &loop->linger;
    float shares = self->shares;
    self->shares = 0;
    if (self->paused && shares < 0.75F && self->pause < LINGER_MAX_NS)
        self->pause += LINGER_STEP_NS;
    if (self->paused && shares > 1.25F && self->pause) self->pause -= LINGER_STEP_NS;
    bool gathers = !self->urgent && shares > 0 && (shares < 1 || (self->paused && shares < 2));
    self->urgent = false;
    self->paused = false;
    if (!gathers || (timeout >= 0 && timeout < GYRE_MSEC(1))) return false;
    if (!self->skips) return self->paused = true;
    self->skips--;
    return false;
}

/* A sleep that no event can end spares each sender the cost of waking us, too. */
static int linger_and_poll(gyre_loop *loop) {
    loop->selector->ops->flush(loop->selector);
    nanosleep(&(struct timespec){.tv_nsec = LINGER_STEP_NS + loop->linger.pause}, NULL);
    int err = loop->selector->ops->wait(loop->selector, 0);
    unsigned backoff = loop->ready.first ? 0 : loop->linger.backoff;
    loop->linger.skips = backoff;
    loop->linger.backoff = (2 * backoff + 1) & LINGER_BACKOFF_MAX;
    return err;
}

static int64_t end_turn(gyre_loop *loop) {
    struct turns *turns = &loop->turns;
    int64_t now = loop->system->monotonic_time();
    turns->last = now - turns->began;
    turns->total += turns->last;
    if (turns->last > turns->longest) turns->longest = turns->last;
    return now;
}

/* Whether a poll would be for nothing: the one operation under way watches a quiet mailbox. */
static bool expects_no_news(gyre_loop *loop) {
    return loop->owed == 1 && !loop->closing && loop_has_calls(loop) &&
           !atomic_load_explicit(&loop->mailbox.rung, memory_order_relaxed);
}

/* A poll that cannot sleep counts as part of the turn, which spares a busy loop one look at the
 * clock. */
static int poll_until(gyre_loop *loop, int64_t deadline) {
    int64_t timeout = 0;
    bool may_sleep = deadline > 0 && !loop_has_calls(loop);
    if (may_sleep) {
        int64_t next_timer = gyre__wheel_next(&loop->timers), now = end_turn(loop);
        if (next_timer < deadline) deadline = next_timer;
        timeout = deadline == GYRE_NEVER ? -1 : deadline > now ? deadline - now : 0;
        if (unlikely(loop->endless_sleeps) && timeout < 0 && !loop->simulated &&
            gyre__only_sleepers_are_left(loop, &timeout))
            return -EDEADLK;
    }
    int err = unlikely(loop->simulated)      ? gyre__poll_simulated(loop, timeout)
              : expects_no_news(loop)        ? 0
              : should_linger(loop, timeout) ? linger_and_poll(loop)
                                             : loop->selector->ops->wait(loop->selector, timeout);
    loop->turns.began = may_sleep ? loop->system->monotonic_time() : end_turn(loop);
    loop->turns.count++;
    if (loop->timers.count) gyre__timers_fire(loop, loop->turns.began);
    return err;
}

static int begin_run(gyre_loop *loop) {
    if (loop != gyre__loop) return -EINVAL;
    if (loop->running) return -EBUSY;
    gyre__awake = loop;
    loop->running = true;
    loop->turns.began = loop->system->monotonic_time();
    return 0;
}

static void end_run(gyre_loop *loop) {
    loop->selector->ops->flush(loop->selector);
    end_turn(loop);
    if (loop->host_fd >= 0) gyre__embed_rest(loop);
    loop->was_stopped = loop->stopping;
    loop->running = loop->stopping = false;
}

int gyre_loop_run(gyre_loop *loop) {
    int err = begin_run(loop);
    if (err) return err;
    do
        run_calls(loop);
    while (!loop->stopping && is_alive(loop) && !(err = poll_until(loop, GYRE_NEVER)));
    end_run(loop);
    return err;
}

int gyre_loop_run_once(gyre_loop *loop, int64_t deadline) {
    int err = begin_run(loop);
    if (err) return err;
    err = poll_until(loop, loop->stopping || !is_alive(loop) ? 0 : deadline);
    run_calls(loop);
    end_run(loop);
    return err ? err : is_alive(loop);
}

void gyre_loop_stop(gyre_loop *loop) {
    loop->stopping = true;
}

void gyre_loop_ref(gyre_loop *loop) {
    loop->references++;
}

void gyre_loop_unref(gyre_loop *loop) {
    loop->references--;
}
