/* One HTTP/2 request, up to the head of its response. */
#include <gyre/error.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "http/client/http2.h"

enum {
    ADDED_HEADERS = 5
};

static nghttp2_nv pair(gyre_slice name, gyre_slice value) {
    return (nghttp2_nv){(uint8_t *)name.data, (uint8_t *)value.data, name.size, value.size,
                        NGHTTP2_NV_FLAG_NONE};
}

static bool is_for_http1(gyre_slice name) {
    static const gyre_slice names[] = {{"connection", 10},
                                       {"keep-alive", 10},
                                       {"proxy-connection", 16},
                                       {"te", 2},
                                       {"upgrade", 7}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (slice_equal_any_case(name, names[i])) return true;
    return false;
}

static size_t list_headers(nghttp2_nv *pairs, const struct message *message, char length[24]) {
    pairs[0] = pair(SLICE(":method"), message->method);
    pairs[1] = pair(SLICE(":scheme"), SLICE("https"));
    pairs[2] = pair(SLICE(":authority"), message->url->authority);
    pairs[3] = pair(SLICE(":path"), message->url->target);
    size_t count = 4;
    for (const gyre_http_header *header = message->headers;
         header < message->headers + message->header_count; header++) {
        if (slice_equal_any_case(header->name, SLICE("host")))
            pairs[2] = pair(SLICE(":authority"), header->value);
        else if (!is_for_http1(header->name))
            pairs[count++] = pair(header->name, header->value);
    }
    if (message->has_body && message->body_size >= 0)
        pairs[count++] =
            pair(SLICE("content-length"),
                 (gyre_slice){length, (size_t)sprintf(length, "%" PRId64, message->body_size)});
    return count;
}

static ssize_t read_upload(nghttp2_session *engine, int32_t id, uint8_t *out, size_t room,
                           uint32_t *flags, nghttp2_data_source *unused, void *session) {
    struct h2_exchange *self = nghttp2_session_get_stream_user_data(engine, id);
    if (!self || (!self->upload.size && !self->upload_ends)) return NGHTTP2_ERR_DEFERRED;
    size_t size = min_size(room, self->upload.size);
    if (size) memcpy(out, self->upload.data, size);
    self->upload = slice_skip(self->upload, size);
    if (!self->upload.size && self->upload_ends) *flags |= NGHTTP2_DATA_FLAG_EOF;
    gyre_waitlist_wake(&self->waiter, 0);
    return (ssize_t)size;
}

static int submit(struct h2_exchange *self, const struct message *message) {
    struct h2_session *session = self->session;
    if (session->failed || !nghttp2_session_check_request_allowed(session->engine)) {
        session->connection->spent = true;
        return -GYRE_EHTTP_REFUSED;
    }
    gyre_buffer *storage =
        gyre_buffer_new((ADDED_HEADERS + message->header_count) * sizeof(nghttp2_nv));
    if (!storage) return -ENOMEM;
    nghttp2_nv *pairs = (nghttp2_nv *)storage->data;
    char length[24];
    const nghttp2_data_provider provider = {.read_callback = read_upload};
    int32_t id =
        nghttp2_submit_request(session->engine, NULL, pairs, list_headers(pairs, message, length),
                               message->body_size ? &provider : NULL, self);
    gyre_buffer_free(storage);
    if (id < 0) return -ENOMEM;
    self->id = id;
    list_append(&session->exchanges, &self->link);
    gyre__h2_send_soon(session);
    return 0;
}

static bool wants_upload(const struct h2_exchange *self) {
    return self->id && !self->complete && !(self->has_head && self->response.visible.status >= 300);
}

static int upload(struct h2_exchange *self, gyre_slice piece, bool is_last) {
    if (!wants_upload(self)) return 0;
    self->upload = piece;
    self->upload_ends = is_last;
    nghttp2_session_resume_data(self->session->engine, self->id);
    gyre__h2_send_soon(self->session);
    int err = 0;
    while (!err && self->upload.size && wants_upload(self))
        err = gyre__h2_await(self);
    if (self->upload.size) self->upload_ends = false;
    self->upload = SLICE("");
    return err;
}

static int upload_stream(struct h2_exchange *self, const struct message *message) {
    gyre_slice piece;
    for (uint64_t sent = 0; wants_upload(self); sent += piece.size) {
        int err =
            gyre__message_next_piece(message, sent, &piece) ?: upload(self, piece, !piece.size);
        if (err || !piece.size) return err;
        gyre_consume(message->body_stream, piece.size);
    }
    return 0;
}

int gyre__h2_exchange(struct connection *connection, const struct message *message,
                      struct response **response) {
    gyre_buffer *home = gyre_buffer_new(sizeof(struct h2_exchange));
    if (!home) return -ENOMEM;
    struct h2_exchange *self = (struct h2_exchange *)home->data;
    *self = (struct h2_exchange){.body.ops = &gyre__h2_body_ops,
                                 .home = home,
                                 .session = connection->session,
                                 .window = FIRST_WINDOW};
    gyre_stream_set_inactivity_limit(&self->body, connection->client->options.inactivity_limit);
    int err = submit(self, message);
    if (!err && message->body_stream) err = upload_stream(self, message);
    if (!err && message->body.size) err = upload(self, message->body, true);
    while (!err && !self->has_head)
        err = self->error ?: gyre__h2_await(self);
    if (err) {
        gyre__h2_abandon(self);
        gyre__h2_exchange_free(self);
        return err;
    }
    gyre_http_response *visible = &self->response.visible;
    visible->version = 20;
    visible->reason = SLICE("");
    visible->fields = gyre_buffer_bytes(self->fields);
    visible->body = &self->body;
    if (visible->status == 204 || visible->status == 304 ||
        slice_equal(message->method, SLICE("HEAD")) || (self->complete && !self->arrival))
        visible->length = 0;
    *response = &self->response;
    return 0;
}
