/* Finding a request's handler. A path is split into segments before they are decoded, so an encoded
 * slash never ends one. */
#include "http/server/server.h"
#include "http/url_text.h"

/* Takes the slash at the start of `*path`, and the segment behind it. */
static gyre_slice take_segment(gyre_slice *path) {
    const char *start = path->data + 1, *at = start, *end = slice_end(*path);
    while (at < end && *at != '/')
        at++;
    *path = slice_between(at, end);
    return slice_between(start, at);
}

static bool is_parameter(gyre_slice part) {
    return part.size > 2 && part.data[0] == '{' && slice_end(part)[-1] == '}';
}

static bool takes_the_rest(gyre_slice parameter) {
    return slice_ends_with(parameter, SLICE("...}"));
}

static gyre_slice name_of(gyre_slice parameter) {
    return (gyre_slice){parameter.data + 1, parameter.size - (takes_the_rest(parameter) ? 5 : 2)};
}

static bool has_brace(gyre_slice text) {
    return memchr(text.data, '{', text.size) || memchr(text.data, '}', text.size);
}

static bool is_valid_pattern(gyre_slice pattern) {
    if (!slice_starts_with(pattern, SLICE("/"))) return false;
    while (pattern.size) {
        gyre_slice part = take_segment(&pattern);
        if (is_parameter(part)) {
            if (takes_the_rest(part) && pattern.size) return false;
            if (!(part = name_of(part)).size) return false;
        }
        if (has_brace(part)) return false;
    }
    return true;
}

bool gyre__routes_are_valid(const gyre_http_route *routes) {
    for (const gyre_http_route *route = routes; route && route->handler; route++)
        if ((route->method && !gyre_http_is_token(slice_of(route->method))) ||
            (route->path && !is_valid_pattern(slice_of(route->path))))
            return false;
    return routes;
}

/* It stops at the first difference, so a long segment costs no more for each route. */
static bool decodes_to(gyre_slice raw, gyre_slice literal) {
    for (size_t i = 0; i < literal.size; i++) {
        if (!raw.size) return false;
        bool escape = raw.data[0] == '%' && raw.size >= 3 && url_digit_value(raw.data[1]) < 16 &&
                      url_digit_value(raw.data[2]) < 16;
        char byte = raw.data[0];
        if (escape) byte = (char)(url_digit_value(raw.data[1]) << 4 | url_digit_value(raw.data[2]));
        if (byte != literal.data[i]) return false;
        raw = slice_skip(raw, escape ? 3 : 1);
    }
    return !raw.size;
}

/* If the parameter `wanted` is met, `*value` is what it fits. */
static bool fits(gyre_slice pattern, gyre_slice path, gyre_slice wanted, gyre_slice *value) {
    if (path.data[0] != '/') return false;
    while (pattern.size && path.size) {
        gyre_slice part = take_segment(&pattern), rest = slice_skip(path, 1);
        gyre_slice segment = take_segment(&path);
        if (!is_parameter(part)) {
            if (!decodes_to(segment, part)) return false;
            continue;
        }
        bool last = takes_the_rest(part);
        if (value && !value->data && slice_equal(name_of(part), wanted))
            *value = last ? rest : segment;
        if (last) return true;
        if (!segment.size) return false;
    }
    return !pattern.size && !path.size;
}

static bool path_fits(const struct server_exchange *self, const gyre_http_route *route) {
    return !route->path || fits(slice_of(route->path), self->raw_path, SLICE(""), NULL);
}

static bool method_fits(const struct server_exchange *self, const gyre_http_route *route) {
    return !route->method || strcmp(route->method, self->visible.method) == 0 ||
           (self->is_head && strcmp(route->method, "GET") == 0);
}

const char *gyre_http_param(const gyre_http_exchange *exchange, const char *name) {
    const struct server_exchange *self = exchange_of(exchange);
    gyre_slice value = {0};
    if (self->route && self->route->path)
        fits(slice_of(self->route->path), self->raw_path, slice_of(name), &value);
    return value.data ? gyre__request_decode_segment(self, value) : NULL;
}

/* `*list` holds each method behind ", ". */
static int allow(gyre_buffer **list, const char *method) {
    gyre_slice name = slice_of(method);
    for (gyre_slice rest = gyre_buffer_bytes(*list); rest.size;) {
        rest = slice_skip(rest, 2);
        const char *end = memchr(rest.data, ',', rest.size) ?: slice_end(rest);
        if (slice_equal(slice_between(rest.data, end), name)) return 0;
        rest = slice_between(end, slice_end(rest));
    }
    return gyre_buffer_append(list, ", ", 2) ?: gyre_buffer_append(list, name.data, name.size);
}

static int refuse(struct server_exchange *self) {
    gyre_buffer *methods = NULL;
    int err = 0;
    for (const gyre_http_route *route = self->session->server->routes; !err && route->handler;
         route++) {
        if (!path_fits(self, route)) continue;
        err = allow(&methods, route->method);
        if (!err && strcmp(route->method, "GET") == 0) err = allow(&methods, "HEAD");
    }
    if (!err && methods && !(err = gyre_buffer_append(&methods, "", 1)))
        gyre_http_add_header(&self->visible, "Allow", gyre_buffer_bytes(methods).data + 2);
    int status = methods ? 405 : 404;
    gyre_buffer_free(methods);
    return err ?: gyre_http_respond_status(&self->visible, status);
}

int gyre__route(struct server_exchange *self) {
    for (const gyre_http_route *route = self->session->server->routes; route->handler; route++) {
        if (!method_fits(self, route) || !path_fits(self, route)) continue;
        self->route = route;
        return route->handler(&self->visible, route->arg);
    }
    return refuse(self);
}
