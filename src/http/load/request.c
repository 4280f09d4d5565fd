#include "http/load/request.h"

#include <gyre/error.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/client/client.h"
#include "http/http1_text.h"

enum {
    BATCH_SIZE = 16 * 1024 /* a TLS record */
};

#define ECHO_MESSAGE SLICE("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.\n")

static int append(gyre_buffer **text, gyre_slice first, gyre_slice second) {
    return gyre_buffer_append(text, first.data, first.size)
               ?: gyre_buffer_append(text, second.data, second.size);
}

static int parse_with_scheme(gyre_url **url, gyre_slice scheme, gyre_slice rest) {
    gyre_buffer *text = NULL;
    int err = append(&text, scheme, rest) ?: gyre_url_parse(url, text->data, text->end, NULL);
    gyre_buffer_free(text);
    return err;
}

/* The parser hides a default port, but only a port that was given is the same in both schemes. */
static int parse_echo_url(gyre_url **url, gyre_slice rest) {
    gyre_url *secure = NULL;
    int err = parse_with_scheme(url, SLICE("http://"), rest)
                  ?: parse_with_scheme(&secure, SLICE("https://"), rest);
    if (!err && secure->port != (*url)->port) err = -GYRE_EURL_PORT;
    gyre_url_free(secure);
    return err;
}

static int write_message(gyre_buffer **text, const struct message *message) {
    int err = append(text, message->method, SLICE(" "))
                  ?: append(text, message->url->target, SLICE(" HTTP/1.1\r\n"));
    for (size_t i = 0; !err && i < message->header_count; i++)
        err = append(text, message->headers[i].name, SLICE(": "))
                  ?: append(text, message->headers[i].value, SLICE("\r\n"));
    char length[48] = "";
    if (message->has_body)
        snprintf(length, sizeof length, "Content-Length: %zu\r\n", message->body.size);
    return err ?: append(text, slice_of(length), SLICE("\r\n")) ?: append(text, message->body, SLICE(""));
}

static bool is_sendable(const gyre_load_options *options) {
    for (const char *const *line = options->headers; line && *line; line++)
        if (!gyre_http_is_sendable_header(*line)) return false;
    return !options->method || gyre_http_is_token(slice_of(options->method));
}

static int make_http_request(struct load_request *self, const gyre_load_options *options) {
    if (!is_sendable(options)) return -EINVAL;
    const gyre_http_client_options client = {.tls = options->tls, .http1_only = true, .proxy = ""};
    int err = gyre_http_client_new(&self->client, &client);
    if (!err && self->url->secure) err = gyre__client_tls(self->client, &self->tls);
    if (err) return err;
    /* Compressing would be other work than the user asked to measure. */
    static const char *const uncoded[] = {"Accept-Encoding:", NULL};
    const gyre_http_request request = {.method = options->method
                                                     ?: options->body.size ? "POST"
                                                                           : NULL,
                                       .url = self->url,
                                       .headers = uncoded,
                                       .portable_headers = options->headers,
                                       .body = options->body};
    struct message message;
    err = gyre__message_init(&message, self->client, &request, self->url)
              ?: write_message(&self->batch, &message);
    self->is_head = slice_equal(message.method, SLICE("HEAD"));
    self->asks_to_close = message.asks_to_close;
    gyre__message_free(&message);
    return err;
}

static int make_echo_request(struct load_request *self, const gyre_load_options *options) {
    if (options->method || (options->headers && *options->headers)) return -EINVAL;
    return append(&self->batch, options->body.size ? options->body : ECHO_MESSAGE, SLICE(""));
}

static int repeat(struct load_request *self, size_t most) {
    gyre_buffer *one = self->batch;
    self->size = one->end;
    self->copies = max_size(1, min_size(most, BATCH_SIZE / self->size));
    if (self->copies == 1) return 0;
    self->batch = NULL;
    int err = 0;
    for (size_t i = 0; !err && i < self->copies; i++)
        err = gyre_buffer_append(&self->batch, one->data, one->end);
    gyre_buffer_free(one);
    return err;
}

int gyre__load_request_init(struct load_request *self, const gyre_load_options *options) {
    gyre_slice text = slice_of(options->url ?: "");
    self->echo = slice_take_any_case(&text, SLICE("tcp://"));
    int err = self->echo ? parse_echo_url(&self->url, text)
                         : gyre_url_parse(&self->url, text.data, text.size, NULL);
    if (!err) err = append(&self->host, self->url->host, (gyre_slice){"", 1});
    if (!err) err = (self->echo ? make_echo_request : make_http_request)(self, options);
    return err ?: repeat(self, options->pipeline);
}

void gyre__load_request_free(struct load_request *self) {
    gyre_url_free(self->url);
    gyre_buffer_free(self->host);
    gyre_buffer_free(self->batch);
    gyre_http_client_free(self->client);
}
