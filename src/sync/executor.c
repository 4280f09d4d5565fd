/* There are no idle workers: a job that ends spawns the next, which takes over its stack. So the
 * scope has children for exactly as long as there is work. */
#include "sync/executor.h"

#include <gyre/memory.h>

#include "base/list.h"
#include "base/waiting.h"

enum job_state {
    UNADMITTED,
    QUEUED,
    SPAWNED
};

struct job {
    gyre_link link;
    gyre_executor *executor;
    gyre_future *future;
    const char *name;
    gyre_task_fn fn;
    void *arg;
    enum job_state state;
    bool cancelled; /* between its spawn and its start */
};

struct gyre_executor {
    gyre_executor_options options;
    gyre_scope *scope;
    gyre_list queue, running;
    size_t queue_length, running_count;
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

static void discard_job(struct job *job, int error) {
    gyre_future_reject(job->future, error);
    refuse(job->executor->options.discard, job->arg, error);
    free_job(job);
}

static void enqueue(gyre_executor *self, struct job *job) {
    job->state = QUEUED;
    list_append(&self->queue, &job->link);
    self->queue_length++;
}

static void dequeue(gyre_executor *self, struct job *job) {
    list_remove(&self->queue, &job->link);
    self->queue_length--;
    const gyre_waiter *submitter = gyre_waitlist_wake(&self->submitters, 0);
    if (!submitter) return;
    enqueue(self, submitter->item);
    gyre_future_ref(((struct job *)submitter->item)->future); /* for the submitter to return */
}

static bool is_idle(const gyre_executor *self) {
    return !self->running_count && !self->queue_length;
}

static void free_if_unused(gyre_executor *self) {
    if (!self->holders && is_idle(self)) gyre_free(self);
}

gyre_callback gyre__executor_hold(gyre_executor *executor) {
    executor->holders++;
    return executor->options.discard;
}

void gyre__executor_release(gyre_executor *executor) {
    executor->holders--;
    free_if_unused(executor);
}

static int run_job(void *arg);

static void start_jobs(gyre_executor *self) {
    while (self->queue_length && self->running_count < self->options.workers) {
        struct job *job = container_of(self->queue.first, struct job, link);
        dequeue(self, job);
        job->state = SPAWNED;
        int err = gyre_spawn_named(self->scope, job->name, run_job, job);
        if (err) {
            discard_job(job, err);
            continue;
        }
        list_append(&self->running, &job->link);
        self->running_count++;
    }
    if (is_idle(self)) gyre_waitlist_wake_all(&self->joiners, 0);
}

static int run_job(void *arg) {
    struct job *job = arg;
    gyre_executor *self = job->executor;
    bool runs = !job->cancelled && !gyre_cancelled();
    if (runs) gyre_future_run(job->future, NULL, job->fn, job->arg);
    int err = !runs && gyre_cancelled() ? -ECANCELED : 0;
    list_remove(&self->running, &job->link);
    if (runs)
        free_job(job);
    else
        discard_job(job, -ECANCELED);
    self->running_count--;
    start_jobs(self);
    free_if_unused(self);
    return err;
}

/* Once its function runs, a cancel goes there instead. */
static void cancel_job(void *arg) {
    struct job *job = arg;
    job->cancelled = true;
    if (job->state != QUEUED) return;
    dequeue(job->executor, job);
    discard_job(job, -ECANCELED);
}

static int check_admission(const gyre_executor *self) {
    int err = refuse_if_cancelled();
    if (err || self->shut_down || gyre_scope_cancelled(self->scope)) return err ?: -ESHUTDOWN;
    return self->queue_length < self->options.queue || gyre_task_id() ? 0 : -EAGAIN;
}

/* Whoever wakes a submitter queues its job, as the executor may be gone before it runs again. */
int gyre__executor_submit(gyre_executor *self, const char *name, gyre_task_fn fn, void *arg,
                          gyre_future **future) {
    gyre_callback discard = self->options.discard;
    int err = check_admission(self);
    if (err) return refuse(discard, arg, err);
    struct job *job = gyre_alloc(sizeof *job);
    gyre_future *result = job ? gyre_future_new(cancel_job, job) : NULL;
    if (!result) {
        gyre_free(job);
        return refuse(discard, arg, -ENOMEM);
    }
    *job = (struct job){.executor = self, .future = result, .name = name, .fn = fn, .arg = arg};
    if (self->queue_length < self->options.queue) {
        gyre_future_ref(result);
        enqueue(self, job);
        start_jobs(self);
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
