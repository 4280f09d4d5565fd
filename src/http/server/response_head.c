/* Writing a response's head. All of a handler's text passes through here, and is checked. */
#include <gyre/clock.h>

#include "base/waiting.h"
#include "http/server/server.h"

enum {
    OWN_LINES_SIZE = 256,    /* more than the status line and the server's own headers take */
    DRAIN_LIMIT = 64 * 1024, /* of a body that was refused: beyond it, reconnecting is cheaper */
};

static bool is_the_servers(gyre_slice name) {
    return slice_equal_any_case(name, SLICE("content-length")) ||
           slice_equal_any_case(name, SLICE("transfer-encoding")) ||
           slice_equal_any_case(name, SLICE("connection")) ||
           slice_equal_any_case(name, SLICE("date"));
}

static int add_header(struct server_exchange *self, gyre_slice name, gyre_slice value) {
    if (slice_equal_any_case(name, SLICE("connection")) &&
        slice_equal_any_case(value, SLICE("close"))) {
        self->keep_alive = false;
        return 0;
    }
    if (!gyre_http_is_token(name) || !gyre_http_is_value(value) || is_the_servers(name))
        return -EINVAL;
    self->response.has_type |= slice_equal_any_case(name, SLICE("content-type"));
    gyre_buffer **lines = &self->response.headers;
    if (gyre_buffer_bytes(*lines).size + name.size + value.size > GYRE_HTTP_HEAD_MAX)
        return -GYRE_EHTTP_HEAD_TOO_LARGE;
    return gyre_buffer_append(lines, name.data, name.size) ?: gyre_buffer_append(lines, ": ", 2)
               ?: gyre_buffer_append(lines, value.data, value.size)
                      ?: gyre_buffer_append(lines, "\r\n", 2);
}

int gyre_http_add_header(gyre_http_exchange *exchange, const char *name, const char *value) {
    struct server_exchange *self = exchange_of(exchange);
    if (self->response.state != NOT_BEGUN) return -EALREADY;
    int err = name && value ? add_header(self, slice_of(name), slice_of(value)) : -EINVAL;
    if (!self->response.header_error) self->response.header_error = err;
    return err;
}

static void date_passed(void *unused) {
}

/* A timer says when the second is over, so that a response reads no clock. */
static gyre_slice current_date(struct http_server *server) {
    if (unlikely(!gyre_timer_running(&server->date_timer))) {
        int64_t now = gyre_wall_time();
        gyre_http_date_format(now / GYRE_SEC(1), server->date);
        gyre_timer_start(&server->date_timer, gyre_after(GYRE_SEC(1) - now % GYRE_SEC(1)),
                         date_passed, NULL);
    }
    return (gyre_slice){server->date, GYRE_HTTP_DATE_SIZE - 1};
}

static char *write_decimal(char *out, uint64_t number) {
    char *end = out + 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        end++;
    for (char *at = end; at > out; number /= 10)
        *--at = (char)('0' + number % 10);
    return end;
}

/* Each header is written behind the break that ends the line before it. */
static char *write_start(struct server_exchange *self, char *out, int status) {
    if (status == 200) {
        out = slice_copy(out, SLICE("HTTP/1.1 200 OK"));
    } else {
        out = write_decimal(slice_copy(out, SLICE("HTTP/1.1 ")), (unsigned)status);
        out = slice_copy(slice_copy(out, SLICE(" ")), slice_of(gyre_http_reason(status)));
    }
    return slice_copy(slice_copy(out, SLICE("\r\nDate: ")), current_date(self->session->server));
}

static void write_end(struct server_exchange *self, char *out, int status) {
    out = slice_copy(out, SLICE("\r\n"));
    if (self->response.headers) out = slice_copy(out, gyre_buffer_bytes(self->response.headers));
    out = slice_copy(out, SLICE("\r\n"));
    self->session->output->end = (size_t)(out - self->session->output->data);
    self->response.status = status;
}

static int find_room(struct server_exchange *self, size_t size, char **out) {
    if (self->response.state != NOT_BEGUN) return -EALREADY;
    int err = self->response.header_error ?: refuse_if_cancelled();
    if (err) return err;
    size += OWN_LINES_SIZE + gyre_buffer_bytes(self->response.headers).size;
    return (*out = gyre__output_room(self->session, size)) ? 0 : -ENOMEM;
}

/* How long the rest of a chunked body is shows only as it is read, so any input counts. */
static bool has_successor(const struct server_exchange *self) {
    return session_input(self->session).size > self->request_body.framing.available;
}

static bool can_keep_alive(const struct server_exchange *self, int status) {
    if (!self->keep_alive) return false;
    const struct request_body *body = &self->request_body;
    /* In a stop, only for the sake of a request that has begun behind this one. */
    if (unlikely(gyre_event_is_set(self->visible.stop)) && !has_successor(self)) return false;
    if (likely(request_body_ended(body))) return !body->error;
    /* A client that was not told to continue may send its body or not. */
    if (body->error || body->continue_owed) return false;
    return status < 400 || (body->framing.done && body->framing.available <= DRAIN_LIMIT);
}

static char *write_framing(struct server_exchange *self, char *out, int status, int64_t length) {
    struct response *response = &self->response;
    bool never_has_body = status == 204 || status == 304;
    response->bodiless = never_has_body || status == 205 || self->is_head;
    if (never_has_body) return out;
    if (status == 205) length = 0;
    if (length >= 0) {
        response->unsent = (uint64_t)length;
        return write_decimal(slice_copy(out, SLICE("\r\nContent-Length: ")), response->unsent);
    }
    if (self->visible.version == 10) {
        response->framing = GYRE_HTTP1_UNTIL_CLOSE;
        self->keep_alive = false;
        return out;
    }
    response->framing = GYRE_HTTP1_CHUNKED;
    return slice_copy(out, SLICE("\r\nTransfer-Encoding: chunked"));
}

int gyre__response_begin(struct server_exchange *self, int status, const char *type, int64_t length,
                         size_t reserve) {
    gyre_slice media_type = slice_of(type ?: "");
    if (status < 200 || status > 599 || !gyre_http_is_value(media_type)) return -EINVAL;
    char *out;
    int err = find_room(self, media_type.size + reserve, &out);
    if (err) return err;
    out = write_start(self, out, status);
    if (type && !self->response.has_type)
        out = slice_copy(slice_copy(out, SLICE("\r\nContent-Type: ")), media_type);
    out = write_framing(self, out, status, length);
    if (!(self->keep_alive = can_keep_alive(self, status)))
        out = slice_copy(out, SLICE("\r\nConnection: close"));
    else if (self->visible.version == 10)
        out = slice_copy(out, SLICE("\r\nConnection: keep-alive"));
    write_end(self, out, status);
    self->response.state = self->response.bodiless ? COMPLETE : STREAMING;
    return 0;
}

int gyre__response_switch(struct server_exchange *self, const char *protocol) {
    gyre_slice name = slice_of(protocol);
    if (!gyre_http_is_value(name)) return -EINVAL;
    char *out;
    int err = find_room(self, name.size, &out);
    if (err) return err;
    out = slice_copy(write_start(self, out, 101), SLICE("\r\nConnection: Upgrade\r\nUpgrade: "));
    write_end(self, slice_copy(out, name), 101);
    self->response.state = UPGRADED;
    return 0;
}
