/* Attributes that hold more than a URL. Each is parsed in outline, and what is found there is
 * traced back to the bytes that it was written with. */
#include <gyre/error.h>

#include "crawl/scan/entities.h"
#include "crawl/scan/links.h"

/* Takes what makes one byte of an outline. */
static char take_unit(const char **at, const char *end) {
    struct entity_value value;
    const char *after = gyre__entity_read(*at, end, &value);
    if (after == *at) return *(*at)++;
    *at = after;
    return (char)(value.size == 1 ? value.utf8[0] : '_');
}

int gyre__links_outline(gyre_links *self, gyre_slice value, gyre_slice *outline) {
    *outline = value;
    if (!gyre__has_entities(value)) return 0;
    char *start = scratch_room(&self->outline, value.size), *out = start;
    if (!start) return -ENOMEM;
    for (const char *at = value.data, *end = slice_end(value); at < end;)
        *out++ = take_unit(&at, end);
    *outline = slice_between(start, out);
    return 0;
}

/* Walks an outline and its value side by side, only ever forwards. */
struct tracer {
    gyre_links *links;
    gyre_slice outline;
    size_t index;              /* in the outline */
    struct field rest;         /* of the value, from there */
    bool after_open_reference; /* one without its ';', whose meaning depends on what follows */
};

static int begin_trace(struct tracer *self, gyre_links *links, const struct field *value) {
    *self = (struct tracer){.links = links, .rest = *value};
    return gyre__links_outline(links, value->text, &self->outline);
}

static struct field take_until(struct tracer *self, size_t index) {
    struct field taken = self->rest;
    const char *at = taken.text.data, *end = slice_end(taken.text);
    for (; self->index < index; self->index++) {
        const char *unit = at;
        take_unit(&at, end);
        self->after_open_reference = at > unit + 1 && at[-1] != ';';
    }
    taken.text = slice_between(taken.text.data, at);
    self->rest.text = slice_between(at, end);
    self->rest.offset += taken.text.size;
    if (taken.line) self->rest.line += count_lines(taken.text.data, at);
    return taken;
}

/* `url` is a part of the outline. */
static int report(struct tracer *self, gyre_slice url, gyre_role role, unsigned how) {
    size_t start = (size_t)(url.data - self->outline.data);
    take_until(self, start);
    if (self->after_open_reference) how |= WITHOUT_PLACE;
    struct field written = take_until(self, start + url.size);
    return gyre__links_report(self->links, &written, role, how | WITH_ENTITIES);
}

static const char *skip_descriptors(const char *at, const char *end) {
    for (; at < end && *at != ','; at += at < end)
        if (*at == '(') at = find_byte(at, end, ')');
    return at;
}

int gyre__links_in_srcset(gyre_links *self, const struct field *value) {
    struct tracer tracer;
    int err = begin_trace(&tracer, self, value);
    for (const char *at = tracer.outline.data, *end = slice_end(tracer.outline); !err;) {
        while (at < end && (is_space(*at) || *at == ','))
            at++;
        if (at == end) break;
        const char *start = at;
        for (at = skip_word(at, end); at[-1] == ',';)
            at--;
        err = report(&tracer, slice_between(start, at), GYRE_ROLE_ASSET, 0);
        at = skip_descriptors(at, end);
    }
    return err;
}

/* What follows the delay and its separator; `end` if they are not there. */
static const char *skip_delay(const char *at, const char *end) {
    const char *digits = at = skip_spaces(at, end);
    while (at < end && (is_digit(*at) || *at == '.'))
        at++;
    if (at == digits || at == end || !(is_space(*at) || *at == ';' || *at == ',')) return end;
    at = skip_spaces(at, end);
    return skip_spaces(at + (at < end && (*at == ';' || *at == ',')), end);
}

int gyre__links_in_refresh(gyre_links *self, const struct field *value) {
    struct tracer tracer;
    int err = begin_trace(&tracer, self, value);
    const char *end = slice_end(tracer.outline), *at = skip_delay(tracer.outline.data, end);
    if (starts_in_any_case(slice_between(at, end), SLICE("url"))) {
        const char *equals = skip_spaces(at + strlen("url"), end);
        if (equals < end && *equals == '=') at = skip_spaces(equals + 1, end);
    }
    if (err || at == end) return err;
    if (is_quote(*at)) {
        end = find_byte(at + 1, end, *at);
        at++;
    }
    return report(&tracer, slice_between(at, end), GYRE_ROLE_PAGE, 0);
}

static int report_css_url(const struct field *url, gyre_role role, void *arg) {
    struct tracer *tracer = arg;
    if (role != GYRE_ROLE_ASSET) return 0; /* an attribute cannot import */
    gyre_slice text = {tracer->outline.data + url->offset, url->text.size};
    return report(tracer, text, role, WITH_CSS_ESCAPES);
}

int gyre__links_in_style(gyre_links *self, const struct field *value) {
    struct tracer tracer;
    int err = begin_trace(&tracer, self, value);
    if (err || !memchr(tracer.outline.data, '(', tracer.outline.size)) return err;
    struct css css = {.on_url = report_css_url, .arg = &tracer, .encoding = self->encoding};
    return gyre__css_feed(&css, tracer.outline, 0, true);
}
