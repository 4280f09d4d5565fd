#include <gyre/memory.h>
#include <gyre/sync.h>

#include "base/list.h"
#include "base/waiting.h"
#include "sync/executor.h"

struct entry {
    gyre_link link; /* in `pending`, then in `done` */
    gyre_completions *service;
    gyre_future *future;
    gyre_wait wait;
    gyre_waiter waiter;
};

struct gyre_completions {
    gyre_executor *executor;
    gyre_callback discard;
    gyre_semaphore room;
    gyre_list pending, done;
    gyre_waitlist takers; /* their item is where the future goes */
    size_t unfinished;    /* pending entries, and submits under way; they keep it alive */
    bool closed, freed;
};

int gyre_completions_new(gyre_completions **service, gyre_executor *executor, size_t limit) {
    gyre_completions *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->executor = executor;
    self->discard = gyre__executor_discard(executor);
    gyre_semaphore_init(&self->room, limit ?: 65536);
    *service = self;
    return 0;
}

static gyre_future *hand_out(struct entry *entry) {
    gyre_future *future = entry->future;
    gyre_semaphore_release(&entry->service->room);
    gyre_free(entry);
    return future;
}

static void announce_end(gyre_completions *self) {
    if (self->unfinished || !self->closed) return;
    gyre_waitlist_wake_all(&self->takers, -EPIPE);
    if (self->freed) gyre_free(self);
}

static void one_finished(gyre_completions *self) {
    self->unfinished--;
    announce_end(self);
}

static void job_ended(void *arg) {
    struct entry *entry = arg;
    gyre_completions *self = entry->service;
    list_remove(&self->pending, &entry->link);
    const gyre_waiter *taker = gyre_waitlist_wake(&self->takers, 0);
    if (taker)
        *(gyre_future **)taker->item = hand_out(entry);
    else if (self->freed)
        gyre_future_unref(hand_out(entry));
    else
        list_append(&self->done, &entry->link);
    one_finished(self);
}

static void watch(gyre_completions *self, struct entry *entry) {
    entry->service = self;
    list_append(&self->pending, &entry->link);
    gyre_wait_init_callback(&entry->wait, job_ended, entry);
    gyre_waitlist *waiters = gyre_future_waitlist(entry->future);
    if (waiters) {
        gyre_waitlist_add(waiters, &entry->waiter, &entry->wait, NULL);
    } else {
        gyre_future_error(entry->future); /* it is the taker's, not the scope's */
        gyre_wake(&entry->wait, 0);
    }
    if (self->freed) gyre_future_cancel(entry->future);
}

static int refuse(const gyre_completions *self, void *arg, int error) {
    gyre_invoke(self->discard, arg);
    return error;
}

static int submit_with_room(gyre_completions *self, const char *name, gyre_task_fn fn, void *arg) {
    if (self->closed) return refuse(self, arg, -EPIPE);
    struct entry *entry = gyre_alloc(sizeof *entry);
    if (!entry) return refuse(self, arg, -ENOMEM);
    int err = gyre__executor_submit(self->executor, name, fn, arg, &entry->future);
    if (err)
        gyre_free(entry);
    else
        watch(self, entry);
    return err;
}

int gyre_completions_submit_named(gyre_completions *self, const char *name, gyre_task_fn fn,
                                  void *arg) {
    if (self->closed) return refuse(self, arg, -EPIPE);
    self->unfinished++;
    int err = gyre_task_id() ? gyre_semaphore_acquire(&self->room)
                             : gyre_semaphore_try_acquire(&self->room);
    if (err)
        refuse(self, arg, err);
    else if ((err = submit_with_room(self, name, fn, arg)))
        gyre_semaphore_release(&self->room);
    if (err) one_finished(self);
    return err;
}

int gyre_completions_poll(gyre_completions *service, gyre_future **done) {
    gyre_link *first = list_shift(&service->done);
    if (!first) return service->closed && !service->unfinished ? -EPIPE : -EAGAIN;
    *done = hand_out(container_of(first, struct entry, link));
    return 0;
}

int gyre_completions_take(gyre_completions *service, gyre_future **done) {
    return refuse_if_cancelled()
               ?: done_or_park(gyre_completions_poll(service, done), &service->takers,
                               (void *)done);
}

/* The spare permit passes from one parked submitter to the next, and each finds it closed. */
static void refuse_more(gyre_completions *self) {
    if (!self->closed) gyre_semaphore_release(&self->room);
    self->closed = true;
}

void gyre_completions_close(gyre_completions *service) {
    refuse_more(service);
    announce_end(service);
}

void gyre_completions_free(gyre_completions *service) {
    if (!service) return;
    refuse_more(service);
    gyre_waitlist_wake_all(&service->takers, -EBADF);
    service->unfinished++; /* keeps it alive through the hooks below */
    service->freed = true;
    list_for_each (link, &service->pending) {
        gyre_future_cancel(container_of(link, struct entry, link)->future);
    }
    for (gyre_future *untaken; gyre_completions_poll(service, &untaken) == 0;)
        gyre_future_unref(untaken);
    one_finished(service);
}
