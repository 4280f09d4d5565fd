/* One HTTP/1.1 request, up to the head of its response. */
#include <gyre/clock.h>
#include <gyre/error.h>
#include <stdio.h>

#include "base/slice.h"
#include "http/client/client.h"

/* Room for the fixed text of a head. */
enum {
    HEAD_OVERHEAD = 128
};

static bool is_named(const char *line, gyre_slice name) {
    return slice_equal_any_case((gyre_slice){line, strcspn(line, ":")}, name);
}

static bool has_header(const gyre_http_request *request, gyre_slice name) {
    for (const char *const *line = request->headers; line && *line; line++)
        if (is_named(*line, name)) return true;
    return false;
}

/* Each header starts with the end of the line before it. */
static inline char *put_default(char *out, const gyre_http_request *request, gyre_slice name,
                                gyre_slice value) {
    if (request->headers && has_header(request, name)) return out;
    out = slice_copy(slice_copy(out, SLICE("\r\n")), name);
    return slice_copy(slice_copy(out, SLICE(": ")), value);
}

static bool expects_body(gyre_slice method) {
    return slice_equal(method, SLICE("POST")) || slice_equal(method, SLICE("PUT")) ||
           slice_equal(method, SLICE("PATCH"));
}

static int write_request(struct connection *connection, const gyre_http_request *request) {
    const gyre_url *url = request->url;
    gyre_slice method = request->method ? slice_of(request->method) : SLICE("GET");
    gyre_slice user_agent = connection->client->user_agent;
    size_t size = HEAD_OVERHEAD + method.size + url->href.size + user_agent.size;
    for (const char *const *line = request->headers; line && *line; line++)
        size += strlen(*line) + 2;
    gyre_buffer *head = gyre_buffer_new(size);
    if (!head) return -ENOMEM;

    char *out = slice_copy(slice_copy(head->data, method), SLICE(" "));
    out = slice_copy(slice_copy(out, url->target), SLICE(" HTTP/1.1"));
    out = put_default(out, request, SLICE("Host"), url->authority);
    out = put_default(out, request, SLICE("User-Agent"), user_agent);
    out = put_default(out, request, SLICE("Accept"), SLICE("*/*"));
    for (const char *const *line = request->headers; line && *line; line++)
        out = slice_copy(slice_copy(out, SLICE("\r\n")), slice_of(*line));
    if (request->body.size || (request->method && expects_body(method)))
        out += sprintf(out, "\r\nContent-Length: %zu", request->body.size);
    out = slice_copy(out, SLICE("\r\n\r\n"));

    const struct iovec parts[] = {
        {head->data, (size_t)(out - head->data)},
        {(void *)request->body.data, request->body.size},
    };
    int err = gyre_writev(connection->stream, parts, request->body.size ? 2 : 1);
    gyre_buffer_free(head);
    return err;
}

static bool asks_to_close(const gyre_http_request *request) {
    for (const char *const *line = request->headers; *line; line++)
        if (is_named(*line, SLICE("connection")) && strcasestr(*line, "close")) return true;
    return false;
}

static bool is_hang_up(ssize_t error) {
    return error == -ECONNRESET || error == -EPIPE;
}

/* Leaves the head unconsumed in `*bytes`. */
static int read_head(gyre_stream *stream, bool answers_head, gyre_http1_head *head,
                     gyre_slice *bytes) {
    for (size_t seen = 0;;) {
        ssize_t count = gyre_peek(stream, seen + 1, &bytes->data);
        if (count < 0 && !is_hang_up(count)) return (int)count;
        if (count <= (ssize_t)seen) return seen ? -GYRE_EHTTP_TRUNCATED : -GYRE_EHTTP_NO_RESPONSE;
        bytes->size = (size_t)count;
        ssize_t size = gyre_http1_parse_response(head, *bytes, seen, answers_head);
        if (size < 0) return (int)size;
        seen = bytes->size;
        bytes->size = (size_t)size;
        if (size) return 0;
    }
}

static int exchange(struct connection *connection, const gyre_http_request *request,
                    gyre_http_response **response) {
    gyre_stream *stream = connection->stream;
    gyre_stream_set_inactivity_limit(stream, connection->client->options.silence_limit);
    int err = write_request(connection, request);
    /* A server may answer before it has read the whole request, and then hang up or stop reading.
     */
    if (err && err != -ETIMEDOUT && !is_hang_up(err)) return err;
    if (err == -ETIMEDOUT) gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(10));
    bool is_last = err || (request->headers && asks_to_close(request));

    bool answers_head = request->method && strcmp(request->method, "HEAD") == 0;
    gyre_http1_head head;
    gyre_slice bytes;
    for (size_t interim_size = 0;; gyre_consume(stream, bytes.size)) {
        if ((err = read_head(stream, answers_head, &head, &bytes)))
            return interim_size && err == -GYRE_EHTTP_NO_RESPONSE ? -GYRE_EHTTP_TRUNCATED : err;
        if (head.status >= 200 || head.status == 101) break;
        if ((interim_size += bytes.size) > GYRE_HTTP_HEAD_MAX) return -GYRE_EHTTP_HEAD_TOO_LARGE;
    }
    /* Some servers send this as they close an idle connection, so it need not answer us. */
    if (head.status == 408 && connection->reused && !head.keep_alive)
        return -GYRE_EHTTP_NO_RESPONSE;
    head.keep_alive &= !is_last;
    gyre_stream_set_inactivity_limit(stream, connection->client->options.silence_limit);
    return gyre__http1_response_new(connection, &head, bytes, response);
}

const struct protocol gyre__http1 = {.exchange = exchange};
