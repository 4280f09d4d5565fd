/* A handler notes the signal and rings its loop's bell. Unlike signalfd, this works whichever
 * threads have the signal unblocked. */
#include <gyre/memory.h>
#include <gyre/signal.h>
#include <sched.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "loop/loop.h"

struct gyre_signal {
    gyre_link link;
    gyre_signal_fn fn;
    void *arg;
    int number;
    bool due;
};

static struct {
    _Atomic(gyre_loop *) owner;
    atomic_bool arrived;
    atomic_int handlers; /* running now, on any thread */
    size_t watchers;
    struct sigaction earlier;
} signals[NSIG];

static void note_arrival(int number) {
    int saved_errno = errno;
    atomic_fetch_add(&signals[number].handlers, 1);
    gyre_loop *loop = atomic_load(&signals[number].owner);
    if (loop) {
        atomic_store(&signals[number].arrived, true);
        eventfd_write(loop->mailbox.bell, 1);
    }
    atomic_fetch_sub(&signals[number].handlers, 1);
    errno = saved_errno;
}

static int claim(gyre_loop *loop, int number) {
    gyre_loop *owner = NULL;
    if (!atomic_compare_exchange_strong(&signals[number].owner, &owner, loop))
        return owner == loop ? 0 : -EBUSY;
    atomic_store(&signals[number].arrived, false);
    struct sigaction action = {.sa_handler = note_arrival, .sa_flags = SA_RESTART | SA_ONSTACK};
    int err = or_error(sigaction(number, &action, &signals[number].earlier));
    if (err) atomic_store(&signals[number].owner, NULL);
    return err;
}

static void release(int number) {
    sigaction(number, &signals[number].earlier, NULL);
    atomic_store(&signals[number].owner, NULL);
    while (atomic_load(&signals[number].handlers))
        sched_yield();
}

/* Returning from a handler of one of these would only fault again. */
static bool is_fault(int number) {
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

int gyre_signal_start(gyre_signal **watcher, int number, gyre_signal_fn fn, void *arg) {
    gyre_loop *loop = this_loop();
    if (number <= 0 || number >= NSIG || is_fault(number)) return -EINVAL;
    gyre_signal *self = gyre_alloc(sizeof *self);
    int err = self ? claim(loop, number) : -ENOMEM;
    if (err) {
        gyre_free(self);
        return err;
    }
    *self = (gyre_signal){.fn = fn, .arg = arg, .number = number};
    signals[number].watchers++;
    list_append(&loop->signals, &self->link);
    *watcher = self;
    return 0;
}

void gyre_signal_stop(gyre_signal *watcher) {
    if (!watcher) return;
    list_remove(&this_loop()->signals, &watcher->link);
    if (--signals[watcher->number].watchers == 0) release(watcher->number);
    gyre_free(watcher);
}

static void mark_due(gyre_loop *loop, int number) {
    list_for_each (link, &loop->signals) {
        gyre_signal *watcher = container_of(link, gyre_signal, link);
        watcher->due |= watcher->number == number;
    }
}

static gyre_signal *first_due(gyre_loop *loop) {
    list_for_each (link, &loop->signals) {
        gyre_signal *watcher = container_of(link, gyre_signal, link);
        if (watcher->due) return watcher;
    }
    return NULL;
}

/* A callback may stop any watcher, so each is looked for afresh. */
void gyre__signals_dispatch(gyre_loop *loop) {
    list_for_each (link, &loop->signals) {
        int number = container_of(link, gyre_signal, link)->number;
        if (atomic_exchange(&signals[number].arrived, false)) mark_due(loop, number);
    }
    for (gyre_signal *watcher; (watcher = first_due(loop));) {
        watcher->due = false;
        watcher->fn(watcher->arg, watcher->number);
    }
}

void gyre__signals_stop_all(gyre_loop *loop) {
    list_for_each (link, &loop->signals) {
        gyre_signal_stop(container_of(link, gyre_signal, link));
    }
}
