/* A response's body as a stream. */
#include <inttypes.h>
#include <stdio.h>

#include "http/server/server.h"

enum {
    COPY_LIMIT = 16 * 1024,
    CHUNK_LINE_SIZE = 20,
    FILE_STEP = 8 << 20, /* how finely a file that was cut short is counted */
};

static struct server_exchange *owner_of(gyre_stream *stream) {
    return container_of(stream, struct server_exchange, response.body);
}

/* Returns 0 if the body has room for `size` more bytes, and takes that room. */
static int claim(struct response *response, uint64_t size) {
    if (response->state != STREAMING) return -EPIPE;
    if (response->framing != GYRE_HTTP1_LENGTH) return 0;
    if (size > response->unsent) return -EMSGSIZE;
    response->unsent -= size;
    return 0;
}

static int begin_piece(struct server_exchange *self, uint64_t size) {
    if (self->response.framing != GYRE_HTTP1_CHUNKED) return 0;
    char line[CHUNK_LINE_SIZE];
    int length = snprintf(line, sizeof line, "%" PRIx64 "\r\n", size);
    return gyre__output_add(self->session, (gyre_slice){line, (size_t)length});
}

/* Nothing can follow a piece that is not whole. */
static int end_piece(struct server_exchange *self, int err) {
    if (!err && self->response.framing == GYRE_HTTP1_CHUNKED)
        err = gyre__output_add(self->session, SLICE("\r\n"));
    if (!err) err = gyre__output_send(self->session, SLICE(""));
    return err ? gyre__session_lose(self->session, err) : 0;
}

static int put(struct session *session, const struct iovec *parts, size_t count) {
    int err = 0;
    for (size_t i = 0; !err && i < count; i++) {
        gyre_slice part = {parts[i].iov_base, parts[i].iov_len};
        if (part.size > COPY_LIMIT)
            err = gyre__output_send(session, part);
        else if (part.size)
            err = gyre__output_add(session, part) ?: gyre__output_limit(session);
    }
    return err;
}

static int write_parts(gyre_stream *stream, const struct iovec *parts, size_t count) {
    struct server_exchange *self = owner_of(stream);
    if (self->response.bodiless) return 0;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    int err = claim(&self->response, size);
    if (err || !size) return err; /* an empty chunk would be the last */
    err = end_piece(self, begin_piece(self, size) ?: put(self->session, parts, count));
    if (!err) self->response.sent += size;
    return err;
}

int gyre__response_send_file(struct server_exchange *self, int fd, off_t offset, uint64_t size) {
    for (uint64_t step; (step = min_size(size, FILE_STEP)); offset += (off_t)step, size -= step) {
        int err = gyre__output_send_file(self->session, fd, offset, step);
        if (err) return err;
        self->response.sent += step;
    }
    return 0;
}

static int write_file(gyre_stream *stream, int fd, off_t offset, uint64_t size) {
    struct server_exchange *self = owner_of(stream);
    if (self->response.bodiless) return 0;
    int err = claim(&self->response, size);
    if (err) return err;
    err = begin_piece(self, size) ?: gyre__response_send_file(self, fd, offset, size);
    return end_piece(self, err);
}

static int flush(gyre_stream *stream) {
    return gyre__output_flush(owner_of(stream)->session);
}

int gyre__response_body_end(struct server_exchange *self) {
    struct response *response = &self->response;
    if (response->state != STREAMING) return 0;
    if (response->unsent) return -GYRE_EHTTP_UNANSWERED;
    int err = response->framing == GYRE_HTTP1_CHUNKED
                  ? gyre__output_add(self->session, SLICE("0\r\n\r\n"))
                  : 0;
    if (!err) response->state = COMPLETE;
    return err;
}

static int shut_down(gyre_stream *stream) {
    return gyre__response_body_end(owner_of(stream)) ?: flush(stream);
}

/* In a cancelled scope the body stays unfinished, as it may not be whole. */
static int close_body(gyre_stream *stream) {
    if (gyre_cancelled()) return gyre_checkpoint();
    struct server_exchange *self = owner_of(stream);
    gyre__watch_renew(self->session);
    return gyre__response_body_end(self);
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    return -ENOTSUP;
}

/* It lives in the exchange. */
static void destroy(gyre_stream *stream) {
}

int gyre_http_respond_stream(gyre_http_exchange *exchange, int status, const char *type,
                             int64_t length, gyre_stream **body) {
    static const gyre_stream_ops ops = {.fill = fill,
                                        .writev = write_parts,
                                        .flush = flush,
                                        .shutdown = shut_down,
                                        .close = close_body,
                                        .destroy = destroy,
                                        .write_file = write_file};
    struct server_exchange *self = exchange_of(exchange);
    int err = status < 300 ? gyre__request_body_invite(self) : 0; /* it may read as it writes */
    if (err || (err = gyre__response_begin(self, status, type, length, 0))) return err;
    self->response.body = (gyre_stream){.ops = &ops};
    *body = &self->response.body;
    return gyre__output_limit(self->session);
}
