/* There are no idle workers: one ends when it finds the queue empty. So the scope has children for
 * exactly as long as there is work. */
#include "sync/executor.h"

#include <gyre/memory.h>

#include "base/list.h"
#include "base/waiting.h"

enum {
    SPARE_JOBS_KEPT = 1024
};

struct job {
    gyre_link link;
    gyre_executor *executor;
    gyre_future *future;
    const char *name;
    gyre_task_fn fn;
    void *arg;
    bool queued;
};

struct gyre_executor {
    gyre_executor_options options;
    gyre_scope *scope;
    gyre_list queue, running;
    size_t queue_length, running_count;
    size_t workers; /* tasks, of which some may have yet to take a job */
    gyre_list spare_jobs;
    size_t spare_count;
    gyre_waitlist submitters; /* their item is their job */
    gyre_waitlist joiners;
    size_t holders; /* its owner and its completion services; work keeps it alive too */
    bool shut_down;
};

int gyre_executor_new(gyre_executor **executor, gyre_scope *scope,
                      const gyre_executor_options *options) {
    gyre_executor *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    if (options) self->options = *options;
    self->options.workers = self->options.workers ?: 1;
    self->options.queue = self->options.queue ?: 65536;
    self->scope = scope;
    self->holders = 1;
    *executor = self;
    return 0;
}

static int refuse(gyre_callback discard, void *arg, int error) {
    gyre_invoke(discard, arg);
    return error;
}

static void free_job(struct job *job) {
    gyre_future_unref(job->future);
    gyre_free(job);
}

static struct job *allocate_job(gyre_executor *self) {
    if (!self->spare_count) return gyre_alloc(sizeof(struct job));
    self->spare_count--;
    return container_of(list_shift(&self->spare_jobs), struct job, link);
}

static void recycle_job(gyre_executor *self, struct job *job) {
    if (self->spare_count == SPARE_JOBS_KEPT) {
        free_job(job);
        return;
    }
    gyre_future *future = job->future;
    list_prepend(&self->spare_jobs, &job->link);
    self->spare_count++;
    gyre_future_unref(future);
}

static void discard_job(struct job *job, int error) {
    gyre_future_reject(job->future, error);
    refuse(job->executor->options.discard, job->arg, error);
    free_job(job);
}

static bool has_room(const gyre_executor *self) {
    size_t untaken_places = self->options.workers - self->running_count;
    return self->queue_length < untaken_places ||
           self->queue_length - untaken_places < self->options.queue;
}

static bool is_idle(const gyre_executor *self) {
    return !self->running_count && !self->queue_length;
}

static void enqueue(gyre_executor *self, struct job *job) {
    job->queued = true;
    list_append(&self->queue, &job->link);
    self->queue_length++;
    gyre_future_ref(job->future); /* for the submitter to return */
}

static void dequeue(gyre_executor *self, struct job *job) {
    job->queued = false;
    list_remove(&self->queue, &job->link);
    self->queue_length--;
}

/* A job has left. */
static void fill_its_place(gyre_executor *self) {
    const gyre_waiter *submitter = gyre_waitlist_wake(&self->submitters, 0);
    if (submitter)
        enqueue(self, submitter->item);
    else if (is_idle(self))
        gyre_waitlist_wake_all(&self->joiners, 0);
}

static void withdraw(gyre_executor *self, struct job *job, int error) {
    dequeue(self, job);
    fill_its_place(self);
    discard_job(job, error);
}

static void free_if_unused(gyre_executor *self) {
    if (self->holders || self->workers) return;
    while (self->spare_count)
        gyre_free(allocate_job(self));
    gyre_free(self);
}

gyre_callback gyre__executor_hold(gyre_executor *executor) {
    executor->holders++;
    return executor->options.discard;
}

void gyre__executor_release(gyre_executor *executor) {
    executor->holders--;
    free_if_unused(executor);
}

static void run_job(gyre_executor *self, struct job *job) {
    dequeue(self, job);
    list_append(&self->running, &job->link);
    self->running_count++;
    gyre_future_run(job->future, job->name, job->fn, job->arg);
    list_remove(&self->running, &job->link);
    self->running_count--;
    fill_its_place(self);
    recycle_job(self, job);
}

