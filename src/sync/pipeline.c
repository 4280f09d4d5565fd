#include <gyre/memory.h>
#include <gyre/pipeline.h>
#include <gyre/sync.h>

#include "base/waiting.h"

/* The last one is the pipeline's output: it has `input` and `drop`, and no workers. */
struct stage {
    gyre_stage spec;
    gyre_channel *input;
    size_t workers_left;

    /* To keep order, items get numbers as they are taken, and go on by number. */
    gyre_waitlist *turns; /* one for each item in work; NULL if order needs no keeping */
    gyre_mutex intake;
    size_t taken, passed;
};

struct gyre_pipeline {
    gyre_future *running;
    size_t count;
    struct stage stages[];
};

static void drop(const struct stage *stage, void *item) {
    if (item) gyre_invoke(stage->spec.drop, item);
}

/* One worker receives at a time, or a later item's could run, and take its number, first. */
static int take(struct stage *self, void **item, size_t *number) {
    if (!self->turns) return gyre_channel_recv(self->input, (void *)item);
    int err = gyre_mutex_lock(&self->intake);
    if (err) return err;
    if (!(err = gyre_channel_recv(self->input, (void *)item))) *number = self->taken++;
    gyre_mutex_unlock(&self->intake);
    return err;
}

/* Takes `*item` if it delivers it. */
static int pass_on(struct stage *self, void **item, size_t number) {
    size_t workers = self->spec.workers;
    int err = 0;
    if (self->turns && number != self->passed)
        err = gyre_waitlist_park(&self->turns[number % workers], NULL);
    if (!err && *item && self[1].input && !(err = gyre_channel_send(self[1].input, (void *)item)))
        *item = NULL;
    if (!err && self->turns) gyre_waitlist_wake(&self->turns[++self->passed % workers], 0);
    return err;
}

static int work(void *arg) {
    struct stage *self = arg;
    void *item;
    size_t number = 0;
    int err;
    while (!(err = take(self, &item, &number))) {
        void *out = NULL;
        err = self->spec.fn(self->spec.arg, item, &out);
        if (err >= 0) err = pass_on(self, &out, number);
        drop(&self[1], out);
        if (err) return err;
    }
    if (err != -EPIPE) return err;
    if (--self->workers_left == 0 && self[1].input) gyre_channel_close(self[1].input);
    return 0;
}

static int run_stages(void *arg) {
    gyre_pipeline *self = arg;
    struct stage *end = &self->stages[self->count];
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    for (struct stage *stage = self->stages; stage < end; stage++)
        for (size_t i = 0; i < stage->spec.workers && !gyre_cancelled(); i++)
            gyre_spawn_named(&scope, stage->spec.name ?: "pipeline stage", work, stage);
    int err = gyre_scope_end(&scope);

    for (struct stage *stage = self->stages; stage < end; stage++) {
        gyre_channel_close(stage->input);
        for (void *item; gyre_channel_try_recv(stage->input, (void *)&item) == 0;)
            drop(stage, item);
    }
    if (end->input) gyre_channel_close(end->input);
    return err;
}

static void free_pipeline(gyre_pipeline *self) {
    for (size_t i = 0; i < self->count; i++) {
        gyre_channel_free(self->stages[i].input);
        gyre_free(self->stages[i].turns);
    }
    gyre_future_unref(self->running);
    gyre_free(self);
}

static int set_up(struct stage *stage, const gyre_stage *spec, bool ordered) {
    stage->spec = *spec;
    size_t workers = stage->workers_left = stage->spec.workers = spec->workers ?: 1;
    if (!spec->fn || workers > INT32_MAX) return -EINVAL;
    if (ordered && workers > 1 &&
        !(stage->turns = gyre_alloc_zeroed(workers * sizeof *stage->turns)))
        return -ENOMEM;
    return gyre_channel_new(&stage->input, sizeof(void *), spec->capacity ?: workers);
}

int gyre_pipeline_new(gyre_pipeline **pipeline, gyre_scope *scope, const gyre_stage *stages,
                      size_t count, const gyre_pipeline_options *options) {
    if (!count || count > INT32_MAX) return -EINVAL;
    gyre_pipeline_options settled = options ? *options : (gyre_pipeline_options){0};
    gyre_pipeline *self = gyre_alloc_zeroed(sizeof *self + (count + 1) * sizeof(struct stage));
    if (!self) return -ENOMEM;
    self->count = count;
    self->stages[count] = (struct stage){.spec.drop = settled.drop, .input = settled.output};
    int err = 0;
    for (size_t i = 0; !err && i < count; i++)
        err = set_up(&self->stages[i], &stages[i], settled.ordered);
    if (!err &&
        gyre_future_done(self->running = gyre_async_named(scope, "pipeline", run_stages, self)))
        err = gyre_future_error(self->running);
    if (err)
        free_pipeline(self);
    else
        *pipeline = self;
    return err;
}

int gyre_pipeline_send(gyre_pipeline *pipeline, void *item) {
    return item ? gyre_channel_send(pipeline->stages[0].input, (void *)&item) : -EINVAL;
}

void gyre_pipeline_close(gyre_pipeline *pipeline) {
    gyre_channel_close(pipeline->stages[0].input);
}

void gyre_pipeline_cancel(gyre_pipeline *pipeline) {
    gyre_pipeline_close(pipeline);
    gyre_future_cancel(pipeline->running);
}

int gyre_pipeline_end(gyre_pipeline *pipeline) {
    gyre_pipeline_close(pipeline);
    gyre_await(pipeline->running, NULL);
    gyre_future_cancel(pipeline->running);
    gyre_waitlist *unfinished = gyre_future_waitlist(pipeline->running);
    if (unfinished) park_regardless(unfinished, NULL);
    int err = gyre_future_error(pipeline->running);
    free_pipeline(pipeline);
    return err;
}
