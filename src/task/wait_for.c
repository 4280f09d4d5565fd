/* Parking for the loop's timers, watchers and jobs. Each is the pattern of <gyre/park.h>. */
#include <gyre/park.h>
#include <gyre/task.h>
#include <gyre/watcher.h>

#include "base/waiting.h"
#include "loop/loop.h"

int gyre_sleep_until(int64_t deadline) {
    gyre_wait wait;
    gyre_timer timer = {0};
    gyre_wait_init(&wait);
    gyre_timer_start(&timer, deadline, wake_up, &wait);
    /* An endless sleep holds the loop for what may cancel it, such as an unreferenced signal. */
    gyre_loop *loop = this_loop();
    bool endless = deadline == GYRE_NEVER;
    loop->references += endless;
    loop->endless_sleeps += endless;
    int err = gyre_park(&wait, NULL, NULL);
    loop->references -= endless;
    loop->endless_sleeps -= endless;
    gyre_timer_stop(&timer);
    return err;
}

int gyre_sleep(int64_t duration) {
    return gyre_sleep_until(gyre_after(duration));
}

static void wake_with_events(void *wait, int fd, unsigned events) {
    gyre_wake(wait, (int)events);
}

int gyre_wait_ready(int fd, unsigned events) {
    int err = gyre_checkpoint();
    if (err) return err;
    gyre_wait wait;
    gyre_watcher *watcher;
    gyre_wait_init(&wait);
    if ((err = gyre_watcher_start(&watcher, fd, events, wake_with_events, &wait))) return err;
    int result = gyre_park(&wait, NULL, NULL);
    gyre_watcher_stop(watcher);
    return result;
}

struct blocking_call {
    gyre_job job;
    gyre_wait wait;
    gyre_work_fn work;
    void *arg;
};

static int do_work(void *arg) {
    struct blocking_call *call = arg;
    return call->work(call->arg);
}

static void work_done(void *arg, int result) {
    gyre_wake(&((struct blocking_call *)arg)->wait, result);
}

static gyre_abort withdraw_work(void *job) {
    gyre_job_cancel(job);
    return GYRE_WAKE_LATER;
}

int gyre_blocking(gyre_work_fn work, void *arg) {
    int err = gyre_checkpoint();
    if (err) return err;
    struct blocking_call call = {.work = work, .arg = arg};
    gyre_wait_init(&call.wait);
    if ((err = gyre_offload(&call.job, do_work, work_done, &call))) return err;
    return gyre_park(&call.wait, withdraw_work, &call.job);
}
