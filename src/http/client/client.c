/* Requests, whatever the version of HTTP. */
#include "http/client/client.h"

#include <gyre/clock.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>
#include <netinet/tcp.h>

#include "base/slice.h"
#include "base/util.h"

int gyre_http_client_new(gyre_http_client **client, const gyre_http_client_options *options) {
    gyre_http_client_options settled = options ? *options : (gyre_http_client_options){0};
    settled.per_host = settled.per_host ?: 64;
    settled.max_idle = settled.max_idle ?: 256;
    settled.idle_limit = settled.idle_limit ?: GYRE_SEC(60);
    settled.silence_limit = settled.silence_limit ?: GYRE_SEC(30);
    gyre_slice user_agent = slice_of(settled.user_agent ?: "gyre/" GYRE_VERSION);
    if (!gyre_http_is_value(user_agent) || settled.idle_limit < 0 || settled.silence_limit < 0)
        return -EINVAL;

    gyre_http_client *self = gyre_alloc_zeroed(sizeof *self + user_agent.size);
    if (!self) return -ENOMEM;
    self->options = settled;
    self->user_agent = slice_between(self->text, slice_copy(self->text, user_agent));
    gyre_timer_unref(&self->idle_timer);
    *client = self;
    return 0;
}

static bool is_sendable_header(const char *line) {
    const char *colon = strchr(line, ':');
    if (!colon) return false;
    gyre_slice name = slice_between(line, colon);
    return gyre_http_is_token(name) && gyre_http_is_value(slice_of(colon + 1)) &&
           !slice_equal_any_case(name, SLICE("content-length")) &&
           !slice_equal_any_case(name, SLICE("transfer-encoding"));
}

static bool is_sendable(const gyre_http_request *request) {
    if (!request->url || (request->method && !gyre_http_is_token(slice_of(request->method))))
        return false;
    for (const char *const *line = request->headers; line && *line; line++)
        if (!is_sendable_header(*line)) return false;
    return true;
}

static bool is_idempotent(const char *method) {
    static const char *const idempotent[] = {"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"};
    for (size_t i = 0; i < COUNT_OF(idempotent); i++)
        if (strcmp(method ?: "GET", idempotent[i]) == 0) return true;
    return false;
}

/* The loop may not have heard yet, and a request that cannot be resent is worth a system call. */
static bool has_hung_up(const struct connection *connection) {
    gyre_socket *socket = gyre_stream_socket(connection->stream);
    struct tcp_info info;
    socklen_t size = sizeof info;
    return socket && gyre_socket_get_option(socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_state != TCP_ESTABLISHED;
}

int gyre_http_send(gyre_http_client *client, const gyre_http_request *request,
                   gyre_http_response **response) {
    if (!is_sendable(request)) return -EINVAL;
    if (request->url->secure) return -GYRE_ETLS_UNSUPPORTED;
    struct connection *connection;
    int err = gyre__pool_borrow(client, request->url, &connection);
    if (!err && request->method && connection->reused && !is_idempotent(request->method) &&
        has_hung_up(connection))
        err = gyre__pool_redial(&connection, request->url);
    while (!err && (err = connection->protocol->exchange(connection, request, response))) {
        if (err != -GYRE_EHTTP_NO_RESPONSE || !connection->reused ||
            !is_idempotent(request->method)) {
            gyre__pool_give_back(connection, false);
            break;
        }
        err = gyre__pool_redial(&connection, request->url);
    }
    return err;
}

int gyre_http_get(gyre_http_client *client, const char *url, gyre_http_response **response) {
    gyre_url *parsed;
    int err = gyre_url_parse(&parsed, url, strlen(url), NULL);
    if (!err) err = gyre_http_send(client, &(gyre_http_request){.url = parsed}, response);
    gyre_url_free(parsed);
    return err;
}

gyre_slice gyre_http_response_header(const gyre_http_response *response, const char *name) {
    gyre_slice fields = response->fields, wanted = slice_of(name);
    for (gyre_http_header header; gyre_http1_next_header(&fields, &header);)
        if (slice_equal_any_case(header.name, wanted)) return header.value;
    return (gyre_slice){0};
}

void gyre_http_response_close(gyre_http_response *response) {
    if (response) gyre_close(response->body);
}
