/* An HTTP server's life. */
#include "http/server/server.h"

#include "base/waiting.h"

static int settle(gyre_http_server_options *options, gyre_event *own_stop) {
    if (!options->head_limit) options->head_limit = GYRE_SEC(10);
    if (!options->send_limit) options->send_limit = GYRE_SEC(30);
    if (!options->body_limit) options->body_limit = GYRE_SEC(30);
    if (!options->half_close_limit) options->half_close_limit = GYRE_MSEC(500);
    if (!options->max_head) options->max_head = 32 << 10;
    if (!options->max_body) options->max_body = 16 << 20;
    if (!options->serve.crowded_idle_limit) options->serve.crowded_idle_limit = GYRE_SEC(2);
    if (!options->serve.stop) options->serve.stop = own_stop;
    options->serve.first_byte_limit = options->head_limit;
    options->serve.inactivity_limit = options->send_limit;
    bool valid = options->body_limit > 0 && options->half_close_limit > 0 &&
                 options->max_head <= GYRE_HTTP_HEAD_MAX;
    return valid ? 0 : -EINVAL;
}

static int await_stop(void *arg) {
    struct http_server *self = arg;
    int err = gyre_event_wait(self->options.serve.stop);
    if (!err) gyre__event_streams_end(self);
    return err;
}

/* A scheduled call cannot be withdrawn, so this waits behind it. */
static void outlast_watch_call(struct http_server *self) {
    if (!self->watch_scheduled) return;
    gyre_wait wait;
    gyre_call call;
    gyre_wait_init(&wait);
    gyre_schedule_before_poll(&call, wake_up, &wait);
    gyre_park(&wait, keep_waiting, NULL);
}

int gyre_http_serve(gyre_listener *listener, const gyre_http_route *routes,
                    const gyre_http_server_options *options) {
    struct http_server self = {.routes = routes};
    if (options) self.options = *options;
    gyre_timer_unref(&self.date_timer);
    gyre_event own_stop = {0};
    gyre_scope scope;
    gyre_scope_begin(&scope, GYRE_NEVER);
    int err = gyre__routes_are_valid(routes) ? settle(&self.options, &own_stop) : -EINVAL;
    if (err || (err = gyre_spawn(&scope, await_stop, &self)))
        gyre_listener_close(listener);
    else
        err = gyre_serve(listener, gyre__session_run, &self, &self.options.serve);
    gyre_scope_cancel(&scope);
    gyre_scope_end(&scope);
    outlast_watch_call(&self);
    gyre_timer_stop(&self.date_timer);
    return err;
}
