/* Turns the tokenizer's tags into what the standard says they mean. */
#include <gyre/error.h>
#include <gyre/html.h>
#include <gyre/memory.h>

#include "crawl/scan/entities.h"
#include "crawl/scan/tokenizer.h"

struct gyre_html {
    gyre_html_fn on_tag;
    void *arg;
    gyre_buffer *text;
    gyre_html_attribute attributes[GYRE_HTML_ATTRIBUTES_MAX];
    struct tokenizer tokenizer;
};

static gyre_slice write_name(char **out, gyre_slice written) {
    char *start = *out, *at = start;
    for (size_t i = 0; i < written.size; i++) {
        if (written.data[i])
            *at++ = ascii_lower(written.data[i]);
        else
            at = put_character(at, REPLACEMENT_CHARACTER);
    }
    *out = at;
    return slice_between(start, at);
}

static gyre_slice write_value(char **out, gyre_slice written) {
    const char *end = slice_end(written);
    if (!gyre__has_entities(written) && find_byte(written.data, end, '\r') == end &&
        find_byte(written.data, end, '\0') == end)
        return written;
    char *start = *out;
    *out = gyre__attribute_decode(start, written);
    return slice_between(start, *out);
}

static bool has_attribute(const gyre_html_tag *tag, gyre_slice name) {
    for (size_t i = 0; i < tag->attribute_count; i++)
        if (slice_equal(tag->attributes[i].name, name)) return true;
    return false;
}

static int report_tag(const struct tag *written, void *arg) {
    gyre_html *self = arg;
    char *out = scratch_room(&self->text, self->tokenizer.kept * MAX_GROWTH);
    if (!out) return -ENOMEM;
    gyre_html_tag tag = {
        .name = write_name(&out, written->name.text),
        .attributes = self->attributes,
        .start = written->start,
        .end = written->end,
        .self_closing = written->self_closing,
        .foreign = written->foreign,
        .incomplete = written->incomplete,
    };
    for (size_t i = 0; i < written->count; i++) {
        gyre_slice name = write_name(&out, written->attributes[i].name.text);
        if (has_attribute(&tag, name)) continue;
        const struct field *value = &written->attributes[i].value;
        self->attributes[tag.attribute_count++] = (gyre_html_attribute){
            name, write_value(&out, value->text), value->offset, value->offset + value->text.size};
    }
    return self->on_tag(self->arg, &tag);
}

int gyre_html_new(gyre_html **html, gyre_html_fn on_tag, void *arg) {
    gyre_html *self = *html = gyre_alloc(sizeof *self);
    if (!self) return -ENOMEM;
    self->on_tag = on_tag;
    self->arg = arg;
    self->text = NULL;
    gyre__tokenizer_init(&self->tokenizer,
                         (struct tokenizer_options){.on_tag = report_tag, .arg = self});
    return 0;
}

int gyre_html_feed(gyre_html *html, const void *data, size_t size) {
    return gyre__tokenizer_feed(&html->tokenizer, (gyre_slice){data, size});
}

void gyre_html_free(gyre_html *html) {
    if (!html) return;
    gyre__tokenizer_free(&html->tokenizer);
    gyre_buffer_free(html->text);
    gyre_free(html);
}
