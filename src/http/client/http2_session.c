/* Moves bytes between an HTTP/2 connection and nghttp2. */
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/list.h"
#include "base/util.h"
#include "http/client/http2.h"

enum {
    MAX_EXCHANGES = 256,
    SEND_SIZE = 64 * 1024,
    /* Streams' own windows bound memory, so this one never needs to hold anyone up. */
    CONNECTION_WINDOW = 1 << 30,
    GLITCHES_AT_ONCE = 1000000,
    GLITCHES_A_SECOND = 100000,
};

static void free_session(struct h2_session *self) {
    nghttp2_session_del(self->engine);
    gyre_free(self);
}

void gyre__h2_detach(struct h2_exchange *exchange) {
    nghttp2_session_set_stream_user_data(exchange->session->engine, exchange->id, NULL);
    list_remove(&exchange->session->exchanges, &exchange->link);
    exchange->id = 0;
}

/* `error` 0 is a hang-up, which each exchange words for itself. The session may be gone after. */
static void fail_session(struct h2_session *self, int error) {
    self->failed = true;
    while (!list_empty(&self->exchanges)) {
        struct h2_exchange *exchange =
            container_of(self->exchanges.first, struct h2_exchange, link);
        bool heard = exchange->response.visible.status;
        gyre__h2_end_exchange(exchange, error
                                            ?: heard ? -GYRE_EHTTP_TRUNCATED
                                                     : -GYRE_EHTTP_NO_RESPONSE);
    }
    self->connection->spent = true;
    gyre__pool_reconsider(self->connection);
}

static int gather_frames(struct h2_session *self, gyre_buffer **frames) {
    int err = 0;
    while (!err && gyre_buffer_bytes(*frames).size < SEND_SIZE) {
        const uint8_t *data;
        ssize_t size = nghttp2_session_mem_send(self->engine, &data);
        if (size <= 0) return size ? -ENOMEM : 0;
        err = gyre_buffer_append(frames, data, (size_t)size);
    }
    return err;
}

static bool is_over(struct h2_session *self) {
    return !nghttp2_session_want_read(self->engine) && !nghttp2_session_want_write(self->engine);
}

/* It runs after the tasks that are ready now, so their requests leave in one TLS record. */
static int send_frames(void *arg) {
    struct h2_session *self = arg;
    int err = 0;
    for (bool more = true; more && !err && self->connection && !self->failed;) {
        gyre_buffer *frames = NULL;
        err = gather_frames(self, &frames);
        more = frames != NULL;
        if (!err && more) err = gyre_write(self->connection->stream, frames->data, frames->end);
        gyre_buffer_free(frames);
    }
    self->sending = false;
    if (!self->connection)
        free_session(self);
    else if (!self->failed && (err == -ENOMEM || err == -ETIMEDOUT || err == -ECANCELED))
        fail_session(self, err);
    else if (!self->failed && !err && is_over(self))
        fail_session(self, self->broken_rules ? -GYRE_EHTTP2_PROTOCOL : 0);
    return 0; /* after a hang-up, reading finds what the server said first, and then the end */
}

/* Without a task the frames wait for the next occasion, or their request for its time limit. */
void gyre__h2_send_soon(struct h2_session *session) {
    if (session->sending || session->failed || !nghttp2_session_want_write(session->engine)) return;
    session->sending = gyre_spawn(gyre_loop_scope(), send_frames, session) == 0;
}

static void receive(void *arg);

/* A task that waits for a response holds the loop; the session does not. */
static int listen_on(struct h2_session *self) {
    return gyre_when_readable(self->connection->stream, receive, self, GYRE_UNREFERENCED);
}

static void receive(void *arg) {
    struct h2_session *self = arg;
    struct connection *connection = self->connection;
    if (self->failed) return;
    const char *data;
    ssize_t size = connection->stream->ops->fill(connection->stream, 0, &data);
    if (size <= 0) {
        fail_session(self, gyre_tls_error(connection->stream));
        return;
    }
    ssize_t used = nghttp2_session_mem_recv(self->engine, (const uint8_t *)data, (size_t)size);
    gyre_consume(connection->stream, (size_t)size);
    int err = used == NGHTTP2_ERR_NOMEM ? -ENOMEM
              : used < 0                ? -GYRE_EHTTP2_PROTOCOL
                                        : listen_on(self);
    if (err || is_over(self)) {
        fail_session(self, err);
        return;
    }
    gyre__h2_send_soon(self);
    uint32_t allowed =
        nghttp2_session_get_remote_settings(self->engine, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
    if (connection->greeted) connection->capacity = max_size(min_size(allowed, MAX_EXCHANGES), 1);
    connection->spent |= !nghttp2_session_check_request_allowed(self->engine);
    gyre__pool_reconsider(connection);
}

static void close_session(struct connection *connection) {
    struct h2_session *self = connection->session;
    self->connection = NULL;
    gyre_close(connection->stream);
    if (!self->sending) free_session(self);
}

static int create_engine(struct h2_session *self) {
    nghttp2_session_callbacks *callbacks = NULL;
    nghttp2_option *options = NULL;
    int status = nghttp2_session_callbacks_new(&callbacks) ?: nghttp2_option_new(&options);
    if (!status) {
        gyre__h2_set_callbacks(callbacks);
        nghttp2_option_set_no_auto_window_update(options, 1);
        nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, 1);
#if NGHTTP2_VERSION_NUM >= 0x014300
        /* The frames that were on their way when we cancelled a stream count as glitches. */
        nghttp2_option_set_glitch_rate_limit(options, GLITCHES_AT_ONCE, GLITCHES_A_SECOND);
#endif
        status = nghttp2_session_client_new2(&self->engine, callbacks, self, options);
    }
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry settings[] = {
        {NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, FIRST_WINDOW},
    };
    if (!status) status = nghttp2_submit_settings(self->engine, 0, settings, COUNT_OF(settings));
    if (!status)
        status = nghttp2_session_set_local_window_size(self->engine, 0, 0, CONNECTION_WINDOW);
    return status ? -ENOMEM : 0;
}

int gyre__http2_start(struct connection *connection) {
    static const struct protocol http2 = {.exchange = gyre__h2_exchange, .close = close_session};
    struct h2_session *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->connection = connection;
    int err = create_engine(self) ?: listen_on(self);
    if (err) {
        free_session(self);
        return err;
    }
    connection->protocol = &http2;
    connection->session = self;
    return 0;
}
