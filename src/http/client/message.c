/* Which headers a request gets. */
#include <gyre/error.h>
#include <openssl/evp.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/client/client.h"
#include "http/http1_text.h"

enum {
    OWN_HEADERS_MAX = 8
};

/* As in curl, "Name;" stands for a header whose value is empty. */
static bool asks_for_empty_value(const char *line) {
    return !strchr(line, ':') && slice_ends_with(slice_of(line), SLICE(";"));
}

static gyre_http_header split(const char *line) {
    const char *colon = strchrnul(line, ':') - asks_for_empty_value(line);
    return (gyre_http_header){slice_between(line, colon),
                              slice_trim(slice_of(*colon ? colon + 1 : colon))};
}

static bool is(gyre_http_header header, gyre_slice name) {
    return slice_equal_any_case(header.name, name);
}

bool gyre_http_is_sendable_header(const char *line) {
    gyre_http_header header = split(line);
    return *slice_end(header.name) && gyre_http_is_token(header.name) &&
           gyre_http_is_value(slice_of(slice_end(header.name))) &&
           !is(header, SLICE("content-length")) && !is(header, SLICE("transfer-encoding"));
}

static int append_credentials(gyre_buffer **text, const gyre_url *url) {
    gyre_buffer *buffer = *text = gyre_buffer_new(url->username.size + 1 + url->password.size);
    if (!buffer) return -ENOMEM;
    buffer->end = gyre_url_credentials(buffer->data, url);
    return 0;
}

int gyre__basic_authorization(gyre_buffer **value, const gyre_url *url, const char *credentials) {
    bool in_url = url->username.size || url->password.size;
    if (!in_url && !credentials) return 0;
    gyre_buffer *plain = NULL;
    int err = in_url ? append_credentials(&plain, url)
                     : gyre_buffer_append(&plain, credentials, strlen(credentials));
    if (!err && !in_url && !strchr(credentials, ':')) err = gyre_buffer_append(&plain, ":", 1);
    gyre_slice text = gyre_buffer_bytes(plain);
    if (!err && (*value = gyre_buffer_new(16 + 2 * text.size))) {
        char *out = slice_copy((*value)->data, SLICE("Basic "));
        out +=
            EVP_EncodeBlock((unsigned char *)out, (const unsigned char *)text.data, (int)text.size);
        (*value)->end = (size_t)(out - (*value)->data);
    }
    gyre_buffer_free(plain);
    return *value ? 0 : -ENOMEM;
}

static void add(struct message *self, gyre_slice name, gyre_slice value) {
    if (value.size) self->headers[self->header_count++] = (gyre_http_header){name, value};
}

static void remove_own(struct message *self, size_t *own_count, gyre_slice name) {
    for (size_t i = 0; i < *own_count; i++) {
        if (!is(self->headers[i], name)) continue;
        memmove(self->headers + i, self->headers + i + 1,
                (--self->header_count - i) * sizeof *self->headers);
        --*own_count;
        return;
    }
}

/* Cookies gather into one header, with the jar's. */
static int add_given(struct message *self, size_t *own_count, const char *const *lines) {
    for (; lines && *lines; lines++) {
        gyre_http_header header = split(*lines);
        if (is(header, SLICE("proxy-authorization")) && !self->through_proxy)
            continue; /* not the server's */
        if (is(header, SLICE("cookie")) && !header.value.size) {
            self->wants_jar = false;
        } else if (is(header, SLICE("cookie"))) {
            int err = self->cookies ? gyre_buffer_append(&self->cookies, "; ", 2) : 0;
            if (err ||
                (err = gyre_buffer_append(&self->cookies, header.value.data, header.value.size)))
                return err;
        } else {
            remove_own(self, own_count, header.name);
            if (header.value.size || *slice_end(header.name) == ';')
                self->headers[self->header_count++] = header;
        }
        self->wants_decoding &= !is(header, SLICE("accept-encoding"));
        self->asks_to_close |= is(header, SLICE("connection")) && strcasestr(*lines, "close");
    }
    return 0;
}

