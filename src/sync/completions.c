#include <gyre/memory.h>
#include <gyre/sync.h>

#include "base/list.h"
#include "base/waiting.h"
#include "sync/executor.h"

struct entry {
    gyre_link link; /* in `pending`, then in `done` */
    gyre_completions *service;
    gyre_future *future;
    void *arg;
    gyre_wait wait;
    gyre_waiter waiter;
};

/* A task inside a submit, which may be parked on the service or on the executor. */
struct submitter {
    gyre_link link;
    gyre_scope scope;
};

struct taking {
    gyre_future **done;
    void **arg;
};

struct gyre_completions {
    gyre_executor *executor;
    gyre_callback discard;
    gyre_semaphore room;
    gyre_list pending, done, submitters;
    gyre_waitlist takers; /* their item is a struct taking */
    size_t unfinished;    /* pending entries, and submits under way; they keep it alive */
    bool closed, freed;
};

int gyre_completions_new(gyre_completions **service, gyre_executor *executor, size_t limit) {
    gyre_completions *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->executor = executor;
    self->discard = gyre__executor_hold(executor);
    gyre_semaphore_init(&self->room, limit ?: 65536);
    *service = self;
    return 0;
}

static void hand_out(struct entry *entry, const struct taking *taking) {
    *taking->done = entry->future;
    if (taking->arg) *taking->arg = entry->arg;
    gyre_semaphore_release(&entry->service->room);
    gyre_free(entry);
}

static void drop_untaken(gyre_completions *self) {
    for (gyre_future *untaken; gyre_completions_poll(self, &untaken, NULL) == 0;)
        gyre_future_unref(untaken);
}

static void announce_end(gyre_completions *self) {
    if (self->unfinished || !self->closed) return;
    gyre_waitlist_wake_all(&self->takers, -EPIPE);
    if (!self->freed) return;
    gyre__executor_release(self->executor);
    gyre_free(self);
}

static void one_finished(gyre_completions *self) {
    self->unfinished--;
    announce_end(self);
}

static void job_ended(void *arg) {
    struct entry *entry = arg;
    gyre_completions *self = entry->service;
    list_remove(&self->pending, &entry->link);
    gyre_future_error(entry->future); /* it is the taker's, not the scope's */
    const gyre_waiter *taker = gyre_waitlist_wake(&self->takers, 0);
    if (taker)
        hand_out(entry, taker->item);
    else
        list_append(&self->done, &entry->link);
    if (self->freed) drop_untaken(self);
    one_finished(self);
}

static void watch(gyre_completions *self, struct entry *entry) {
    entry->service = self;
    list_append(&self->pending, &entry->link);
    gyre_wait_init_callback(&entry->wait, job_ended, entry);
    gyre_waitlist *waiters = gyre_future_waitlist(entry->future);
    if (waiters)
        gyre_waitlist_add(waiters, &entry->waiter, &entry->wait, NULL);
    else
        gyre_wake(&entry->wait, 0);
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
    entry->arg = arg;
    int err = gyre__executor_submit(self->executor, name, fn, arg, &entry->future);
    if (err)
        gyre_free(entry);
    else
        watch(self, entry);
    return err;
}

static int submit(gyre_completions *self, const char *name, gyre_task_fn fn, void *arg) {
    int err = gyre_task_id() ? gyre_semaphore_acquire(&self->room)
                             : gyre_semaphore_try_acquire(&self->room);
    if (err) return refuse(self, arg, err);
    if ((err = submit_with_room(self, name, fn, arg))) gyre_semaphore_release(&self->room);
    return err;
}

static int submit_in_task(gyre_completions *self, const char *name, gyre_task_fn fn, void *arg) {
    struct submitter submitter;
    gyre_scope_begin(&submitter.scope, GYRE_NEVER);
    list_append(&self->submitters, &submitter.link);
    int err = submit(self, name, fn, arg);
    list_remove(&self->submitters, &submitter.link);
    return !gyre_scope_end(&submitter.scope) && err == -ECANCELED ? -EPIPE : err;
}

int gyre_completions_submit_named(gyre_completions *self, const char *name, gyre_task_fn fn,
                                  void *arg) {
    if (self->closed) return refuse(self, arg, -EPIPE);
    self->unfinished++;
    int err = (gyre_task_id() ? submit_in_task : submit)(self, name, fn, arg);
    if (err) one_finished(self);
    return err;
}

int gyre_completions_poll(gyre_completions *service, gyre_future **done, void **arg) {
    gyre_link *first = list_shift(&service->done);
    if (!first) return service->closed && !service->unfinished ? -EPIPE : -EAGAIN;
    hand_out(container_of(first, struct entry, link), &(struct taking){done, arg});
    return 0;
}

int gyre_completions_take(gyre_completions *service, gyre_future **done, void **arg) {
    return refuse_if_cancelled()
               ?: done_or_park(gyre_completions_poll(service, done, arg), &service->takers,
                               &(struct taking){done, arg});
}

static void refuse_more(gyre_completions *self) {
    self->closed = true;
    list_for_each (link, &self->submitters) {
        gyre_scope_cancel(&container_of(link, struct submitter, link)->scope);
    }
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
    drop_untaken(service);
    one_finished(service);
}
