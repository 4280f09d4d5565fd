/* Answering the requests that a connection has sent, in order. */
#include "http/server/server.h"

int gyre__session_await(struct session *session, size_t held, int64_t deadline) {
    /* A write that is under way is not waited for: the client may send all before it reads. */
    int err = session->output ? gyre__output_send(session, SLICE("")) : session->lost;
    if (err) return err;
    gyre_scope limit;
    gyre_scope_begin(&limit, deadline);
    ssize_t count;
    const char *unread;
    do /* the wire's own limit is for sending */
        count = gyre_peek(session->wire, held + 1, &unread);
    while (count == -ETIMEDOUT && !gyre__session_is_reset(session));
    bool too_slow = gyre_scope_end(&limit) == -ETIMEDOUT;
    if (count > (ssize_t)held) return 0;
    if (count >= 0 || count == -GYRE_ETLS_TRUNCATED) return -GYRE_EEOF;
    if (count == -ECANCELED) return too_slow ? -ETIMEDOUT : -ECANCELED;
    return count == -ENOMEM ? -ENOMEM : gyre__session_lose(session, (int)count);
}

/* Returns the head's size, with `*bytes` showing it. */
static ssize_t read_head(struct session *session, gyre_http1_head *head, gyre_slice *bytes) {
    const gyre_http_server_options *options = &session->server->options;
    int64_t deadline = 0;
    for (size_t seen = 0;;) {
        bytes->size = min_size(bytes->size, options->max_head);
        ssize_t size = gyre_http1_parse_request(head, *bytes, seen);
        if (likely(size)) return size;
        if ((seen = bytes->size) == options->max_head) return -GYRE_EHTTP_HEAD_TOO_LARGE;
        if (!deadline) deadline = gyre_after(options->head_limit);
        int err = gyre__session_await(session, seen, deadline);
        *bytes = session_input(session);
        if (err) return err;
    }
}

static int status_for_refusal(int error, gyre_slice head) {
    switch (error) {
    case -GYRE_EHTTP_HEAD_TOO_LARGE:
        return memchr(head.data, '\n', head.size) ? 431 : 414;
    case -GYRE_EHTTP_EXPECTATION:
        return 417;
    case -GYRE_ETOO_LARGE:
        return 413;
    case -ETIMEDOUT:
        return 408;
    case -ENOMEM:
        return 503;
    default:
        return 400;
    }
}

/* In place of whatever the handler had prepared. */
static void respond_for_handler(struct server_exchange *self, int status) {
    gyre_buffer_free(self->response.headers);
    self->response.headers = NULL;
    self->response.header_error = 0;
    self->response.has_type = false;
    gyre_http_respond_status(&self->visible, status);
}

/* A stream of events has no end of its own, so being cancelled by the server is no failure. */
static bool was_dismissed(const struct server_exchange *self, int result) {
    return self->response.is_events && result == -ECANCELED && !self->session->lost &&
           (self->is_head || gyre_event_is_set(self->visible.stop));
}

static int conclude(struct server_exchange *self, int result) {
    struct response *response = &self->response;
    int err = result < 0 && !was_dismissed(self, result) ? result : 0;
    if (response->is_events) list_remove(&self->session->server->event_streams, &response->link);
    if (response->state == STREAMING && !err) return gyre__response_body_end(self);
    if (response->state != NOT_BEGUN) return err;
    int fault = self->request_body.error ?: err == -EMSGSIZE ? -GYRE_ETOO_LARGE : 0;
    respond_for_handler(self, fault ? status_for_refusal(fault, SLICE("")) : 500);
    return err ?: fault ?: response->header_error ?: -GYRE_EHTTP_UNANSWERED;
}

static void open_exchange(struct server_exchange *self, struct session *session) {
    static const gyre_http_exchange unparsed = {"", "", "", "", 11, {"", 0}, 0, NULL, NULL};
    static const struct response blank;
    self->visible = unparsed;
    self->visible.stop = session->server->options.serve.stop;
    self->session = session;
    self->route = NULL;
    self->text = self->request_body.held = NULL;
    self->is_head = self->keep_alive = false;
    self->response = blank;
}

