/* One HTTP/1.1 request, up to the head of its response. */
#include <gyre/clock.h>
#include <gyre/error.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/slice.h"
#include "http/client/client.h"

/* Room for the fixed text of a head. */
enum {
    HEAD_OVERHEAD = 128
};

static gyre_buffer *make_head(const struct connection *connection, const struct message *message) {
    const gyre_url *url = message->url;
    size_t size = HEAD_OVERHEAD + message->method.size + url->href.size;
    for (size_t i = 0; i < message->header_count; i++)
        size += message->headers[i].name.size + message->headers[i].value.size + 4;
    gyre_buffer *head = gyre_buffer_new(size);
    if (!head) return NULL;

    char *out = slice_copy(slice_copy(head->data, message->method), SLICE(" "));
    if (connection->to_proxy) out = slice_copy(slice_copy(out, SLICE("http://")), url->authority);
    out = slice_copy(slice_copy(out, url->target), SLICE(" HTTP/1.1\r\n"));
    for (size_t i = 0; i < message->header_count; i++) {
        out = slice_copy(slice_copy(out, message->headers[i].name), SLICE(": "));
        out = slice_copy(slice_copy(out, message->headers[i].value), SLICE("\r\n"));
    }
    if (message->body_size < 0)
        out = slice_copy(out, SLICE("Transfer-Encoding: chunked\r\n"));
    else if (message->has_body)
        out += sprintf(out, "Content-Length: %" PRId64 "\r\n", message->body_size);
    head->end = (size_t)(slice_copy(out, SLICE("\r\n")) - head->data);
    return head;
}

static int write_piece(gyre_stream *wire, gyre_slice piece, bool as_chunk) {
    if (!as_chunk) return gyre_write(wire, piece.data, piece.size);
    char size[24];
    const struct iovec parts[] = {{size, (size_t)sprintf(size, "%zx\r\n", piece.size)},
                                  {(void *)piece.data, piece.size},
                                  {"\r\n", 2}};
    return gyre_writev(wire, parts, 3);
}

/* The last piece is empty, which as a chunk ends the body. */
static int write_body_stream(gyre_stream *wire, const struct message *message, int *source_error) {
    gyre_slice piece;
    for (uint64_t sent = 0;; sent += piece.size) {
        if ((*source_error = gyre__message_next_piece(message, sent, &piece))) return *source_error;
        int err = write_piece(wire, piece, message->body_size < 0);
        if (err || !piece.size) return err;
        gyre_consume(message->body_stream, piece.size);
    }
}

static int write_request(struct connection *connection, const struct message *message,
                         int *source_error) {
    gyre_buffer *head = make_head(connection, message);
    if (!head) return -ENOMEM;
    const struct iovec parts[] = {{head->data, head->end},
                                  {(void *)message->body.data, message->body.size}};
    int err = gyre_writev(connection->stream, parts, message->body.size ? 2 : 1);
    gyre_buffer_free(head);
    return err || !message->body_stream
               ? err
               : write_body_stream(connection->stream, message, source_error);
}

static bool is_hang_up(ssize_t error) {
    return error == -ECONNRESET || error == -EPIPE || error == -GYRE_ETLS_TRUNCATED;
}

int gyre__http1_read_head(gyre_stream *stream, bool answers_head, gyre_http1_head *head,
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

static int exchange(struct connection *connection, const struct message *message,
                    struct response **response) {
    gyre_stream *stream = connection->stream;
    gyre_stream_set_inactivity_limit(stream, connection->client->options.inactivity_limit);
    int source_error = 0, err = write_request(connection, message, &source_error);
    if (source_error) return source_error;
    /* A server may answer before it has read the whole request, and then hang up or stop reading.
     */
    if (err && err != -ETIMEDOUT && !is_hang_up(err)) return err;
    if (err == -ETIMEDOUT) gyre_stream_set_inactivity_limit(stream, GYRE_MSEC(10));
    bool is_last = err || message->asks_to_close;

    bool answers_head = slice_equal(message->method, SLICE("HEAD"));
    gyre_http1_head head;
    gyre_slice bytes;
    for (size_t interim_size = 0;; gyre_consume(stream, bytes.size)) {
        if ((err = gyre__http1_read_head(stream, answers_head, &head, &bytes)))
            return interim_size && err == -GYRE_EHTTP_NO_RESPONSE ? -GYRE_EHTTP_TRUNCATED : err;
        if (head.status >= 200 || head.status == 101) break;
        if ((interim_size += bytes.size) > GYRE_HTTP_HEAD_MAX) return -GYRE_EHTTP_HEAD_TOO_LARGE;
    }
    /* Some servers send this as they close an idle connection, so it need not answer us. */
    if (head.status == 408 && connection->reused && !head.keep_alive &&
        gyre__may_be_repeated(message))
        return -GYRE_EHTTP_NO_RESPONSE;
    head.keep_alive &= !is_last;
    gyre_stream_set_inactivity_limit(stream, connection->client->options.inactivity_limit);
    return gyre__http1_response_new(connection, &head, bytes, response);
}

const struct protocol gyre__http1 = {.exchange = exchange};
