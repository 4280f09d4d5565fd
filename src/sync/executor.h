#ifndef GYRE_SYNC_EXECUTOR_H
#define GYRE_SYNC_EXECUTOR_H

#include <gyre/executor.h>

/* gyre_submit, with a refusal kept apart from the job's own error. */
int gyre__executor_submit(gyre_executor *executor, const char *name, gyre_task_fn fn, void *arg,
                          gyre_future **future);

/* Keeps its memory, so that a submit after its close is refused. Returns its `discard`. */
gyre_callback gyre__executor_hold(gyre_executor *executor);
void gyre__executor_release(gyre_executor *executor);

#endif
