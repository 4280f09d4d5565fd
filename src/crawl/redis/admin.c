/* Looking at a job, and removing it. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <stdio.h>

#include "crawl/redis/client.h"

static void read_worker(struct reader *reply, gyre_redis_worker *worker) {
    worker->name = take_text(reply);
    worker->leased = take_number(reply, 6);
    worker->fetched = take_number(reply, 6);
    worker->silent_for = take_time(reply);
    worker->expired = take_number(reply, 1);
}

static int show(struct reader *reply, void (*fn)(void *, const gyre_redis_status *), void *arg) {
    gyre_redis_status status;
    status.is_list = take_number(reply, 1);
    status.filled = take_number(reply, 1);
    status.done = take_number(reply, 1);
    status.queued = take_number(reply, 6);
    status.leased = take_number(reply, 6);
    status.fetched = take_number(reply, 6);
    status.failed = take_number(reply, 6);
    status.skipped = take_number(reply, 6);
    status.bytes = take_number(reply, 8);
    status.worker_count = take_number(reply, 3);
    if (status.worker_count > reply->rest.size) return -GYRE_EREDIS_PROTOCOL;
    gyre_redis_worker *workers = gyre_alloc((status.worker_count + 1) * sizeof *workers);
    if (!workers) return -ENOMEM;
    for (size_t i = 0; i < status.worker_count; i++)
        read_worker(reply, &workers[i]);
    status.workers = workers;
    if (!reply->broken) fn(arg, &status);
    gyre_free(workers);
    return reply->broken ? -GYRE_EREDIS_PROTOCOL : 0;
}

int gyre_redis_job_inspect(const gyre_redis_options *options,
                           void (*fn)(void *arg, const gyre_redis_status *status), void *arg) {
    struct client client;
    struct reader reply;
    int err = gyre__client_init(&client, options);
    if (!err)
        err = gyre__client_run(&client, "inspect", SLICE(""), &reply) ?: show(&reply, fn, arg);
    gyre__client_close(&client);
    return err;
}

int gyre_redis_job_remove(const gyre_redis_options *options) {
    struct client client;
    char cursor[24] = "0";
    int err = gyre__client_init(&client, options);
    while (!err) {
        struct reader reply;
        err = gyre__client_run(&client, "remove", slice_of(cursor), &reply);
        if (err || slice_equal(reply.rest, SLICE("0"))) break;
        snprintf(cursor, sizeof cursor, "%.*s", (int)reply.rest.size, reply.rest.data);
    }
    gyre__client_close(&client);
    return err;
}
