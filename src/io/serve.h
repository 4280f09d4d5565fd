/* What the parts of gyre_serve share. */
#ifndef GYRE_IO_SERVE_H
#define GYRE_IO_SERVE_H

#include <gyre/scope.h>
#include <gyre/serve.h>

/* All that the server keeps of a connection. With no timer and no links it is small, and waking it
 * touches no other; a sweep over them all finds those that have idled too long. */
struct slot {
    struct server *server;
    union {
        gyre_stream *stream;
        struct slot *next_free;
    };
    uint64_t since_ms : 56; /* when it began to rest */
    bool resting : 1;       /* it waits for input, with no task */
    bool served : 1;        /* the handler has seen it */
    bool wrapped : 1;
    bool expired : 1;
};

struct server {
    gyre_connection_fn handler;
    void *arg;
    gyre_serve_options options; /* with the defaults filled in */
    gyre_listener *listener;    /* NULL once closed */
    gyre_scope scope;           /* of the connections; its deadline is the end of the grace */
    size_t connections;
    gyre_waitlist departures;
    bool stirred; /* a resting connection has had input */
    unsigned interrupts;

    struct slot_page *pages;
    struct slot *free_slots;
    size_t capacity;
    gyre_timer sweep_timer;
    int64_t next_sweep; /* no resting connection is due before this */
};

/* serve_slots.c */

/* Makes sure that the next take has a slot. Returns 0 or -ENOMEM. */
int gyre__slots_reserve(struct server *self);
struct slot *gyre__slot_take(struct server *self);
void gyre__slot_give_back(struct slot *slot);

/* Starts the time for which the connection may rest. */
void gyre__slot_rest(struct slot *slot);

/* Calls `end` for each connection that has rested for its limit, which depends on whether it has
 * been served. Returns when the next is due. */
int64_t gyre__slots_sweep(struct server *self, int64_t new_limit, int64_t served_limit,
                          void (*end)(struct slot *slot));
void gyre__slots_free(struct server *self);

/* serve_connection.c */
void gyre__serve_report(struct server *self, int error);

/* Needs a slot reserved. */
void gyre__connection_begin(struct server *self, gyre_stream *stream);

/* These end a resting connection: in good order, by a task; or at once. */
void gyre__connection_expire(struct slot *slot);
void gyre__connection_drop(struct slot *slot);

#endif
