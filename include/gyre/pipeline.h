/* A pipeline passes items, which are pointers other than NULL, through stages of workers with
 * bounded channels between them. Every item that it accepts is either given to a stage's function
 * or dropped. */
#ifndef GYRE_PIPELINE_H
#define GYRE_PIPELINE_H

#include <gyre/channel.h>

GYRE_BEGIN_DECLS

typedef struct gyre_pipeline gyre_pipeline;

/* Owns `item`, whatever it returns, and may park. It sets `*out` to the next stage's item, or
 * leaves it NULL to pass nothing on. An error stops the whole pipeline, and drops `*out` if set. */
typedef int (*gyre_stage_fn)(void *arg, void *item, void **out);

/* Zero means the default. */
typedef struct gyre_stage {
    gyre_stage_fn fn;
    void *arg;
    size_t workers;     /* 1 */
    size_t capacity;    /* items waiting for this stage: as many as it has workers */
    gyre_callback drop; /* gets the items that were on their way to this stage when it stopped */
    const char *name;   /* of its tasks */
} gyre_stage;

typedef struct gyre_pipeline_options {
    bool ordered; /* every stage passes items on in the order that they came */
    /* A channel of pointers, which gets the last stage's items, and is closed after the last. It
     * must outlive the pipeline, and be drained while the join waits. Closing it stops the pipeline
     * with -EPIPE. */
    gyre_channel *output;
    gyre_callback drop; /* gets the last stage's items that do not reach `output` */
} gyre_pipeline_options;

/* Starts the workers inside `scope`. `options` may be NULL. Returns 0, -EINVAL or -ENOMEM. */
int gyre_pipeline_new(gyre_pipeline **pipeline, gyre_scope *scope, const gyre_stage *stages,
                      size_t count, const gyre_pipeline_options *options);

/* Feeds the first stage, parking while it is behind. Cancel point. After an error the item is still
 * the caller's. -EPIPE says that the pipeline is closed or has stopped; joining tells why. */
int gyre_pipeline_send(gyre_pipeline *pipeline, void *item);

/* No more will be sent. Each stage ends once it has dealt with what it was given. */
void gyre_pipeline_close(gyre_pipeline *pipeline);

/* Stops every stage. */
void gyre_pipeline_cancel(gyre_pipeline *pipeline);

/* Closes the input, parks until every stage has ended, and frees the pipeline. If the task is
 * cancelled it cancels the stages and still waits. Call it before the scope ends.
 * Returns 0, a stage's first error, or -ECANCELED. */
int gyre_pipeline_end(gyre_pipeline *pipeline);

GYRE_END_DECLS

#endif
