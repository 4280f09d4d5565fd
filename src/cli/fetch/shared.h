/* The options that name a job on Redis. */
#ifndef GYRE_CLI_FETCH_SHARED_H
#define GYRE_CLI_FETCH_SHARED_H

#include <gyre/redis.h>

#include "cli/options.h"

/* For a command's table. */
struct option_spec frontier_option(gyre_redis_options *target);
struct option_spec job_option(gyre_redis_options *target);

/* Adds the password of the environment, and has notices go to standard error. */
gyre_redis_options job_options_of(const gyre_redis_options *given);

/* Says that it cannot, and returns EXIT_USAGE. The URL is never shown. */
int cannot_use_job(const char *action, const gyre_redis_options *options, int error);

struct run;

/* Gives the run a shared frontier. A list has no `plan`. Returns 0 or an exit status. */
int join_job(struct run *run, const gyre_frontier_plan *plan);

#endif
