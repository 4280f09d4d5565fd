/* A response's body as a stream. */
#include <stdio.h>

#include "http/server/server.h"

enum {
    COPY_LIMIT = 16 * 1024,
    CHUNK_LINE_SIZE = 20,
};

static struct server_exchange *owner_of(gyre_stream *stream) {
    return container_of(stream, struct server_exchange, response.body);
}

static int add_chunk_line(struct session *session, size_t size) {
    char line[CHUNK_LINE_SIZE];
    return gyre__output_add(
        session, (gyre_slice){line, (size_t)snprintf(line, sizeof line, "%zx\r\n", size)});
}

static int put(struct session *session, const struct iovec *parts, size_t count, size_t size,
               bool chunked) {
    int err = chunked ? add_chunk_line(session, size) : 0;
    for (size_t i = 0; !err && i < count; i++) {
        gyre_slice part = {parts[i].iov_base, parts[i].iov_len};
        if (part.size > COPY_LIMIT)
            err = gyre__output_send(session, part);
        else if (part.size)
            err = gyre__output_add(session, part) ?: gyre__output_limit(session);
    }
    if (!err && chunked) err = gyre__output_add(session, SLICE("\r\n"));
    return err ?: gyre__output_send(session, SLICE(""));
}

static int write_parts(gyre_stream *stream, const struct iovec *parts, size_t count) {
    struct server_exchange *self = owner_of(stream);
    struct response *response = &self->response;
    if (response->bodiless) return 0;
    if (response->state != STREAMING) return -EPIPE;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].iov_len;
    if (!size) return 0; /* an empty chunk would be the last */
    if (response->framing == GYRE_HTTP1_LENGTH) {
        if (size > response->unsent) return -EMSGSIZE;
        response->unsent -= size;
    }
    int err = put(self->session, parts, count, size, response->framing == GYRE_HTTP1_CHUNKED);
    if (err) return gyre__session_lose(self->session, err);
    response->sent += size;
    return 0;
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
                                        .destroy = destroy};
    struct server_exchange *self = exchange_of(exchange);
    int err = status < 300 ? gyre__request_body_invite(self) : 0; /* it may read as it writes */
    if (err || (err = gyre__response_begin(self, status, type, length, 0))) return err;
    self->response.body = (gyre_stream){.ops = &ops};
    *body = &self->response.body;
    return gyre__output_limit(self->session);
}
