/* Server-sent events. */
#include <gyre/clock.h>
#include <inttypes.h>
#include <stdio.h>

#include "http/server/server.h"

void gyre__event_streams_end(struct http_server *server) {
    list_for_each (link, &server->event_streams)
        gyre__session_dismiss(container_of(link, struct server_exchange, response.link)->session);
}

int gyre_http_respond_events(gyre_http_exchange *exchange) {
    struct server_exchange *self = exchange_of(exchange);
    gyre_stream *body;
    int err = gyre_http_add_header(exchange, "Cache-Control", "no-cache");
    if (err) return err;
    if (self->is_head) self->keep_alive = false;
    if ((err = gyre_http_respond_stream(exchange, 200, "text/event-stream", -1, &body))) return err;
    self->response.is_events = true;
    list_append(&self->session->server->event_streams, &self->response.link);
    if (self->is_head || gyre_event_is_set(exchange->stop)) gyre__session_dismiss(self->session);
    return 0;
}

/* A client ends a line at CR, LF or both, so each line of `text` gets the field's name again. */
static int add_field(gyre_buffer **event, const char *name, const char *text) {
    while (text) {
        size_t size = strcspn(text, "\r\n");
        if (gyre_buffer_append(event, name, strlen(name)) ||
            gyre_buffer_append(event, text, size) || gyre_buffer_append(event, "\n", 1))
            return -ENOMEM;
        text += size;
        text = *text ? text + (text[0] == '\r' && text[1] == '\n' ? 2 : 1) : NULL;
    }
    return 0;
}

static bool is_one_line(const char *text) {
    return !text || !strpbrk(text, "\r\n");
}

int gyre_http_send_event(gyre_http_exchange *exchange, const gyre_http_event *event) {
    struct response *response = &exchange_of(exchange)->response;
    if (!response->is_events || !is_one_line(event->name) || !is_one_line(event->id))
        return -EINVAL;
    char retry[24];
    if (event->retry > 0) snprintf(retry, sizeof retry, "%" PRId64, event->retry / GYRE_MSEC(1));
    const char *fields[][2] = {{": ", event->comment},
                               {"event: ", event->name},
                               {"id: ", event->id},
                               {"retry: ", event->retry > 0 ? retry : NULL},
                               {"data: ", event->data}};
    gyre_buffer *text = NULL;
    int err = 0;
    for (size_t i = 0; !err && i < COUNT_OF(fields); i++)
        err = add_field(&text, fields[i][0], fields[i][1]);
    if (!err) err = gyre_buffer_append(&text, "\n", 1);
    if (!err) err = gyre_write(&response->body, text->data + text->start, text->end - text->start);
    gyre_buffer_free(text);
    return err;
}