static int take_jobs(void *arg) {
    gyre_executor *self = arg;
    int err = 0;
    for (; self->queue_length; gyre_yield_if_due()) {
        struct job *job = container_of(self->queue.first, struct job, link);
        if (gyre_cancelled())
            withdraw(self, job, err = -ECANCELED);
        else
            run_job(self, job);
    }
    self->workers--;
    free_if_unused(self);
    return err;
}

/* For a job that has just been queued. */
static void find_worker(gyre_executor *self, struct job *job) {
    if (self->workers >= min_size(self->options.workers, self->running_count + self->queue_length))
        return;
    self->workers++;
    int err = gyre_spawn_named(self->scope, job->name, take_jobs, self);
    if (!err) return;
    self->workers--;
    withdraw(self, job, err);
}

/* Once its function runs, a cancel goes there instead. */
static void cancel_job(void *arg) {
    struct job *job = arg;
    if (job->queued) withdraw(job->executor, job, -ECANCELED);
}

static int check_admission(const gyre_executor *self) {
    int err = refuse_if_cancelled();
    if (err || self->shut_down || gyre_scope_cancelled(self->scope)) return err ?: -ESHUTDOWN;
    return has_room(self) || gyre_task_id() ? 0 : -EAGAIN;
}

/* Whoever wakes a submitter queues its job, as the executor may be gone before it runs again. */
int gyre__executor_submit(gyre_executor *self, const char *name, gyre_task_fn fn, void *arg,
                          gyre_future **future) {
    gyre_callback discard = self->options.discard;
    int err = check_admission(self);
    if (err) return refuse(discard, arg, err);
    struct job *job = allocate_job(self);
    gyre_future *result = job ? gyre_future_new(cancel_job, job) : NULL;
    if (!result) {
        gyre_free(job);
        return refuse(discard, arg, -ENOMEM);
    }
    *job = (struct job){.executor = self, .future = result, .name = name, .fn = fn, .arg = arg};
    if (has_room(self)) {
        enqueue(self, job);
        find_worker(self, job);
    } else if ((err = gyre_waitlist_park(&self->submitters, job))) {
        free_job(job);
        return refuse(discard, arg, err);
    }
    *future = result;
    return 0;
}

gyre_future *gyre_submit_named(gyre_executor *executor, const char *name, gyre_task_fn fn,
                               void *arg) {
    gyre_future *future = NULL;
    int err = gyre__executor_submit(executor, name, fn, arg, &future);
    if (gyre_task_id()) gyre_yield_if_due();
    return err ? gyre_future_rejected(err) : future;
}

int gyre_execute_named(gyre_executor *executor, const char *name, gyre_task_fn fn, void *arg) {
    gyre_future *future = NULL;
    int err = gyre__executor_submit(executor, name, fn, arg, &future);
    gyre_future_unref(future);
    if (gyre_task_id()) gyre_yield_if_due();
    return err;
}

int gyre_executor_join(gyre_executor *executor) {
    return refuse_if_cancelled()
               ?: done_or_park(is_idle(executor) ? 0 : -EAGAIN, &executor->joiners, NULL);
}

static void shut_down(gyre_executor *self) {
    self->shut_down = true;
    gyre_waitlist_wake_all(&self->submitters, -ESHUTDOWN);
}

void gyre_executor_cancel(gyre_executor *executor) {
    shut_down(executor);
    while (executor->queue_length)
        cancel_job(container_of(executor->queue.first, struct job, link));
    list_for_each (link, &executor->running) {
        gyre_future_cancel(container_of(link, struct job, link)->future);
    }
}

int gyre_executor_end(gyre_executor *executor) {
    if (!executor) return 0;
    shut_down(executor);
    int err = 0;
    if (gyre_task_id() && !is_idle(executor) &&
        (err = gyre_waitlist_park(&executor->joiners, NULL))) {
        gyre_executor_cancel(executor);
        if (!is_idle(executor)) park_regardless(&executor->joiners, NULL);
    }
    gyre__executor_release(executor);
    return err;
}
