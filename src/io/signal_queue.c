#include <gyre/memory.h>
#include <gyre/signal.h>
#include <gyre/signal_queue.h>
#include <signal.h>
#include <string.h>

#include "base/waiting.h"

struct gyre_signal_queue {
    gyre_waitlist waiters;
    unsigned char arrived[NSIG]; /* in order, each number at most once */
    size_t arrived_count, watcher_count;
    gyre_signal *watchers[];
};

static void signal_arrived(void *arg, int number) {
    gyre_signal_queue *self = arg;
    if (!gyre_waitlist_wake(&self->waiters, number) &&
        !memchr(self->arrived, number, self->arrived_count))
        self->arrived[self->arrived_count++] = (unsigned char)number;
}

int gyre_signal_queue_open(gyre_signal_queue **queue, const int *numbers, size_t count) {
    if (!count || count > NSIG) return -EINVAL;
    gyre_signal_queue *self = gyre_alloc_zeroed(sizeof *self + count * sizeof(gyre_signal *));
    if (!self) return -ENOMEM;
    self->watcher_count = count;
    int err = 0;
    for (size_t i = 0; !err && i < count; i++)
        err = gyre_signal_start(&self->watchers[i], numbers[i], signal_arrived, self);
    if (err)
        gyre_signal_queue_close(self);
    else
        *queue = self;
    return err;
}

static int take_first(gyre_signal_queue *self) {
    if (!self->arrived_count) return -EAGAIN;
    int number = self->arrived[0];
    memmove(self->arrived, self->arrived + 1, --self->arrived_count);
    return number;
}

int gyre_signal_queue_next(gyre_signal_queue *queue) {
    gyre_loop *loop = gyre_loop_current();
    int result = refuse_if_cancelled();
    if (result) return result;
    gyre_loop_ref(loop);
    result = done_or_park(take_first(queue), &queue->waiters, NULL);
    gyre_loop_unref(loop);
    return result;
}

void gyre_signal_queue_close(gyre_signal_queue *queue) {
    if (!queue) return;
    gyre_waitlist_wake_all(&queue->waiters, -EBADF);
    for (size_t i = 0; i < queue->watcher_count; i++)
        gyre_signal_stop(queue->watchers[i]);
    gyre_free(queue);
}

int gyre_wait_signal(int number) {
    gyre_signal_queue *queue = NULL;
    int result = gyre_signal_queue_open(&queue, &number, 1) ?: gyre_signal_queue_next(queue);
    gyre_signal_queue_close(queue);
    return result < 0 ? result : 0;
}
