/* A foreign library on the loop: a task counts to three in Redis, through hiredis's callbacks and
 * src/crawl/redis/adapter.c. Usage: counter PORT */
#include <gyre.h>
#include <stdio.h>
#include <stdlib.h>

#include "crawl/redis/adapter.h"

/* hiredis calls this exactly once, with no reply if the connection ends first. */
static void on_reply(redisAsyncContext *context, void *arg, void *wait) {
    const redisReply *reply = arg;
    gyre_wake(wait, !reply                               ? -ECONNRESET
                    : reply->type == REDIS_REPLY_INTEGER ? (int)reply->integer
                                                         : -EPROTO);
}

/* A command cannot be taken back, so a cancelled task still waits for its callback. */
static gyre_abort wait_on(void *unused) {
    return GYRE_WAKE_LATER;
}

static int increment(redisAsyncContext *context) {
    gyre_wait wait;
    gyre_wait_init(&wait);
    if (redisAsyncCommand(context, on_reply, &wait, "INCR counter") != REDIS_OK) return -ENOMEM;
    return gyre_park(&wait, wait_on, NULL);
}

static int count(void *port) {
    redisAsyncContext *context = redisAsyncConnect("127.0.0.1", (int)strtol(port, NULL, 10));
    if (!context) return -ENOMEM;
    int result = context->err ? -ECONNREFUSED : gyre__hiredis_attach(context);
    for (int i = 0; i < 3 && result >= 0; i++)
        if ((result = increment(context)) >= 0) printf("%d\n", result);
    if (result != -ECONNRESET) redisAsyncFree(context); /* else hiredis has */
    return result < 0 ? result : 0;
}

int main(int argc, char **argv) {
    int err = gyre_run(count, argc > 1 ? argv[1] : "6379");
    if (err) fprintf(stderr, "counter: %s\n", gyre_strerror(err));
    return err != 0;
}
