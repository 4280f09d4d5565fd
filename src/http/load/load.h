/* A load is a task for each connection, and a schedule that gives them requests. */
#ifndef GYRE_HTTP_LOAD_LOAD_H
#define GYRE_HTTP_LOAD_LOAD_H

#include <gyre/park.h>
#include <gyre/scope.h>

#include "http/load/response.h"

struct gyre_load {
    struct load_request request;
    unsigned connections, pipeline;
    int64_t duration; /* 0 if the requests are counted instead */
    int64_t timeout;
    double rate;
    bool duplex; /* a connection needs a second task to write */

    uint64_t issued, total; /* requests given to connections, and those that will be */
    uint64_t unsettled;     /* given, and neither answered nor failed */
    gyre_list with_room;    /* the connections that could take a request when it is due */
    gyre_timer next_due, last_call;

    gyre_address address; /* that the first connection reached */
    unsigned spawned, tried;
    int64_t last_open;      /* when there last was a connection */
    gyre_waitlist starting; /* connections, until the clock starts */
    gyre_waitlist runner;   /* the task in gyre_load_run */
    gyre_load_report results;
};

struct load_pending {
    int64_t due, given;
};

/* It outlasts each stream, so that requests behind a last response can go again on the next. */
struct load_connection {
    gyre_load *load;
    gyre_stream *stream;
    struct load_response response;
    unsigned first, count; /* in the ring `pending` */
    unsigned unwritten;    /* the newest of them */
    bool listed;           /* in `with_room` */
    bool has_served;
    gyre_link link;
    gyre_waitlist writer;
    gyre_timer deadline; /* the oldest request's */
    gyre_scope scope;    /* of one dial, or one stream */
    gyre_socket *socket;
    int64_t dialled;
    struct load_pending pending[];
};

static inline struct load_pending *load_pending_at(struct load_connection *self, unsigned index) {
    index += self->first;
    return &self->pending[index < self->load->pipeline ? index : index - self->load->pipeline];
}

/* load.c */
void gyre__load_count_failures(gyre_load *load, gyre_load_failure kind, int error, uint64_t count);

/* connection.c: a task that keeps one connection at work until it is cancelled. */
int gyre__load_keep_connection(void *load);

/* schedule.c */
void gyre__load_schedule_start(gyre_load *load);

/* Gives out no more requests, and counts those that are overdue as unsent. */
void gyre__load_schedule_stop(gyre_load *load);

/* Fills the connection's pipeline, now or as requests come due, and sets its deadline. */
void gyre__load_offer(struct load_connection *connection, int64_t now);
void gyre__load_withdraw(struct load_connection *connection);

/* Takes the oldest request off the connection, and returns when it was due. */
int64_t gyre__load_settle(struct load_connection *connection);

static inline bool load_is_done(const gyre_load *load) {
    return !load->unsettled && load->issued == load->total;
}

#endif
