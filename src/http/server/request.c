/* A request's head as strings. */
#include <gyre/url.h>

#include "http/http1_text.h"
#include "http/server/server.h"
#include "http/url_text.h"

/* The runs of an exchange's text. */
enum run {
    HEAD,
    VALUES, /* the path, the query's names and values, and headers' values */
    SEGMENTS,
    RUNS
};

/* Where a string made from `source`, which lies in the head, belongs. */
static char *place_for(const struct server_exchange *self, enum run run, const char *source) {
    return (char *)source + run * self->head_size;
}

static const char *decode_into(char *out, gyre_slice raw) {
    out[gyre_percent_decode(out, raw)] = '\0';
    return out;
}

const char *gyre__request_decode_segment(const struct server_exchange *self, gyre_slice raw) {
    if (!raw.size) return "";
    return decode_into(place_for(self, SEGMENTS, raw.data), raw);
}

static gyre_slice in_copy(const struct server_exchange *self, gyre_slice part, gyre_slice bytes) {
    return (gyre_slice){self->text->data + (part.data - bytes.data), part.size};
}

static const char *terminated(gyre_slice word) {
    *(char *)slice_end(word) = '\0';
    return word.data;
}

/* Leaves what follows the authority of an absolute URL. Returns whether the form is allowed. */
static bool find_path(gyre_slice *target, gyre_slice method) {
    if (likely(target->data[0] == '/')) return true;
    if (slice_equal(method, SLICE("CONNECT"))) return true;
    if (slice_equal(*target, SLICE("*"))) return slice_equal(method, SLICE("OPTIONS"));
    return (slice_take_any_case(target, SLICE("http://")) ||
            slice_take_any_case(target, SLICE("https://"))) &&
           http_take_all(target, HTTP_HOST).size &&
           (!target->size || target->data[0] == '/' || target->data[0] == '?');
}

static int read_target(struct server_exchange *self, gyre_slice method, gyre_slice target) {
    unsigned classes = url_classes_in(target);
    bool escaped = classes & URL_PERCENT;
    if ((classes & URL_HASH) || (escaped && strstr(target.data, "%00")) ||
        !find_path(&target, method))
        return -GYRE_EHTTP_TARGET;
    const char *mark = classes & URL_QUESTION_MARK ? strchr(target.data, '?') : NULL;
    gyre_slice path = mark ? slice_between(target.data, mark) : target;
    if (mark) self->visible.query = mark + 1;
    self->raw_path = path.size ? path : SLICE("/");
    self->visible.path = path.size && (mark || escaped)
                             ? decode_into(place_for(self, VALUES, path.data), path)
                             : self->raw_path.data;
    return 0;
}

int gyre__request_open(struct server_exchange *self, const gyre_http1_head *head,
                       gyre_slice bytes) {
    self->is_head = slice_equal(head->method, SLICE("HEAD"));
    if (!(self->text = gyre_buffer_new(RUNS * bytes.size))) return -ENOMEM;
    slice_copy(self->text->data, bytes);
    self->head_size = bytes.size;
    self->keep_alive = head->keep_alive;
    self->may_upgrade = head->upgrade;
    gyre_slice method = in_copy(self, head->method, bytes);
    gyre_slice target = in_copy(self, head->target, bytes);
    self->visible.method = terminated(method);
    self->visible.target = terminated(target);
    self->visible.version = head->minor_version ? 11 : 10;
    self->visible.fields = in_copy(self, head->fields, bytes);
    self->visible.length = head->framing == GYRE_HTTP1_LENGTH ? (int64_t)head->length : -1;
    return read_target(self, method, target) ?: head->expects_other ? -GYRE_EHTTP_EXPECTATION : 0;
}

const char *gyre_http_request_header(const gyre_http_exchange *exchange, const char *name) {
    gyre_slice wanted = slice_of(name);
    gyre_http_header header;
    for (gyre_slice fields = exchange->fields; gyre_http1_next_header(&fields, &header);) {
        if (!slice_equal_any_case(header.name, wanted)) continue;
        char *value = place_for(exchange_of(exchange), VALUES, header.name.data);
        *slice_copy(value, header.value) = '\0';
        return value;
    }
    return NULL;
}

static const char *decode_form_text(const struct server_exchange *self, gyre_slice raw) {
    char *out = place_for(self, VALUES, raw.data);
    slice_copy(out, raw);
    for (size_t i = 0; i < raw.size; i++)
        if (out[i] == '+') out[i] = ' ';
    return decode_into(out, (gyre_slice){out, raw.size});
}

bool gyre_http_next_query(const gyre_http_exchange *exchange, size_t *cursor, const char **name,
                          const char **value) {
    const char *start = exchange->query + *cursor;
    start += strspn(start, "&");
    if (!*start) return false;
    const char *equals = start + strcspn(start, "=&"), *end = strchrnul(equals, '&');
    *name = decode_form_text(exchange_of(exchange), slice_between(start, equals));
    *value = equals == end
                 ? ""
                 : decode_form_text(exchange_of(exchange), slice_between(equals + 1, end));
    *cursor = (size_t)(end - exchange->query);
    return true;
}

const char *gyre_http_query(const gyre_http_exchange *exchange, const char *name) {
    const char *found, *value;
    for (size_t cursor = 0; gyre_http_next_query(exchange, &cursor, &found, &value);)
        if (strcmp(found, name) == 0) return value;
    return NULL;
}

int gyre_http_peer_address(const gyre_http_exchange *exchange, gyre_address *address) {
    return gyre_stream_peer_address(exchange_of(exchange)->session->wire, address);
}
