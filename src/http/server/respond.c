/* Responses that take one call. */
#include "base/format.h"
#include "http/http1_text.h"
#include "http/server/server.h"

enum {
    COPY_LIMIT = 32 * 1024, /* a larger body goes from the handler's memory */
};

int gyre_http_respond(gyre_http_exchange *exchange, int status, const char *type, const void *body,
                      size_t size) {
    struct server_exchange *self = exchange_of(exchange);
    struct session *session = self->session;
    if (size > INT64_MAX || (size && !body && !self->is_head)) return -EINVAL;
    bool copied = size <= COPY_LIMIT;
    int err = gyre__response_begin(self, status, type, (int64_t)size, copied ? size : 0);
    if (err) return err;
    self->response.state = COMPLETE;
    if (self->response.bodiless || !size) return gyre__output_limit(session);
    gyre_slice bytes = {body, size};
    err = copied ? gyre__output_add(session, bytes) ?: gyre__output_limit(session)
                 : gyre__output_send(session, bytes);
    if (!err) self->response.sent = size;
    return err;
}

int gyre_http_respondf(gyre_http_exchange *exchange, int status, const char *type,
                       const char *format, ...) {
    char small[512], *text;
    va_list args;
    va_start(args, format);
    int size = format_text(&text, small, sizeof small, format, args);
    va_end(args);
    if (size < 0) return size;
    int err = gyre_http_respond(exchange, status, type, text, (size_t)size);
    if (text != small) gyre_free(text);
    return err;
}

int gyre_http_respond_status(gyre_http_exchange *exchange, int status) {
    return gyre_http_respondf(exchange, status, GYRE_HTTP_TEXT, "%d %s\n", status,
                              gyre_http_reason(status));
}

int gyre_http_respond_file(gyre_http_exchange *exchange, int status, const char *type, int fd,
                           off_t offset, uint64_t size) {
    struct server_exchange *self = exchange_of(exchange);
    struct response *response = &self->response;
    if (offset < 0 || size > (uint64_t)(INT64_MAX - offset)) return -EINVAL;
    int err = gyre__response_begin(self, status, type, (int64_t)size, 0);
    if (err) return err;
    response->state = COMPLETE;
    if (response->bodiless || !size) return gyre__output_limit(self->session);
    return gyre__response_send_file(self, fd, offset, size);
}

static bool lists(gyre_slice list, gyre_slice wanted) {
    for (;;) {
        const char *comma = memchr(list.data, ',', list.size);
        gyre_slice item = slice_trim(comma ? slice_between(list.data, comma) : list);
        if (item.size && slice_equal_any_case(item, wanted)) return true;
        if (!comma) return false;
        list = slice_between(comma + 1, slice_end(list));
    }
}

static bool offers(const struct server_exchange *self, const char *protocol) {
    gyre_http_header header;
    for (gyre_slice fields = self->visible.fields; gyre_http1_next_header(&fields, &header);)
        if (slice_equal_any_case(header.name, SLICE("upgrade")) &&
            lists(header.value, slice_of(protocol)))
            return true;
    return false;
}

int gyre_http_upgrade(gyre_http_exchange *exchange, const char *protocol, gyre_stream **stream) {
    struct server_exchange *self = exchange_of(exchange);
    struct session *session = self->session;
    if (!self->may_upgrade || !offers(self, protocol) || !request_body_ended(&self->request_body))
        return -EPROTO;
    int err = gyre__response_switch(self, protocol);
    if (err) return err;
    gyre__watch_end(session);
    if ((err = gyre__output_send(session, SLICE("")))) return err;
    gyre_stream_set_inactivity_limit(session->wire, 0);
    *stream = session->wire;
    return 0;
}
