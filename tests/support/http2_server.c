#include "support/http2_server.h"

#include <nghttp2/nghttp2.h>

#include "support/certificates.h"

enum {
    MAX_REQUESTS = 1024
};

struct request {
    char path[32], text[32];
    size_t received, sent, size;
};

struct peer {
    struct http2_server *server;
    gyre_stream *stream;
    int requests;
    bool hanging_up;
    struct request streams[MAX_REQUESTS]; /* by half their id, round and round */
};

static struct request *request_of(struct peer *peer, int32_t id) {
    return &peer->streams[id / 2 % MAX_REQUESTS];
}

static ssize_t read_body(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                         uint32_t *flags, nghttp2_data_source *unused, void *arg) {
    struct peer *peer = arg;
    struct request *request = request_of(peer, id);
    bool cuts = strcmp(request->path, "/cut") == 0, drops = strcmp(request->path, "/drop") == 0;
    if (request->sent && (cuts || drops)) {
        if (cuts) nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_NO_ERROR);
        peer->hanging_up = drops;
        return NGHTTP2_ERR_DEFERRED;
    }
    size_t size = request->size - request->sent < room ? request->size - request->sent : room;
    for (size_t i = 0; i < size; i++, request->sent++)
        out[i] =
            (uint8_t)(request->text[0] ? request->text[request->sent] : pattern_at(request->sent));
    peer->server->bytes_sent += size;
    if (request->sent == request->size && !cuts && !drops) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)size;
}

static nghttp2_nv status_of(const char *code) {
    return (nghttp2_nv){(uint8_t *)":status", (uint8_t *)code, 7, 3, 0};
}

static void answer(nghttp2_session *session, struct peer *peer, int32_t id) {
    struct request *request = request_of(peer, id);
    request->size = request->path[1] <= '9' ? strtoul(request->path + 1, NULL, 10) : 10;
    if (strcmp(request->path, "/silent") == 0 || strcmp(request->path, "/early") == 0) return;
    if (strcmp(request->path, "/refuse") == 0 && ++peer->server->refusals % 2) {
        nghttp2_submit_rst_stream(session, 0, id, NGHTTP2_REFUSED_STREAM);
        return;
    }
    if (strcmp(request->path, "/upload") == 0)
        request->size = (size_t)sprintf(request->text, "%zu", request->received);
    if (strcmp(request->path, "/hints") == 0)
        nghttp2_submit_headers(
            session, 0, id, NULL,
            (nghttp2_nv[]){status_of("103"), {(uint8_t *)"link", (uint8_t *)"x", 4, 1, 0}}, 2,
            NULL);
    const nghttp2_nv headers[] = {status_of("200"),
                                  {(uint8_t *)"server", (uint8_t *)"test ", 6, 5, 0}};
    nghttp2_submit_response(session, id, headers, 2,
                            &(nghttp2_data_provider){.read_callback = read_body});
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *peer) {
    if (strcmp((const char *)name, ":path") != 0) return 0;
    struct request *request = request_of(peer, frame->hd.stream_id);
    *request = (struct request){0};
    snprintf(request->path, sizeof request->path, "%s", (const char *)value);
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *peer) {
    struct request *request = request_of(peer, id);
    require(matches_pattern((const char *)data, size, request->received));
    request->received += size;
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *arg) {
    struct peer *peer = arg;
    int32_t id = frame->hd.stream_id;
    int limit = peer->server->requests_per_connection;
    peer->server->resets += frame->hd.type == NGHTTP2_RST_STREAM;
    if (frame->hd.type == NGHTTP2_HEADERS) {
        if (limit && peer->requests == limit) return 0;
        peer->server->requests++;
        if (++peer->requests == limit)
            nghttp2_submit_goaway(session, 0, id, NGHTTP2_NO_ERROR, NULL, 0);
        if (strcmp(request_of(peer, id)->path, "/early") == 0)
            nghttp2_submit_response(session, id, (nghttp2_nv[]){status_of("413")}, 1, NULL);
    }
    if (frame->hd.type <= NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        answer(session, peer, id);
    return 0;
}

static void converse(struct peer *peer, nghttp2_session *session) {
    for (;;) {
        const uint8_t *frames;
        for (ssize_t size; (size = nghttp2_session_mem_send(session, &frames)) > 0;)
            if (gyre_write(peer->stream, frames, (size_t)size) != 0) return;
        const char *data;
        ssize_t count = peer->hanging_up ? 0 : gyre_peek(peer->stream, 1, &data);
        if (count <= 0) return;
        expect(nghttp2_session_mem_recv(session, (const uint8_t *)data, (size_t)count), count);
        gyre_consume(peer->stream, (size_t)count);
    }
}

static int serve_peer(void *arg) {
    struct peer *peer = arg;
    struct http2_server *server = peer->server;
    server->connections++;
    server->open_connections++;
    if (gyre_tls_accept(&peer->stream, server->tls, peer->stream) == 0) {
        nghttp2_session_callbacks *callbacks;
        nghttp2_session *session;
        nghttp2_session_callbacks_new(&callbacks);
        nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
        nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
        nghttp2_session_server_new(&session, callbacks, peer);
        nghttp2_session_callbacks_del(callbacks);
        const nghttp2_settings_entry limit = {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS,
                                              server->max_streams};
        nghttp2_submit_settings(session, 0, &limit, server->max_streams != 0);
        if (server->draining) nghttp2_submit_goaway(session, 0, 0, NGHTTP2_NO_ERROR, NULL, 0);
        converse(peer, session);
        nghttp2_session_del(session);
        gyre_close(peer->stream);
    }
    server->open_connections--;
    free(peer);
    return 0;
}

static int accept_peers(void *arg) {
    struct http2_server *server = arg;
    gyre_scope peers;
    gyre_scope_begin(&peers, GYRE_NEVER);
    for (gyre_stream *wire; gyre_accept(server->listener, &wire) == 0;) {
        struct peer *peer = calloc(1, sizeof *peer);
        require(peer);
        peer->server = server;
        peer->stream = wire;
        expect_ok(gyre_spawn(&peers, serve_peer, peer));
    }
    return gyre_scope_end(&peers);
}

void start_http2_server(struct http2_server *server) {
    const gyre_tls_options options = {.certificate_file = certificate_file(VALID),
                                      .protocols = (const char *[]){"h2", NULL}};
    expect_ok(gyre_tls_server_new(&server->tls, &options));
    expect_ok(gyre_listen(&server->listener, "127.0.0.1:0"));
    snprintf(server->url, sizeof server->url, "https://127.0.0.1:%u",
             gyre_address_port(gyre_listener_address(server->listener)));
    server->running = gyre_async(gyre_loop_scope(), accept_peers, server);
}

void stop_http2_server(struct http2_server *server) {
    gyre_future_cancel(server->running);
    expect(gyre_await(server->running, NULL), -ECANCELED);
    gyre_future_unref(server->running);
    gyre_listener_close(server->listener);
    gyre_tls_free(server->tls);
}