static size_t count_lines(const char *const *lines) {
    size_t count = 0;
    while (lines && lines[count])
        count++;
    return count;
}

static bool expects_body(gyre_slice method) {
    return slice_equal(method, SLICE("POST")) || slice_equal(method, SLICE("PUT")) ||
           slice_equal(method, SLICE("PATCH"));
}

static bool same_origin(const gyre_url *a, const gyre_url *b) {
    return a == b || (a->secure == b->secure && slice_equal(a->authority, b->authority));
}

/* Were x.tar.gz compressed once more, its label would not tell one layer from two. */
static gyre_slice codings_for(const gyre_url *url, const gyre_url *first_url) {
    gyre_coding format;
    return gyre__names_compressed_file(url, &format) ||
                   (url != first_url && gyre__names_compressed_file(first_url, &format))
               ? SLICE("identity")
               : SLICE("gzip, deflate, br, zstd");
}

int gyre__message_init(struct message *self, gyre_http_client *client,
                       const gyre_http_request *request, const gyre_url *first_url) {
    const gyre_url *url = request->url;
    bool trusted = same_origin(url, first_url);
    const char *const *private_headers = trusted ? request->headers : NULL;
    self->method = request->method ? slice_of(request->method) : SLICE("GET");
    self->url = url;
    self->body = request->body;
    self->body_stream = request->body_stream;
    self->body_size = !request->body_stream ? (int64_t)request->body.size : (int64_t)request->body_stream_size ?: -1;
    self->has_body = self->body_size || (request->method && expects_body(self->method));
    self->wants_decoding = self->wants_jar = true;
    self->asks_to_close = false;
    self->header_count = 0;
    self->cookies = self->authorization = NULL;
    size_t most =
        OWN_HEADERS_MAX + count_lines(private_headers) + count_lines(request->portable_headers);
    if (!(self->storage = gyre_buffer_new(most * sizeof(gyre_http_header)))) return -ENOMEM;
    self->headers = (gyre_http_header *)self->storage->data;

    int err =
        gyre__basic_authorization(&self->authorization, url, trusted ? request->credentials : NULL);
    const struct proxy *proxy = url->secure ? NULL : gyre__proxy_for(client, url);
    self->through_proxy = proxy;
    add(self, SLICE("Host"), url->authority);
    add(self, SLICE("User-Agent"), client->user_agent);
    add(self, SLICE("Accept"), SLICE("*/*"));
    add(self, SLICE("Accept-Encoding"), codings_for(url, first_url));
    add(self, SLICE("Authorization"), gyre_buffer_bytes(self->authorization));
    if (proxy) add(self, SLICE("Proxy-Authorization"), gyre_buffer_bytes(proxy->authorization));
    size_t own_count = self->header_count;
    if (!err)
        err = add_given(self, &own_count, private_headers)
                  ?: add_given(self, &own_count, request->portable_headers);
    if (!err && self->wants_jar && client->options.cookies)
        err = gyre_cookies_append(client->options.cookies, url, &self->cookies);
    add(self, SLICE("Cookie"), gyre_buffer_bytes(self->cookies));
    return err;
}

bool gyre__may_be_repeated(const struct message *self) {
    static const char *const idempotent[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"};
    for (size_t i = 0; i < COUNT_OF(idempotent); i++)
        if (slice_equal(self->method, slice_of(idempotent[i]))) return !self->body_stream;
    return false;
}

int gyre__message_next_piece(const struct message *self, uint64_t sent, gyre_slice *piece) {
    ssize_t count = gyre_peek(self->body_stream, 1, &piece->data);
    if (count < 0) return (int)count;
    piece->size = (size_t)count;
    if (self->body_size < 0) return 0;
    uint64_t left = (uint64_t)self->body_size - sent;
    return piece->size > left ? -EMSGSIZE : left && !count ? -GYRE_EEOF : 0;
}

void gyre__message_free(struct message *self) {
    gyre_buffer_free(self->storage);
    if (self->cookies) gyre_buffer_free(self->cookies);
    if (self->authorization) gyre_buffer_free(self->authorization);
}
