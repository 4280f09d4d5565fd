/* An HTTP/2 body as a stream. The connection's window is returned as bytes arrive, and the stream's
 * as they are read, so a slow reader holds up nobody but its own sender. */
#include <gyre/error.h>

#include "base/util.h"
#include "http/client/http2.h"

enum {
    LARGEST_WINDOW = 8 << 20,
    GROWTH_LIMIT = 16 << 20, /* for all of a client's streams together */
};

static void time_out(void *exchange) {
    gyre_waitlist_wake(&((struct h2_exchange *)exchange)->waiter, -ETIMEDOUT);
}

int gyre__h2_await(struct h2_exchange *self) {
    gyre_loop *loop = gyre_loop_current();
    gyre_timer timer = {0};
    if (self->body.inactivity_limit)
        gyre_timer_start(&timer, gyre_after(self->body.inactivity_limit), time_out, self);
    gyre_loop_ref(loop);
    int err = gyre_waitlist_park(&self->waiter, NULL);
    gyre_loop_unref(loop);
    gyre_timer_stop(&timer);
    return self->body.closed ? -EBADF : err;
}

void gyre__h2_abandon(struct h2_exchange *self) {
    if (!self->id) return;
    nghttp2_submit_rst_stream(self->session->engine, 0, self->id, NGHTTP2_CANCEL);
    gyre__h2_detach(self);
    gyre__h2_send_soon(self->session);
}

static void give_back(struct h2_exchange *self) {
    if (!self->session) return;
    gyre__h2_abandon(self);
    struct connection *connection = self->session->connection;
    connection->client->window_growth -= self->window - FIRST_WINDOW;
    self->session = NULL;
    gyre__pool_give_back(connection, !self->timed_out);
}

/* A window that has been read through with no backlog is doubled, for links on which it would limit
 * the speed. */
static void return_window(struct h2_exchange *self, size_t size) {
    nghttp2_session *engine = self->session->engine;
    size_t *growth = &self->session->connection->client->window_growth;
    nghttp2_session_consume_stream(engine, self->id, size);
    self->taken = size < self->window / 2 ? self->taken + size : 0;
    if (self->taken >= self->window && self->window < LARGEST_WINDOW &&
        *growth + self->window <= GROWTH_LIMIT &&
        nghttp2_session_set_local_window_size(engine, 0, self->id, (int32_t)(2 * self->window)) ==
            0) {
        *growth += self->window;
        self->window *= 2;
        self->taken = 0;
    }
    gyre__h2_send_soon(self->session);
}

static int take_arrival(struct h2_exchange *self) {
    gyre_slice bytes = gyre_buffer_bytes(self->arrival);
    if (!self->input)
        self->input = self->arrival;
    else if (gyre_buffer_append(&self->input, bytes.data, bytes.size) == 0)
        gyre_buffer_free(self->arrival);
    else
        return -ENOMEM;
    self->arrival = NULL;
    if (self->id && !self->complete) return_window(self, bytes.size);
    return 0;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct h2_exchange *self = (struct h2_exchange *)stream;
    for (int err = 0;;) {
        if (self->arrival && gyre_buffer_bytes(self->input).size < max_size(min, 1) &&
            (err = take_arrival(self)))
            return err;
        if (self->complete) give_back(self);
        gyre_slice unread = gyre_buffer_bytes(self->input);
        if (unread.size >= min || self->complete) {
            *data = unread.data;
            return (ssize_t)unread.size;
        }
        err = self->error ?: gyre__h2_await(self);
        self->timed_out = err == -ETIMEDOUT;
        if (err) return err;
    }
}

static void consume(gyre_stream *stream, size_t size) {
    gyre_buffer_consume(&((struct h2_exchange *)stream)->input, size);
}

static int close_body(gyre_stream *stream) {
    struct h2_exchange *self = (struct h2_exchange *)stream;
    gyre_waitlist_wake(&self->waiter, -EBADF);
    give_back(self);
    return 0;
}

void gyre__h2_exchange_free(struct h2_exchange *self) {
    gyre_url_free(self->response.owned_url);
    gyre_buffer_free(self->fields);
    gyre_buffer_free(self->input);
    gyre_buffer_free(self->arrival);
    gyre_buffer_free(self->home);
}

static void destroy(gyre_stream *stream) {
    gyre__h2_exchange_free((struct h2_exchange *)stream);
}

const gyre_stream_ops gyre__h2_body_ops = {
    .fill = fill, .consume = consume, .close = close_body, .destroy = destroy};
