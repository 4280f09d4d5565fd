#include "crawl/files/batcher.h"

#include "base/list.h"
#include "base/waiting.h"

static void start_batch(void *arg);

static int run_batch(void *arg) {
    struct batcher *self = arg;
    self->run(self, &self->batch);
    return 0;
}

static void end_batch(void *arg, int result) {
    struct batcher *self = arg;
    if (result) run_batch(self); /* it never started: better a stalled loop than lost work */
    for (gyre_link *link; (link = list_shift(&self->batch));)
        gyre_wake(&container_of(link, struct batched, link)->wait, 0);
    if ((self->busy = !list_empty(&self->queue)))
        gyre_schedule_before_poll(&self->call, start_batch, self);
}

static void start_batch(void *arg) {
    struct batcher *self = arg;
    self->batch = self->queue;
    self->queue = (gyre_list){0};
    int err = gyre_offload(&self->job, run_batch, end_batch, self);
    if (err) end_batch(self, err);
}

void gyre__batcher_call(struct batcher *self, struct batched *request) {
    gyre_wait_init(&request->wait);
    list_append(&self->queue, &request->link);
    if (!self->busy) gyre_schedule_before_poll(&self->call, start_batch, self);
    self->busy = true;
    gyre_park(&request->wait, keep_waiting, NULL);
}
