/* A request from start to final response: resending, and redirects. */
#include <gyre/error.h>
#include <netinet/tcp.h>
#include <stdio.h>

#include "base/slice.h"
#include "http/client/client.h"

enum {
    MAX_REDIRECTS = 20,
    MANY_REQUESTS = 24,
    /* A server that takes few requests on a connection refuses those at the back several times. */
    MAX_REFUSALS = 100,
    MAX_FRUITLESS_REFUSALS = 3, /* by connections that have served nobody */
};

static bool are_sendable(const char *const *lines) {
    for (; lines && *lines; lines++)
        if (!gyre_http_is_sendable_header(*lines)) return false;
    return true;
}

static bool is_sendable(const gyre_http_request *request) {
    return request->url && (!request->method || gyre_http_is_token(slice_of(request->method))) &&
           !(request->body.size && request->body_stream) &&
           request->body_stream_size <= INT64_MAX && are_sendable(request->headers) &&
           are_sendable(request->portable_headers);
}

/* The loop may not have heard yet, and a request that cannot be resent is worth a system call. */
static bool has_hung_up(const struct connection *connection) {
    struct tcp_info info;
    socklen_t size = sizeof info;
    return gyre_socket_get_option(connection->socket, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           info.tcpi_state != TCP_ESTABLISHED;
}

/* The answers that overtake a request tell how many are really moving, as a count of those under
 * way would not. With many, the server still has work while a quarter of them gather. */
static int exchange(struct connection *connection, const struct message *message,
                    struct response **response) {
    gyre_http_client *client = connection->client;
    size_t answers_before = client->answers;
    int err = connection->protocol->exchange(connection, message, response);
    size_t moving = ++client->answers - answers_before;
    gyre_loop_linger(moving >= MANY_REQUESTS ? 4.0F / (float)moving : 1);
    return err;
}

static int send_message(gyre_http_client *client, const struct message *message,
                        struct response **response) {
    struct connection *connection;
    int err = gyre__pool_borrow(client, message->url, &connection);
    if (!err && connection->reused && !connection->protocol->close &&
        !gyre__may_be_repeated(message) && has_hung_up(connection))
        err = gyre__pool_redial(&connection, message->url);
    for (int tries = 1, fruitless = 0; !err && (err = exchange(connection, message, response));
         tries++) {
        bool multiplexes = connection->protocol->close;
        bool stale =
            err == -GYRE_EHTTP_NO_RESPONSE && connection->reused && gyre__may_be_repeated(message);
        bool refused = err == -GYRE_EHTTP_REFUSED && !message->body_stream;
        if (stale && !multiplexes) {
            err = gyre__pool_redial(&connection, message->url);
            continue;
        }
        fruitless += !connection->reused;
        gyre__pool_give_back(connection, multiplexes && err != -ETIMEDOUT);
        if ((!stale && !refused) || tries == MAX_REFUSALS || fruitless == MAX_FRUITLESS_REFUSALS)
            break;
        err = gyre__pool_borrow(client, message->url, &connection);
    }
    return err;
}

static bool is_redirect(int status) {
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

/* Browsers keep the bytes of a Location that is not UTF-8, percent-encoded. */
static int parse_location(gyre_url **url, gyre_slice location, const gyre_url *base) {
    int err = gyre_url_parse(url, location.data, location.size, base);
    gyre_buffer *encoded =
        err == -GYRE_EURL_ENCODING ? gyre_buffer_new(3 * location.size + 1) : NULL;
    if (encoded) {
        for (size_t i = 0; i < location.size; i++) {
            unsigned char byte = (unsigned char)location.data[i];
            encoded->end +=
                (size_t)sprintf(encoded->data + encoded->end, byte < 0x80 ? "%c" : "%%%02X", byte);
        }
        err = gyre_url_parse(url, encoded->data, encoded->end, base);
        gyre_buffer_free(encoded);
    }
    return err && err != -ENOMEM ? -GYRE_EHTTP_LOCATION : err;
}

static bool becomes_get(int status, const char *method) {
    if (!method || strcmp(method, "HEAD") == 0) return false;
    return status == 303 || (status <= 302 && strcmp(method, "POST") == 0);
}

/* Sends one hop. A response that is final comes back decoded; otherwise `*next` is where to go. */
static int send_hop(gyre_http_client *client, gyre_http_request *hop, const gyre_url *first,
                    struct response **response, gyre_url **next) {
    struct message message;
    int err = gyre__message_init(&message, client, hop, first)
                  ?: send_message(client, &message, response);
    gyre__message_free(&message);
    if (err) return err;

    gyre_http_response *answer = &(*response)->visible;
    struct response_notes notes;
    answer->url = hop->url;
    err = gyre__response_scan(client, answer, &notes);
    bool follows = is_redirect(answer->status) && notes.location.data && !hop->no_redirects &&
                   (!hop->body_stream || becomes_get(answer->status, hop->method));
    if (!err && follows) err = parse_location(next, notes.location, hop->url);
    if (!err && follows && hop->on_redirect) {
        int verdict = hop->on_redirect(hop->on_redirect_arg, *next);
        err = verdict < 0 ? verdict : 0;
        follows = verdict > 0;
    }
    if (!follows) {
        gyre_url_free(*next);
        *next = NULL;
    }
    if (!err && !follows)
        return message.wants_decoding ? gyre__response_decode(client, *response, &notes, first) : 0;
    if (becomes_get(answer->status, hop->method)) {
        hop->method = NULL;
        hop->body = (gyre_slice){0};
        hop->body_stream = NULL;
    }
    gyre_http_response_close(answer);
    return err;
}

/* Takes over `first`, which is the request's URL or NULL. */
static int send_owning(gyre_http_client *client, const gyre_http_request *request, gyre_url *first,
                       gyre_http_response **response) {
    gyre_http_request hop = *request;
    gyre_url *current = NULL;
    struct response *answer = NULL;
    int err = is_sendable(request) ? 0 : -EINVAL;
    client->holders++;
    for (int redirects = 0; !err; redirects++) {
        gyre_url *next = NULL;
        err = send_hop(client, &hop, request->url, &answer, &next);
        if (err || !next) break;
        gyre_url_free(current);
        hop.url = current = next;
        if (redirects == MAX_REDIRECTS) err = -GYRE_EHTTP_REDIRECTS;
    }
    gyre__client_release(client);
    if (err || current) gyre_url_free(first);
    if (err) {
        gyre_url_free(current);
        return err;
    }
    answer->owned_url = current ?: first;
    *response = &answer->visible;
    return 0;
}

int gyre_http_send(gyre_http_client *client, const gyre_http_request *request,
                   gyre_http_response **response) {
    return send_owning(client, request, NULL, response);
}

int gyre_http_get(gyre_http_client *client, const char *url, gyre_http_response **response) {
    gyre_url *parsed;
    int err = gyre_url_parse(&parsed, url, strlen(url), NULL);
    return err ? err : send_owning(client, &(gyre_http_request){.url = parsed}, parsed, response);
}
