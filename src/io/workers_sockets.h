/* The listening sockets of a server that has no loop yet. */
#ifndef GYRE_IO_WORKERS_SOCKETS_H
#define GYRE_IO_WORKERS_SOCKETS_H

#include <gyre/address.h>

struct server_sockets {
    int *fds; /* -1 once closed or given away */
    size_t count;
    bool one_each;     /* worker N has socket N; otherwise every worker has them all */
    gyre_address made; /* where we bound, if we did */
};

/* Takes those that were passed in, or listens at `endpoint` for so many workers. */
int gyre__server_sockets_open(struct server_sockets *sockets, const char *endpoint, size_t workers);

/* Calls `fn`, if given, once for each address. */
void gyre__server_sockets_announce(const struct server_sockets *sockets,
                                   void (*fn)(void *arg, const gyre_address *address), void *arg);

/* In a new worker: closes those of the others, and leaves the Unix path to the supervisor. */
void gyre__server_sockets_narrow(struct server_sockets *sockets, size_t worker);

/* Also removes a Unix path that we made. Harmless twice. */
void gyre__server_sockets_close(struct server_sockets *sockets);

#endif
