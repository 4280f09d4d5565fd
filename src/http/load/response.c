#include "http/load/response.h"

#include "base/slice.h"
#include "base/util.h"

static int take_echo(struct load_response *self, const struct load_request *request,
                     gyre_slice *bytes) {
    size_t size = min_size(bytes->size, request->size - self->echoed);
    if (memcmp(bytes->data, request->batch->data + self->echoed, size) != 0) return -EBADMSG;
    *bytes = slice_skip(*bytes, size);
    if ((self->echoed += size) < request->size) return 0;
    self->echoed = 0;
    return 1;
}

static int take_head(struct load_response *self, const struct load_request *request,
                     gyre_slice *bytes) {
    gyre_http1_head head;
    do {
        ssize_t size =
            gyre_http1_parse_response(&head, *bytes, self->unfinished_head, request->is_head);
        self->unfinished_head = size ? 0 : bytes->size;
        if (size <= 0) return (int)size;
        *bytes = slice_skip(*bytes, (size_t)size);
    } while (head.status < 200 && head.status != 101);
    gyre_http1_body_init(&self->body, &head);
    self->status = head.status;
    self->in_body = true;
    self->until_close = head.framing == GYRE_HTTP1_UNTIL_CLOSE;
    self->is_last = !head.keep_alive || request->asks_to_close;
    return 1;
}

static int take_body(struct load_response *self, gyre_slice *bytes) {
    for (gyre_http1_body *body = &self->body;;) {
        size_t size = min_size(bytes->size, body->available);
        body->available -= size;
        *bytes = slice_skip(*bytes, size);
        if (body->done && !body->available) break;
        if (!bytes->size) return 0;
        ssize_t framing = gyre_http1_body_advance(body, *bytes);
        if (framing < 0) return (int)framing;
        *bytes = slice_skip(*bytes, (size_t)framing);
    }
    self->in_body = false;
    return 1;
}

int gyre__load_response_take(struct load_response *self, const struct load_request *request,
                             gyre_slice *bytes) {
    if (request->echo) return take_echo(self, request, bytes);
    int step = self->in_body ? 1 : take_head(self, request, bytes);
    return step <= 0 ? step : take_body(self, bytes);
}
