/* A request's body as a stream. It is copied off the wire, so that the watch may read ahead while
 * the handler holds what it was shown. */
#include "http/server/server.h"

/* What each byte earns in patience: a KiB buys a second. */
#define TIME_PER_BYTE (GYRE_SEC(1) / 1024)

static struct server_exchange *owner_of(gyre_stream *stream) {
    return container_of(stream, struct server_exchange, request_body.base);
}

/* Passes over framing, and takes the body's next piece off `*bytes`. Returns 0 or the fault. */
static int take_piece(struct request_body *body, uint64_t max, gyre_slice *bytes,
                      gyre_slice *piece) {
    if (!body->framing.available) {
        ssize_t used = gyre_http1_body_advance(&body->framing, *bytes);
        if (used < 0) return -GYRE_EHTTP_CHUNK;
        *bytes = slice_skip(*bytes, (size_t)used);
    }
    if (body->framing.available > max - body->size) return -GYRE_ETOO_LARGE;
    *piece = (gyre_slice){bytes->data, min_size(bytes->size, body->framing.available)};
    *bytes = slice_skip(*bytes, piece->size);
    body->framing.available -= piece->size;
    body->size += piece->size;
    return 0;
}

static void earn_patience(struct request_body *body, size_t size, int64_t limit) {
    int64_t earned = (int64_t)size * TIME_PER_BYTE;
    body->patience = limit - body->patience < earned ? limit : body->patience + earned;
}

static int take_arrived(struct server_exchange *self, gyre_slice arrived) {
    struct request_body *body = &self->request_body;
    const gyre_http_server_options *options = &self->session->server->options;
    gyre_slice rest = arrived, piece;
    int err = 0;
    while (!err && rest.size && !request_body_ended(body)) {
        if ((err = take_piece(body, options->max_body, &rest, &piece))) break;
        err = gyre_buffer_append(&body->held, piece.data, piece.size);
        earn_patience(body, piece.size, options->body_limit);
    }
    gyre_consume(self->session->wire, arrived.size - rest.size);
    return err;
}

static int await_more(struct server_exchange *self) {
    struct request_body *body = &self->request_body;
    int64_t started = gyre_now();
    int err = gyre__session_await(self->session, 0, gyre_after(body->patience));
    int64_t waited = gyre_now() - started;
    body->patience = waited < body->patience ? body->patience - waited : 0;
    return err;
}

int gyre__request_body_invite(struct server_exchange *self) {
    if (!self->request_body.continue_owed || self->response.state != NOT_BEGUN) return 0;
    self->request_body.continue_owed = false;
    return gyre__output_add(self->session, SLICE("HTTP/1.1 100 Continue\r\n\r\n"));
}

static int read_more(struct server_exchange *self) {
    struct session *session = self->session;
    struct request_body *body = &self->request_body;
    gyre__watch_renew(session); /* which leaves the wire to us until the turn ends */
    int err = gyre__request_body_invite(self);
    if (!err && !session_input(session).size) {
        session->reading = true;
        err = await_more(self);
        session->reading = false;
        gyre__watch_renew(session);
    }
    if (!err) err = take_arrived(self, session_input(session));
    if (err != -ECANCELED) body->error = err;
    return err;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct request_body *body = &owner_of(stream)->request_body;
    for (int err = body->error;; err = read_more(owner_of(stream))) {
        gyre_slice held = gyre_buffer_bytes(body->held);
        if (held.size >= min || (!err && request_body_ended(body))) {
            *data = held.data;
            return (ssize_t)held.size;
        }
        if (err) return err;
    }
}

static void consume(gyre_stream *stream, size_t size) {
    gyre_buffer_consume(&owner_of(stream)->request_body.held, size);
}

/* It lives in the exchange, which sees to what is left. */
static int close_body(gyre_stream *stream) {
    return 0;
}

static void destroy(gyre_stream *stream) {
}

/* So that a fault gets its status even from a handler that would not have read that far. */
static int check_arrived(struct server_exchange *self) {
    struct request_body trial = self->request_body;
    gyre_slice rest = session_input(self->session), piece;
    int err;
    do
        err = take_piece(&trial, self->session->server->options.max_body, &rest, &piece);
    while (!err && rest.size && !request_body_ended(&trial));
    return err;
}

int gyre__request_body_open(struct server_exchange *self, const gyre_http1_head *head) {
    static const gyre_stream_ops ops = {
        .fill = fill, .consume = consume, .close = close_body, .destroy = destroy};
    struct request_body *body = &self->request_body;
    body->base = (gyre_stream){.ops = &ops};
    gyre_http1_body_init(&body->framing, head);
    body->size = 0;
    body->patience = self->session->server->options.body_limit;
    body->error = 0;
    body->continue_owed = head->expects_continue && !request_body_ended(body);
    self->visible.body = &body->base;
    return request_body_ended(body) ? 0 : check_arrived(self);
}

int gyre__request_body_drain(struct server_exchange *self) {
    struct request_body *body = &self->request_body;
    int err = body->error;
    while (!err && !request_body_ended(body)) {
        gyre_buffer_consume(&body->held, SIZE_MAX);
        err = read_more(self);
    }
    return err;
}
