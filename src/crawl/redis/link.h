/* One connection to the server, for one task. Only this knows hiredis. */
#ifndef GYRE_CRAWL_REDIS_LINK_H
#define GYRE_CRAWL_REDIS_LINK_H

#include <gyre/address.h>
#include <gyre/buffer.h>

enum {
    LINK_WORDS_MAX = 8
};

/* Zeroed, it is closed. */
struct link {
    struct redisAsyncContext *context;
    int error; /* why the connection ended */
};

extern const bool gyre__link_exists;

/* Starts to connect. The first command tells how that went. */
int gyre__link_open(struct link *link, const gyre_address *address);

/* Sends a command, and gives the text of its reply in place of `*reply`. Cancel point.
 * Returns 0; -GYRE_EREDIS_REFUSED if that text is an error; or another error, and is closed. */
int gyre__link_call(struct link *link, const gyre_slice *words, size_t count, gyre_buffer **reply);

void gyre__link_close(struct link *link);

#endif
