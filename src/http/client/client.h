/* The client's parts. A request borrows an exchange from a connection, which the pool owns. */
#ifndef GYRE_HTTP_CLIENT_CLIENT_H
#define GYRE_HTTP_CLIENT_CLIENT_H

#include <gyre/http_client.h>
#include <gyre/park.h>
#include <gyre/timer.h>

struct connection;

/* What a version of HTTP provides. */
struct protocol {
    /* Uses one borrowed exchange. On success the response gives it back in time; on failure it is
     * still the caller's. -GYRE_EHTTP_NO_RESPONSE says that the server has sent nothing. */
    int (*exchange)(struct connection *connection, const gyre_http_request *request,
                    gyre_http_response **response);
};

struct connection {
    const struct protocol *protocol;
    gyre_stream *stream;
    struct origin *origin;
    gyre_http_client *client;
    size_t exchanges, capacity; /* borrowed now, and at most */
    bool reused;
    bool spent; /* it lends no more, and closes after its last exchange */
    gyre_link with_room, idle;
    unsigned idle_since; /* a count of sweeps */
};

struct gyre_http_client {
    gyre_http_client_options options;
    gyre_slice user_agent;
    struct origin *origins;
    gyre_list idle; /* the longest idle first */
    size_t idle_count;
    gyre_timer idle_timer;
    unsigned sweeps;
    bool closed; /* freed once its last connection is */
    char text[];
};

extern const struct protocol gyre__http1;

/* pool.c */

/* Borrows an exchange, dialling or waiting for one. Cancel point. */
int gyre__pool_borrow(gyre_http_client *client, const gyre_url *url,
                      struct connection **connection);

/* Trades a failed exchange for one on a new connection, without queueing again. Cancel point. */
int gyre__pool_redial(struct connection **connection, const gyre_url *url);

void gyre__pool_give_back(struct connection *connection, bool reusable);

/* http1_body_stream.c: `head` lies in `head_bytes`, at the front of the connection's input. */
int gyre__http1_response_new(struct connection *connection, const gyre_http1_head *head,
                             gyre_slice head_bytes, gyre_http_response **response);

#endif
