/* The site over each protocol. Gyre's server has no HTTP/2, so that is spoken here, on nghttp2. */
#include <nghttp2/nghttp2.h>

#include "sim/site.h"
#include "support/certificates.h"

struct request {
    struct request *next;
    char path[32];
    size_t size, sent;
    bool breaks;
    char body[LARGEST_BODY + 512]; /* of the request, and then of the response */
};

static nghttp2_nv field(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static ssize_t read_body(nghttp2_session *session, int32_t id, uint8_t *out, size_t room,
                         uint32_t *flags, nghttp2_data_source *source, void *unused) {
    struct request *self = source->ptr;
    if (self->breaks && self->sent) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    size_t left = self->size - self->sent - self->breaks, size = left ? 1 + draw(left) : 0;
    if (size > room) size = room;
    memcpy(out, self->body + self->sent, size);
    if ((self->sent += size) == self->size) *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)size;
}

static void respond(nghttp2_session *session, int32_t id, const char *status, nghttp2_nv header,
                    struct request *with_body) {
    const nghttp2_data_provider body = {{.ptr = with_body}, read_body};
    nghttp2_submit_response(session, id, (nghttp2_nv[]){field(":status", status), header}, 2,
                            with_body ? &body : NULL);
}

static void answer_page(nghttp2_session *session, int32_t id, struct request *self, size_t number) {
    require(number < PAGES);
    struct page *page = &site.pages[number];
    bool first = ++page->requests == 1;
    if (page->manner == CLOSING) nghttp2_submit_goaway(session, 0, id, NGHTTP2_NO_ERROR, NULL, 0);
    if (page->manner == MISSING) {
        respond(session, id, "404", field("content-length", "0"), NULL);
    } else if (page->manner == BUSY_AT_FIRST && first) {
        respond(session, id, "503", field("retry-after", "2"), NULL);
    } else if (page->manner == MOVED) {
        respond(session, id, "302", field("location", page_url(page->links[0])), NULL);
    } else {
        gyre_slice body = page_body(number);
        memcpy(self->body, body.data, self->size = body.size);
        self->breaks = page->manner == BREAKS_AT_FIRST && first;
        respond(session, id, "200", field("content-type", GYRE_HTTP_HTML), self);
    }
}

static void answer(nghttp2_session *session, int32_t id, struct request *self) {
    size_t number = strtoul(strrchr(self->path, '/') + 1, NULL, 10);
    if (strncmp(self->path, "/page/", 6) == 0) {
        answer_page(session, id, self, number);
        return;
    }
    if (strcmp(self->path, "/robots.txt") == 0) {
        self->size = (size_t)sprintf(self->body, ROBOTS_TXT);
    } else {
        require(strncmp(self->path, "/echo/", 6) == 0 && number < POSTS);
        expect(++site.posts[number], 1);
        require(!memcmp(self->body, filler() + number, self->size));
    }
    respond(session, id, "200", field("content-type", GYRE_HTTP_TEXT), self);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t flags,
                     void *arg) {
    if (strcmp((const char *)name, ":path") != 0) return 0;
    struct request **all = arg, *self = calloc(1, sizeof *self);
    require(self);
    self->next = *all;
    *all = self;
    snprintf(self->path, sizeof self->path, "%s", (const char *)value);
    return nghttp2_session_set_stream_user_data(session, frame->hd.stream_id, self);
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
                   size_t size, void *unused) {
    struct request *self = nghttp2_session_get_stream_user_data(session, id);
    require(self && size <= sizeof self->body - self->size);
    memcpy(self->body + self->size, data, size);
    self->size += size;
    return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *unused) {
    int32_t id = frame->hd.stream_id;
    if (frame->hd.type <= NGHTTP2_HEADERS && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM))
        answer(session, id, nghttp2_session_get_stream_user_data(session, id));
    return 0;
}

static int converse(gyre_stream *stream, nghttp2_session *session) {
    for (;;) {
        const uint8_t *frames;
        for (ssize_t size; (size = nghttp2_session_mem_send(session, &frames)) > 0;) {
            int err = gyre_write(stream, frames, (size_t)size);
            if (err) return err;
        }
        const char *data;
        ssize_t count = nghttp2_session_want_read(session) ? gyre_peek(stream, 1, &data) : 0;
        if (count <= 0) return (int)count;
        expect(nghttp2_session_mem_recv(session, (const uint8_t *)data, (size_t)count), count);
        gyre_consume(stream, (size_t)count);
    }
}

static int speak_http2(gyre_stream *stream, void *unused) {
    struct request *requests = NULL;
    nghttp2_session_callbacks *callbacks;
    nghttp2_session *session;
    expect_ok(nghttp2_session_callbacks_new(&callbacks));
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    expect_ok(nghttp2_session_server_new(&session, callbacks, &requests));
    nghttp2_session_callbacks_del(callbacks);
    const nghttp2_settings_entry streams = {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS,
                                            1 + (uint32_t)draw(4)};
    nghttp2_submit_settings(session, 0, &streams, draw(2));
    int err = converse(stream, session);
    nghttp2_session_del(session);
    for (struct request *next; requests; requests = next) {
        next = requests->next;
        free(requests);
    }
    return err;
}

gyre_http_client_options site_client_options(void) {
    bool secure = strstr(site.origins[0], "https:") || strstr(site.origins[1], "https:");
    return (gyre_http_client_options){.proxy = "",
                                      .tls.ca_file = secure ? certificate_file(STEADY) : NULL};
}

int site_serve(gyre_listener *listener, enum protocol protocol, gyre_http_server_options options) {
    if (protocol == PLAIN) return gyre_http_serve(listener, site_routes, &options);
    const char *protocols[] = {protocol == HTTP2 ? "h2" : "http/1.1", NULL};
    gyre_tls *tls;
    int err =
        gyre_tls_server_new(&tls, &(gyre_tls_options){.certificate_file = certificate_file(STEADY),
                                                      .protocols = protocols});
    if (err) {
        gyre_listener_close(listener);
        return err;
    }
    options.serve.wrap = gyre_tls_wrap;
    options.serve.wrap_arg = tls;
    err = protocol == HTTP2 ? gyre_serve(listener, speak_http2, NULL, &options.serve)
                            : gyre_http_serve(listener, site_routes, &options);
    gyre_tls_free(tls);
    return err;
}
