/* An HTTP/1 response, and its body as a stream. The body is read in place, in the connection's own
 * buffer, unless a reader asks to see more at once than one chunk holds. */
#include <gyre/error.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/client/client.h"

struct body_stream {
    gyre_stream base;
    struct response response;
    gyre_buffer *home;             /* the pooled memory that this lives in */
    struct connection *connection; /* NULL once the body has been taken off it */
    gyre_http1_body framing;
    gyre_buffer *joined; /* comes before whatever the connection holds */
    int error;
    bool keep_alive;
    bool awaiting; /* a task is parked on the connection */
    char head[];
};

/* What has arrived, without parking. */
static gyre_slice arrived(gyre_stream *wire) {
    gyre_slice bytes;
    ssize_t count = wire->ops->fill(wire, 0, &bytes.data);
    bytes.size = count > 0 ? (size_t)count : 0;
    return bytes;
}

static void let_go(struct body_stream *self, bool complete) {
    struct connection *connection = self->connection;
    self->connection = NULL;
    gyre__pool_give_back(connection,
                         complete && self->keep_alive && !arrived(connection->stream).size);
}

static bool is_complete(const struct body_stream *self) {
    return self->framing.done && !self->framing.available;
}

/* Passes over the chunk framing that has arrived, and returns the body bytes behind it. */
static gyre_slice next_piece(struct body_stream *self) {
    gyre_stream *wire = self->connection->stream;
    gyre_slice bytes = arrived(wire);
    while (bytes.size && !self->framing.available && !self->framing.done) {
        ssize_t used = gyre_http1_body_advance(&self->framing, bytes);
        if (used < 0) {
            self->error = (int)used;
            break;
        }
        gyre_consume(wire, (size_t)used);
        bytes = arrived(wire);
    }
    if (bytes.size > self->framing.available) bytes.size = (size_t)self->framing.available;
    return bytes;
}

static void take_off_wire(struct body_stream *self, size_t size) {
    gyre_consume(self->connection->stream, size);
    self->framing.available -= size;
}

/* Parks until the connection holds more than `held` bytes, or has ended. */
static int await_more(struct body_stream *self, size_t held) {
    gyre_stream *wire = self->connection->stream;
    wire->inactivity_limit = self->base.inactivity_limit;
    const char *data;
    self->awaiting = true;
    ssize_t count = gyre_peek(wire, held + 1, &data);
    self->awaiting = false;
    if (self->base.closed) return -EBADF;
    if (count > (ssize_t)held) return 0;
    if (count < 0 && count != -ECONNRESET && count != -GYRE_ETLS_TRUNCATED) return (int)count;
    if (count >= 0 && self->response.until_close)
        self->framing.available = held;
    else
        self->error = -GYRE_EHTTP_TRUNCATED;
    return 0;
}

static ssize_t show(gyre_slice bytes, const char **data) {
    *data = bytes.data;
    return (ssize_t)bytes.size;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct body_stream *self = (struct body_stream *)stream;
    for (;;) {
        gyre_slice joined = gyre_buffer_bytes(self->joined);
        if (!self->connection || (joined.size && joined.size >= min)) return show(joined, data);
        if (self->error) return self->error;
        gyre_slice piece = next_piece(self);
        bool ends_chunk = piece.size == self->framing.available;
        int err = 0;
        if (is_complete(self)) {
            let_go(self, true);
        } else if (!joined.size && (piece.size >= min || (ends_chunk && self->framing.done))) {
            return show(piece, data);
        } else if (piece.size && (joined.size || ends_chunk)) {
            if (!(err = gyre_buffer_append(&self->joined, piece.data, piece.size)))
                take_off_wire(self, piece.size);
        } else if (!self->error) {
            err = await_more(self, piece.size);
        }
        if (err) return err;
    }
}

static void consume(gyre_stream *stream, size_t size) {
    struct body_stream *self = (struct body_stream *)stream;
    if (self->joined || !self->connection) {
        gyre_buffer_consume(&self->joined, size);
        return;
    }
    take_off_wire(self, min_size(size, self->framing.available));
    if (is_complete(self)) let_go(self, true);
}

/* A task that is parked in a read wakes because the connection closes. Otherwise the connection
 * stays until `destroy`, as a reader may still be using bytes in its buffer. */
static int close_body(gyre_stream *stream) {
    struct body_stream *self = (struct body_stream *)stream;
    if (self->awaiting) let_go(self, false);
    return 0;
}

static void destroy(gyre_stream *stream) {
    struct body_stream *self = (struct body_stream *)stream;
    if (self->connection) {
        for (gyre_slice piece; !self->error && (piece = next_piece(self)).size;)
            take_off_wire(self, piece.size);
        let_go(self, is_complete(self));
    }
    gyre_url_free(self->response.owned_url);
    gyre_buffer_free(self->joined);
    gyre_buffer_free(self->home);
}

static gyre_slice moved(gyre_slice part, gyre_slice from, const char *to) {
    return (gyre_slice){part.size ? to + (part.data - from.data) : to, part.size};
}

int gyre__http1_response_new(struct connection *connection, const gyre_http1_head *head,
                             gyre_slice head_bytes, struct response **response) {
    static const gyre_stream_ops ops = {
        .fill = fill, .consume = consume, .close = close_body, .destroy = destroy};
    gyre_buffer *home = gyre_buffer_new(sizeof(struct body_stream) + head_bytes.size);
    if (!home) return -ENOMEM;
    struct body_stream *self = (struct body_stream *)home->data;
    self->base =
        (gyre_stream){.ops = &ops, .inactivity_limit = connection->stream->inactivity_limit};
    self->response.owned_url = NULL;
    self->response.visible = (gyre_http_response){
        .status = head->status,
        .version = 10 + head->minor_version,
        .reason = moved(head->reason, head_bytes, self->head),
        .fields = moved(head->fields, head_bytes, self->head),
        .length = head->framing == GYRE_HTTP1_LENGTH ? (int64_t)head->length : -1,
        .body = &self->base,
    };
    self->home = home;
    self->connection = connection;
    gyre_http1_body_init(&self->framing, head);
    self->joined = NULL;
    self->error = 0;
    self->awaiting = false;
    self->keep_alive = head->keep_alive;
    self->response.until_close = head->framing == GYRE_HTTP1_UNTIL_CLOSE;
    slice_copy(self->head, head_bytes);
    gyre_consume(connection->stream, head_bytes.size);
    if (is_complete(self)) let_go(self, true);
    *response = &self->response;
    return 0;
}
