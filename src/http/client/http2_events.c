/* What nghttp2 tells us. These run inside its calls, so they only take notes and wake tasks. */
#include <gyre/error.h>
#include <stdlib.h>

#include "base/slice.h"
#include "http/client/http2.h"

static struct h2_exchange *exchange_of(nghttp2_session *engine, int32_t id) {
    return nghttp2_session_get_stream_user_data(engine, id);
}

void gyre__h2_end_exchange(struct h2_exchange *exchange, int error) {
    if (!exchange->complete && !exchange->error) exchange->error = error;
    gyre__h2_detach(exchange);
    gyre_waitlist_wake(&exchange->waiter, 0);
}

/* Headers are kept as HTTP/1 would have sent them. nghttp2 has checked them, and ends each in NUL.
 */
static int keep_header(struct h2_exchange *exchange, gyre_slice name, gyre_slice value) {
    gyre_http_response *response = &exchange->response.visible;
    if (name.data[0] == ':') { /* :status, which may follow an interim response */
        response->status = (int)strtol(value.data, NULL, 10);
        response->length = -1;
        if (exchange->fields) exchange->fields->end = 0;
        return 0;
    }
    if (slice_equal(name, SLICE("content-length")))
        response->length = strtoll(value.data, NULL, 10);
    if ((exchange->head_size += name.size + value.size + 4) > GYRE_HTTP_HEAD_MAX)
        return -GYRE_EHTTP_HEAD_TOO_LARGE;
    return gyre_buffer_append(&exchange->fields, name.data, name.size) ?: gyre_buffer_append(&exchange->fields, ": ", 2)
           ?: gyre_buffer_append(&exchange->fields, value.data, value.size) ?: gyre_buffer_append(&exchange->fields, "\r\n", 2);
}

static int on_header(nghttp2_session *engine, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *session) {
    struct h2_exchange *exchange = exchange_of(engine, frame->hd.stream_id);
    if (!exchange || exchange->has_head) return 0;
    int err = keep_header(exchange, (gyre_slice){(const char *)name, name_size},
                          (gyre_slice){(const char *)value, value_size});
    if (err) gyre__h2_end_exchange(exchange, err);
    return err ? NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE : 0;
}

static int on_data(nghttp2_session *engine, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *session) {
    struct h2_exchange *exchange = exchange_of(engine, id);
    if (nghttp2_session_consume_connection(engine, size) != 0) return NGHTTP2_ERR_CALLBACK_FAILURE;
    if (!exchange || exchange->error || !size) return 0;
    /* A large body's frames are given room at once, or the buffer would be copied as it grew. */
    if (!exchange->arrival && exchange->received > FIRST_WINDOW)
        exchange->arrival = gyre_buffer_new(FIRST_WINDOW);
    exchange->received += size;
    exchange->error = gyre_buffer_append(&exchange->arrival, data, size);
    gyre_waitlist_wake(&exchange->waiter, 0);
    return 0;
}

static int on_frame(nghttp2_session *engine, const nghttp2_frame *frame, void *session) {
    struct connection *connection = ((struct h2_session *)session)->connection;
    connection->greeted |= frame->hd.type == NGHTTP2_SETTINGS;
    connection->reused |= frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.last_stream_id;
    if (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA) return 0;
    struct h2_exchange *exchange = exchange_of(engine, frame->hd.stream_id);
    if (!exchange) return 0;
    exchange->has_head |= exchange->response.visible.status >= 200;
    exchange->complete |= (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) && !exchange->error;
    if (!exchange->has_head) return 0;
    connection->reused = true;
    gyre_waitlist_wake(&exchange->waiter, 0);
    return 0;
}

/* A stream can close with NO_ERROR and yet be unanswered: only END_STREAM makes it complete. */
static int on_stream_close(nghttp2_session *engine, int32_t id, uint32_t code, void *session) {
    struct h2_exchange *exchange = exchange_of(engine, id);
    if (!exchange) return 0;
    gyre__h2_end_exchange(exchange, exchange->has_head               ? -GYRE_EHTTP_TRUNCATED
                                    : code == NGHTTP2_REFUSED_STREAM ? -GYRE_EHTTP_REFUSED
                                    : code == NGHTTP2_PROTOCOL_ERROR ? -GYRE_EHTTP2_PROTOCOL
                                                                     : -ECONNRESET);
    return 0;
}

static int on_frame_sent(nghttp2_session *engine, const nghttp2_frame *frame, void *session) {
    if (frame->hd.type == NGHTTP2_GOAWAY && frame->goaway.error_code)
        ((struct h2_session *)session)->broken_rules = true;
    return 0;
}

void gyre__h2_set_callbacks(nghttp2_session_callbacks *callbacks) {
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    nghttp2_session_callbacks_set_on_frame_send_callback(callbacks, on_frame_sent);
}
