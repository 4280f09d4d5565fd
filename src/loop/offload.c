/* The offload pool. A finished job comes back through the loop's mailbox. */
#include <gyre/memory.h>
#include <signal.h>

#include "loop/loop.h"

struct offload_pool {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    gyre_list jobs;
    size_t waiting, idle, thread_count;
    size_t asleep;
    bool waking; /* a thread has been signalled, and has yet to run */
    bool closing;
    pthread_t threads[];
};

void gyre__job_ended(void *arg) {
    gyre_job *job = arg;
    gyre__loop->owed--;
    gyre__loop->references--;
    CALLEE(job->done)(job->arg, job->result);
}

static void run_job(void *arg) {
    gyre_job *job = arg;
    job->result = job->work(job->arg);
    gyre__mailbox_send(job->loop, &job->call);
}

static void withdraw(struct offload_pool *pool, gyre_job *job) {
    list_remove(&pool->jobs, &job->link);
    pool->waiting--;
    job->waiting = false;
}

/* Threads are woken one at a time, each by the last, so that one can take a burst of short jobs.
 * Unlocks the pool. */
static void wake_one_if_wanted(struct offload_pool *pool) {
    bool wanted = pool->waiting && pool->asleep && !pool->waking;
    pool->waking |= wanted;
    pthread_mutex_unlock(&pool->lock);
    if (wanted) pthread_cond_signal(&pool->wanted);
}

static void *serve_jobs(void *arg) {
    struct offload_pool *pool = arg;
    pthread_setname_np(pthread_self(), "gyre-offload");
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (list_empty(&pool->jobs)) {
            pool->asleep++;
            pthread_cond_wait(&pool->wanted, &pool->lock);
            pool->asleep--;
            pool->waking = false;
            continue;
        }
        gyre_job *job = container_of(pool->jobs.first, gyre_job, link);
        withdraw(pool, job);
        pool->idle--;
        wake_one_if_wanted(pool);
        job->result = job->work(job->arg);
        /* Idle before the loop hears, or its next job would start a needless thread. */
        pthread_mutex_lock(&pool->lock);
        pool->idle++;
        pthread_mutex_unlock(&pool->lock);
        gyre__mailbox_send(job->loop, &job->call);
        pthread_mutex_lock(&pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static int add_thread(struct offload_pool *pool) {
    sigset_t all, earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    int err = -pthread_create(&pool->threads[pool->thread_count], NULL, serve_jobs, pool);
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    if (err) return err;
    pool->thread_count++;
    pool->idle++;
    return 0;
}

static int queue_on_pool(gyre_loop *loop, gyre_job *job) {
    struct offload_pool *pool = loop->pool;
    if (!pool) {
        pool = gyre_alloc_zeroed(sizeof *pool + loop->offload_threads * sizeof(pthread_t));
        if (!pool) return -ENOMEM;
        pthread_mutex_init(&pool->lock, NULL);
        pthread_cond_init(&pool->wanted, NULL);
        loop->pool = pool;
    }
    int err = 0;
    pthread_mutex_lock(&pool->lock);
    if (pool->waiting >= pool->idle && pool->thread_count < loop->offload_threads)
        err = add_thread(pool);
    if (pool->thread_count) {
        err = 0;
        job->waiting = true;
        pool->waiting++;
        list_append(&pool->jobs, &job->link);
    }
    wake_one_if_wanted(pool);
    return err;
}

int gyre_offload(gyre_job *job, gyre_work_fn work, gyre_done_fn done, void *arg) {
    gyre_loop *loop = this_loop();
    if (loop->closing) return -ECANCELED;
    if (unlikely(loop->fault) && gyre__fault_due(GYRE_FAULT_OPERATION)) return -EAGAIN;
    *job = (gyre_job){.call = {.fn = gyre__job_ended, .arg = job},
                      .loop = loop,
                      .work = work,
                      .done = done,
                      .arg = arg};
    int err = loop->system->offload ? loop->system->offload(run_job, job)
              : loop->simulated     ? gyre__stage_job(loop, job)
                                    : queue_on_pool(loop, job);
    if (err) return err;
    loop->owed++;
    loop->references++;
    return 0;
}

static void cancel_locked(gyre_loop *loop, gyre_job *job) {
    withdraw(loop->pool, job);
    job->result = -ECANCELED;
    queue_push(&loop->ready, &job->call);
}

void gyre_job_cancel(gyre_job *job) {
    gyre_loop *loop = this_loop();
    if (loop->simulated) gyre__unstage_job(loop, job);
    if (!loop->pool) return;
    pthread_mutex_lock(&loop->pool->lock);
    if (job->waiting) cancel_locked(loop, job);
    pthread_mutex_unlock(&loop->pool->lock);
}

size_t gyre__pool_size(const gyre_loop *loop) {
    return loop->pool ? loop->pool->thread_count : 0;
}

void gyre__offload_cancel_waiting(gyre_loop *loop) {
    list_for_each (link, &loop->staged.waiting) {
        gyre__unstage_job(loop, container_of(link, gyre_job, link));
    }
    if (!loop->pool) return;
    pthread_mutex_lock(&loop->pool->lock);
    list_for_each (link, &loop->pool->jobs) {
        cancel_locked(loop, container_of(link, gyre_job, link));
    }
    pthread_mutex_unlock(&loop->pool->lock);
}

void gyre__offload_close(gyre_loop *loop) {
    struct offload_pool *pool = loop->pool;
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_broadcast(&pool->wanted);
    for (size_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->wanted);
    pthread_mutex_destroy(&pool->lock);
    gyre_free(pool);
    loop->pool = NULL;
}
