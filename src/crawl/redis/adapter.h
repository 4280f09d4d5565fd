/* Runs hiredis's async API on the loop. It uses only Gyre's public calls. */
#ifndef GYRE_CRAWL_REDIS_ADAPTER_H
#define GYRE_CRAWL_REDIS_ADAPTER_H

#include <hiredis/async.h>

/* Call it before the first command. Freeing the context undoes it.
 * Returns 0, or an error of gyre_watcher_start. */
int gyre__hiredis_attach(redisAsyncContext *context);

#endif
