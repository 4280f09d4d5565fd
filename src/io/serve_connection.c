/* One served connection, from its handshake to its close. */
#include <gyre/error.h>

#include "io/serve.h"
#include "io/stream_users.h"

/* How long a client may go on sending once we have said all; and stall the last flush, where its
 * stream has no limit. */
#define LINGER_LIMIT GYRE_SEC(2)
#define LAST_FLUSH_LIMIT GYRE_SEC(30)

void gyre__serve_report(struct server *self, int error) {
    if (self->options.on_error) self->options.on_error(self->options.on_error_arg, error);
}

static void reset(gyre_stream *stream) {
    gyre_socket *socket = gyre_stream_socket(stream);
    if (socket)
        gyre_socket_set_option(socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                               sizeof(struct linger));
    gyre_close_now(stream);
}

static void limit_last_flush(gyre_stream *stream) {
    if (!stream->inactivity_limit) gyre_stream_set_inactivity_limit(stream, LAST_FLUSH_LIMIT);
}

/* Closing with input unread would reset the client, which might then lose our last words. */
static void part(gyre_stream *stream) {
    limit_last_flush(stream);
    if (gyre_shutdown(stream) == 0) {
        gyre_scope lingering;
        gyre_scope_begin(&lingering, gyre_after(LINGER_LIMIT));
        const char *unread;
        for (ssize_t count; (count = gyre_peek(stream, 1, &unread)) > 0;)
            gyre_consume(stream, (size_t)count);
        gyre_scope_end(&lingering);
    }
    gyre_close_now(stream);
}

void gyre__connection_drop(struct slot *slot) {
    slot->resting = false;
    gyre_close_now(slot->stream);
    gyre__slot_give_back(slot);
}

static int run_connection(void *arg);

/* A spawn that fails is reported by the scope. */
static void start_task(struct slot *slot) {
    slot->resting = false;
    if (gyre_spawn_named(&slot->server->scope, "connection", run_connection, slot))
        gyre__connection_drop(slot);
}

static void input_came(void *arg) {
    struct slot *slot = arg;
    slot->server->stirred = true;
    start_task(slot);
}

static int rest(struct slot *slot) {
    int err = gyre_cancelled() ? -ECANCELED : gyre_when_readable(slot->stream, input_came, slot, 0);
    if (err)
        gyre__connection_drop(slot);
    else
        gyre__slot_rest(slot);
    return err;
}

void gyre__connection_expire(struct slot *slot) {
    gyre_when_readable(slot->stream, NULL, NULL, 0);
    slot->expired = true;
    start_task(slot);
}

static int shake_hands(struct slot *slot) {
    const gyre_serve_options *options = &slot->server->options;
    gyre_scope limit;
    gyre_scope_begin(&limit, gyre_after(options->handshake_limit));
    int err = options->wrap(&slot->stream, slot->stream, options->wrap_arg);
    bool too_slow = gyre_scope_end(&limit) == -ETIMEDOUT;
    slot->wrapped = true;
    return err && too_slow ? -ETIMEDOUT : err;
}

static int call_handler(struct slot *slot) {
    gyre_stream *stream = slot->stream;
    slot->served = true;
    stream->users |= LENDER;
    int result = slot->server->handler(stream, slot->server->arg);
    bool closed_by_handler = stream->closed;
    leave(stream, LENDER);
    if (!closed_by_handler) {
        if (result == GYRE_SERVE_AGAIN) return rest(slot);
        if (result == GYRE_SERVE_RESET)
            reset(stream);
        else
            part(stream);
    }
    gyre__slot_give_back(slot);
    return result;
}

static int run_connection(void *arg) {
    struct slot *slot = arg;
    const gyre_serve_options *options = &slot->server->options;
    if (unlikely(slot->expired)) {
        const char *unread; /* input may have come in the same turn as the limit */
        if (gyre_peek(slot->stream, 0, &unread) <= 0) {
            limit_last_flush(slot->stream);
            gyre_close(slot->stream);
            gyre__slot_give_back(slot);
            return 0;
        }
        slot->expired = false;
    }
    if (unlikely(!slot->wrapped)) {
        int err = shake_hands(slot);
        if (err) {
            gyre__slot_give_back(slot);
            return err;
        }
        if (options->first_byte_limit) return rest(slot);
    }
    return call_handler(slot);
}

void gyre__connection_begin(struct server *self, gyre_stream *stream) {
    struct slot *slot = gyre__slot_take(self);
    slot->stream = stream;
    slot->wrapped = !self->options.wrap;
    gyre_stream_set_inactivity_limit(stream, self->options.inactivity_limit);
    if (!self->options.first_byte_limit) {
        start_task(slot);
    } else if (gyre_when_readable(stream, input_came, slot, 0) == 0) {
        gyre__slot_rest(slot);
    } else {
        gyre__serve_report(self, -ENOMEM);
        gyre__connection_drop(slot);
    }
}