static void log_exchange(struct server_exchange *self, int64_t started, int err) {
    const gyre_http_server_options *options = &self->session->server->options;
    gyre_http_outcome outcome = {self->response.status, self->response.sent, gyre_now() - started,
                                 self->session->lost ?: err};
    options->log(options->log_arg, &self->visible, &outcome);
}

static void report(struct session *session, int err) {
    const gyre_serve_options *options = &session->server->options.serve;
    if (options->on_error && !gyre_cancelled()) options->on_error(options->on_error_arg, err);
}

/* Returns as a gyre_connection_fn does. */
static int what_follows(struct server_exchange *self) {
    const struct response *response = &self->response;
    if (response->state == STREAMING && response->framing == GYRE_HTTP1_UNTIL_CLOSE)
        return GYRE_SERVE_RESET;
    bool goes_on = response->state == COMPLETE && self->keep_alive && !gyre_cancelled() &&
                   (request_body_ended(&self->request_body) || !gyre__request_body_drain(self));
    return goes_on ? GYRE_SERVE_AGAIN : 0;
}

static int answer(struct session *session, gyre_slice bytes) {
    struct server_exchange self;
    gyre_http1_head head;
    ssize_t size = read_head(session, &head, &bytes);
    if (unlikely(size < 0) && !bytes.size) return 0;
    int64_t started = session->server->options.log ? gyre_now() : 0;
    open_exchange(&self, session);
    int err = size < 0 ? (int)size
                       : gyre__request_open(&self, &head, (gyre_slice){bytes.data, (size_t)size});
    if (likely(!err)) {
        session->heard_all =
            !head.keep_alive && !head.upgrade && head.framing == GYRE_HTTP1_LENGTH && !head.length;
        gyre_consume(session->wire, (size_t)size);
        err = gyre__request_body_open(&self, &head);
    }
    if (unlikely(err)) {
        self.keep_alive = false;
        gyre_http_respond_status(&self.visible, status_for_refusal(err, bytes));
    } else {
        gyre__watch_begin(session);
        int result = gyre__route(&self);
        gyre__watch_end(session);
        if (unlikely(err = conclude(&self, result))) report(session, err);
    }
    if (session->server->options.log) log_exchange(&self, started, err);
    int next = what_follows(&self);
    gyre_buffer_free(self.response.headers);
    gyre_buffer_free(self.request_body.held);
    gyre_buffer_free(self.text);
    return next;
}

static int answer_all(struct session *session) {
    for (gyre_slice bytes = session_input(session);;) {
        int next = answer(session, bytes);
        if (next != GYRE_SERVE_AGAIN) return next;
        if (!(bytes = session_input(session)).size) return next;
        /* Some clients end a body with a line break, which begins no request. */
        if (unlikely(slice_equal(bytes, SLICE("\r\n")))) {
            gyre_consume(session->wire, bytes.size);
            return next;
        }
        if (gyre_checkpoint()) return 0;
    }
}

/* Lingering is for clients that may still be sending, as one that uses TLS may be its goodbye. */
static bool may_close_at_once(struct session *session) {
    return session->heard_all && session->wire->inactivity_limit && !session_is_wrapped(session) &&
           !session_input(session).size;
}

int gyre__session_run(gyre_stream *wire, void *server) {
    struct session session;
    session.server = server;
    session.wire = wire;
    session.output = NULL;
    session.writer = (gyre_mutex){0};
    session.lost = 0;
    session.watch = NOT_WATCHED;
    session.loss_timer = (gyre_timer){0};
    session.input_ended = session.writing = session.wrote = session.reading = session.heard_all =
        false;
    gyre_scope_begin(&session.scope, GYRE_NEVER);
    int next = answer_all(&session);
    gyre_scope_end(&session.scope);
    bool closes = !next && !session.lost && may_close_at_once(&session);
    if (unlikely(closes)) gyre__output_join_the_close(&session);
    if (gyre__output_send(&session, SLICE("")) || session.lost)
        next = GYRE_SERVE_RESET;
    else if (unlikely(closes))
        gyre_close(wire);
    gyre_buffer_free(session.output);
    return next;
}
