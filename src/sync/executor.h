#ifndef GYRE_SYNC_EXECUTOR_H
#define GYRE_SYNC_EXECUTOR_H

#include <gyre/executor.h>

/* gyre_submit, with a refusal kept apart from the job's own error. */
int gyre__executor_submit(gyre_executor *executor, const char *name, gyre_task_fn fn, void *arg,
                          gyre_future **future);

gyre_callback gyre__executor_discard(const gyre_executor *executor);

#endif
