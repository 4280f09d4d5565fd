/* Chunk framing, read a byte at a time so that it may be split anywhere. */
#include "http/http1_text.h"

#include <gyre/error.h>
#include <gyre/http1.h>

typedef enum chunk_state {
    MALFORMED,
    SIZE_START,
    SIZE,
    BEFORE_SEMICOLON,
    DATA_END,
    TRAILER_START,
    /* A response's extensions and trailers are passed over. */
    IGNORED_EXTENSIONS,
    IGNORED_TRAILER,
    /* A request's are held to the grammar. */
    EXTENSION_START,
    EXTENSION_NAME,
    BEFORE_EQUALS,
    VALUE_START,
    VALUE_TOKEN,
    VALUE_QUOTED,
    VALUE_ESCAPED,
    VALUE_END,
    TRAILER_NAME,
    TRAILER_VALUE,
} chunk_state;

void gyre_http1_body_init(gyre_http1_body *body, const gyre_http1_head *head) {
    bool chunked = head->framing == GYRE_HTTP1_CHUNKED;
    *body = (gyre_http1_body){.done = !chunked, .strict = head->method.size, .state = SIZE_START};
    if (!chunked) body->available = head->framing == GYRE_HTTP1_LENGTH ? head->length : UINT64_MAX;
}

static int hex_value(char c) {
    if (c >= '0' && c <= '9') return c - '0';
    c = ascii_lower(c);
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static chunk_state seek_semicolon(const gyre_http1_body *body, char c) {
    if (c == ';') return body->strict ? EXTENSION_START : IGNORED_EXTENSIONS;
    return http_classes_of(c) & HTTP_BLANK ? BEFORE_SEMICOLON : MALFORMED;
}

static chunk_state read_size(gyre_http1_body *body, char c) {
    int digit = hex_value(c);
    if (digit < 0) return body->state == SIZE ? seek_semicolon(body, c) : MALFORMED;
    if (body->chunk_size > INT64_MAX / 16) return MALFORMED;
    body->chunk_size = body->chunk_size * 16 + (unsigned)digit;
    return SIZE;
}

static chunk_state seek_equals(const gyre_http1_body *body, char c) {
    if (c == '=') return VALUE_START;
    return http_classes_of(c) & HTTP_BLANK ? BEFORE_EQUALS : seek_semicolon(body, c);
}

/* The state after a byte that is no part of a line break. */
static chunk_state read_within_line(gyre_http1_body *body, char c) {
    unsigned classes = http_classes_of(c);
    bool token = classes & HTTP_TOKEN, blank = classes & HTTP_BLANK;
    if (body->strict && !(classes & HTTP_VALUE)) return MALFORMED;
    switch (body->state) {
    case SIZE_START:
    case SIZE:
        return read_size(body, c);
    case BEFORE_SEMICOLON:
    case VALUE_END:
        return seek_semicolon(body, c);
    case EXTENSION_START:
        return token ? EXTENSION_NAME : blank ? EXTENSION_START : MALFORMED;
    case EXTENSION_NAME:
        return token ? EXTENSION_NAME : seek_equals(body, c);
    case BEFORE_EQUALS:
        return seek_equals(body, c);
    case VALUE_START:
        if (c == '"') return VALUE_QUOTED;
        return token ? VALUE_TOKEN : blank ? VALUE_START : MALFORMED;
    case VALUE_TOKEN:
        return token ? VALUE_TOKEN : seek_semicolon(body, c);
    case VALUE_QUOTED:
        return c == '"' ? VALUE_END : c == '\\' ? VALUE_ESCAPED : VALUE_QUOTED;
    case VALUE_ESCAPED:
        return VALUE_QUOTED;
    case TRAILER_START:
        return !body->strict ? IGNORED_TRAILER : token ? TRAILER_NAME : MALFORMED;
    case TRAILER_NAME:
        return token ? TRAILER_NAME : c == ':' ? TRAILER_VALUE : MALFORMED;
    case TRAILER_VALUE:
    case IGNORED_EXTENSIONS:
    case IGNORED_TRAILER:
        return body->state;
    default:
        return MALFORMED;
    }
}

static chunk_state start_chunk(gyre_http1_body *body) {
    body->available = body->chunk_size;
    body->chunk_size = 0;
    if (!body->available) return TRAILER_START;
    body->overhead = 0;
    return DATA_END;
}

static chunk_state end_line(gyre_http1_body *body) {
    switch (body->state) {
    case BEFORE_SEMICOLON:
        return body->strict ? MALFORMED : start_chunk(body);
    case SIZE:
    case IGNORED_EXTENSIONS:
    case EXTENSION_NAME:
    case VALUE_TOKEN:
    case VALUE_END:
        return start_chunk(body);
    case DATA_END:
        return SIZE_START;
    case TRAILER_START:
        body->done = true;
        return TRAILER_START;
    case IGNORED_TRAILER:
    case TRAILER_VALUE:
        return TRAILER_START;
    default:
        return MALFORMED;
    }
}

static chunk_state read_byte(gyre_http1_body *body, char c) {
    if (++body->overhead > GYRE_HTTP_HEAD_MAX) return MALFORMED;
    bool after_cr = body->after_cr;
    body->after_cr = c == '\r';
    if (c == '\n') return after_cr || !body->strict ? end_line(body) : MALFORMED;
    bool ignoring = body->state == IGNORED_EXTENSIONS || body->state == IGNORED_TRAILER;
    if (after_cr && !ignoring) return MALFORMED;
    return c == '\r' ? body->state : read_within_line(body, c);
}

ssize_t gyre_http1_body_advance(gyre_http1_body *body, gyre_slice bytes) {
    size_t used = 0;
    while (used < bytes.size && !body->available && !body->done && body->state != MALFORMED)
        body->state = (uint8_t)read_byte(body, bytes.data[used++]);
    return body->state == MALFORMED ? -GYRE_EHTTP_CHUNK : (ssize_t)used;
}
