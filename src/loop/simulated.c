/* What a simulated loop does in place of threads and of sleeping. */
#include <poll.h>

#include "loop/loop.h"
#include "selector/sim/sim.h"

enum {
    LOOK_AROUND_MS = 50
};

/* With nothing left to happen inside, only a signal or another thread could still wake it. */
int gyre__poll_simulated(gyre_loop *loop, int64_t timeout) {
    if (atomic_load(&loop->mailbox.rung)) {
        gyre__mailbox_collect(loop);
        timeout = 0;
    }
    int err = loop->selector->ops->wait(loop->selector, timeout);
    if (err != -EDEADLK || !gyre__may_hear_from_outside(loop)) return err;
    if (poll(&(struct pollfd){.fd = loop->mailbox.bell, .events = POLLIN}, 1, LOOK_AROUND_MS) > 0)
        atomic_store(&loop->mailbox.rung, true);
    return 0;
}

/* A job waits its turn, has started, does its work all at once, and is heard of; and the seed says
 * how long each takes. So jobs start in order, end in any, and can be too late to cancel. */
static void start_jobs_later(gyre_loop *loop);

static void do_work(void *arg) {
    gyre_job *job = arg;
    job->result = job->work(job->arg);
    gyre__sim_note("job", -1, job->result < 0 ? job->result : 0);
    job->loop->staged.running--;
    job->call.fn = gyre__job_ended;
    gyre__sim_call_later(&job->call);
    start_jobs_later(job->loop);
}

static void start_jobs(void *arg) {
    gyre_loop *loop = arg;
    struct staged_jobs *self = &loop->staged;
    self->starting = false;
    for (; self->running < loop->offload_threads && !list_empty(&self->waiting); self->running++) {
        gyre_job *job = container_of(list_shift(&self->waiting), gyre_job, link);
        job->waiting = false;
        job->call.fn = do_work;
        gyre__sim_call_later(&job->call);
    }
}

static void start_jobs_later(gyre_loop *loop) {
    struct staged_jobs *self = &loop->staged;
    if (self->starting || list_empty(&self->waiting)) return;
    self->starting = true;
    self->call = (gyre_call){.fn = start_jobs, .arg = loop};
    gyre__sim_call_later(&self->call);
}

int gyre__stage_job(gyre_loop *loop, gyre_job *job) {
    job->waiting = true;
    list_append(&loop->staged.waiting, &job->link);
    start_jobs_later(loop);
    return 0;
}

void gyre__unstage_job(gyre_loop *loop, gyre_job *job) {
    if (!job->waiting) return;
    list_remove(&loop->staged.waiting, &job->link);
    job->waiting = false;
    job->result = -ECANCELED;
    queue_push(&loop->ready, &job->call);
}
