/* Looking after the connection of a handler that has parked: what it has answered is sent, and it
 * is cancelled if the client goes. Most handlers never park, so this starts only at the end of a
 * turn, for those that are still running. */
#include "http/server/server.h"

enum {
    READ_AHEAD_LIMIT = 64 * 1024
};

static void check_loss(void *arg);

static void check_later(struct session *session) {
    session->wrote = false;
    gyre_timer_start(&session->loss_timer, gyre_after(session->server->options.half_close_limit),
                     check_loss, session);
}

/* The end of input may be only half a close. Writing to a client that is gone brings a reset. */
static void check_loss(void *arg) {
    struct session *session = arg;
    bool silent = session->input_ended && !session->writing && !session->wrote;
    if (gyre__session_is_reset(session))
        gyre__session_lose(session, -ECONNRESET);
    else if (silent)
        gyre__session_dismiss(session);
    else
        check_later(session);
}

static void input_came(void *arg);

/* The end is behind the input, so that has to be taken in. Past the limit only a reset shows. */
static void read_ahead(struct session *session) {
    session->input_seen = session_input(session).size;
    bool listening = !session->input_ended && session->input_seen < READ_AHEAD_LIMIT &&
                     !gyre_when_readable(session->wire, input_came, session, GYRE_MORE_INPUT);
    if (!listening && !gyre_timer_running(&session->loss_timer)) check_later(session);
}

static void input_came(void *arg) {
    struct session *session = arg;
    session->input_ended = session_input(session).size == session->input_seen;
    if (session->input_ended && gyre__session_is_reset(session))
        gyre__session_lose(session, -ECONNRESET);
    else
        read_ahead(session);
}

static int send_output(void *session) {
    gyre__output_send(session, SLICE(""));
    return 0;
}

static void turn_ended(void *arg) {
    struct http_server *server = arg;
    server->watch_scheduled = false;
    for (gyre_link *link; (link = list_shift(&server->unwatched));) {
        struct session *session = container_of(link, struct session, link);
        session->watch = WATCHED;
        if (gyre_scope_cancelled(&session->scope)) continue;
        if (session->output && gyre_spawn(&session->scope, send_output, session))
            gyre__session_lose(session, -ENOMEM);
        else if (!session->reading)
            read_ahead(session);
    }
}

void gyre__watch_begin(struct session *session) {
    struct http_server *server = session->server;
    session->watch = WATCH_DUE;
    list_append(&server->unwatched, &session->link);
    if (server->watch_scheduled) return;
    server->watch_scheduled = true;
    gyre_schedule_before_poll(&server->watch_call, turn_ended, server);
}

void gyre__watch_renew(struct session *session) {
    if (session->watch != WATCHED) return;
    if (!session->reading) gyre_when_readable(session->wire, NULL, NULL, 0);
    gyre__watch_begin(session);
}

void gyre__watch_end(struct session *session) {
    if (likely(session->watch == WATCH_DUE))
        list_remove(&session->server->unwatched, &session->link);
    else if (session->watch == WATCHED)
        gyre_when_readable(session->wire, NULL, NULL, 0);
    if (unlikely(gyre_timer_running(&session->loss_timer))) gyre_timer_stop(&session->loss_timer);
    session->watch = NOT_WATCHED;
}
