/* Runs the script for one job, connecting and logging in as often as that takes. */
#ifndef GYRE_CRAWL_REDIS_CLIENT_H
#define GYRE_CRAWL_REDIS_CLIENT_H

#include <gyre/redis.h>

#include "crawl/redis/link.h"
#include "crawl/redis/wire.h"

enum {
    JOB_NAME_MAX = 64
};

struct client {
    gyre_redis_options options; /* with its defaults, and without its texts */
    gyre_url *url;
    gyre_buffer *user, *password, *digest, *reply;
    char key[JOB_NAME_MAX + 32];
    struct link link;
    bool has_answered;
    int64_t lost_at, pause; /* or 0 */
    int64_t back_at;        /* after the last loss, or 0 */
};

/* It must be closed whatever this returns. */
int gyre__client_init(struct client *client, const gyre_redis_options *options);
void gyre__client_close(struct client *client);

/* One try. The reply lasts until the next. Cancel point. */
int gyre__client_try(struct client *client, const char *verb, gyre_slice request, gyre_slice news,
                     struct reader *reply);

/* Takes the error of a try. Returns 0, after a pause, if another may go better. Cancel point. */
int gyre__client_bear(struct client *client, int error);

/* Those two in turns, for a verb that may be repeated. */
int gyre__client_run(struct client *client, const char *verb, gyre_slice request,
                     struct reader *reply);

void gyre__client_notice(struct client *client, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
