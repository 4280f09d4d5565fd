/* A handler notes the signal and rings its loop's bell. Unlike signalfd, this works whichever
 * threads have the signal unblocked. */
#include <gyre/memory.h>
#include <gyre/signal.h>
#include <sched.h>
#include <signal.h>

#include "loop/loop.h"

struct gyre_signal {
    gyre_link link;
    gyre_signal_fn fn;
    void *arg;
    int number;
    gyre_list *list; /* the loop's, or while it is due, a dispatch's */
};

static struct {
    _Atomic(gyre_loop *) owner;
    atomic_ulong arrived; /* its place among arrivals, or 0 */
    atomic_int handlers;  /* running now, on any thread */
    size_t watchers;
    struct sigaction earlier;
} signals[NSIG];

static atomic_ulong arrivals;

static void note_arrival(int number) {
    int saved_errno = errno;
    atomic_fetch_add(&signals[number].handlers, 1);
    gyre_loop *loop = atomic_load(&signals[number].owner);
    if (loop) {
        atomic_compare_exchange_strong(&signals[number].arrived, &(unsigned long){0}, ++arrivals);
        gyre__mailbox_ring(&loop->mailbox);
    }
    atomic_fetch_sub(&signals[number].handlers, 1);
    errno = saved_errno;
}

static int claim(gyre_loop *loop, int number) {
    gyre_loop *owner = NULL;
    if (!atomic_compare_exchange_strong(&signals[number].owner, &owner, loop))
        return owner == loop ? 0 : -EBUSY;
    atomic_store(&signals[number].arrived, 0);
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
    *self = (gyre_signal){.fn = fn, .arg = arg, .number = number, .list = &loop->signals};
    signals[number].watchers++;
    list_append(&loop->signals, &self->link);
    *watcher = self;
    return 0;
}

void gyre_signal_stop(gyre_signal *watcher) {
    if (!watcher) return;
    list_remove(watcher->list, &watcher->link);
    if (--signals[watcher->number].watchers == 0) release(watcher->number);
    gyre_free(watcher);
}

/* Returns the signal that came first, or 0. */
static int take_arrival(gyre_loop *loop, unsigned long latest) {
    int first = 0;
    for (int number = 1; number < NSIG; number++) {
        unsigned long place = signals[number].owner == loop ? signals[number].arrived : 0;
        if (!place || place > latest) continue;
        first = number;
        latest = place;
    }
    signals[first].arrived = 0;
    return first;
}

static void move_watcher(gyre_signal *watcher, gyre_list *to) {
    list_remove(watcher->list, &watcher->link);
    list_append(watcher->list = to, &watcher->link);
}

/* A callback may stop any watcher, which then leaves `due`. Later arrivals ring again. */
void gyre__signals_dispatch(gyre_loop *loop) {
    unsigned long latest = arrivals;
    for (int number; !list_empty(&loop->signals) && (number = take_arrival(loop, latest));) {
        gyre_list due = {0};
        list_for_each (link, &loop->signals) {
            gyre_signal *watcher = container_of(link, gyre_signal, link);
            if (watcher->number == number) move_watcher(watcher, &due);
        }
        while (!list_empty(&due)) {
            gyre_signal *watcher = container_of(due.first, gyre_signal, link);
            move_watcher(watcher, &loop->signals);
            watcher->fn(watcher->arg, number);
        }
    }
}

void gyre__signals_stop_all(gyre_loop *loop) {
    list_for_each (link, &loop->signals) {
        gyre_signal_stop(container_of(link, gyre_signal, link));
    }
}
