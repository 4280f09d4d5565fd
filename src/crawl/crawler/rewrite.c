#include "crawl/crawler/rewrite.h"

#include <stdio.h>
#include <stdlib.h>
#include <uniconv.h>

#include "base/util.h"

#define BYTE_ORDER_MARK SLICE("\xef\xbb\xbf")

struct writer {
    const struct rewrite *job;
    gyre_slice text;
    size_t copied; /* of `text` */
    gyre_url *base;
    gyre_buffer **out;
    int error;
};

static void put(struct writer *self, gyre_slice text) {
    if (!self->error) self->error = gyre_buffer_append(self->out, text.data, text.size);
}

static bool is_alphanumeric(char c) {
    return (c >= '0' && c <= '9') || (ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z');
}

/* Neither HTML nor CSS sees anything in "&name=". */
static gyre_slice ampersand_before(const struct writer *self, gyre_slice rest) {
    size_t size = 0;
    while (size < rest.size && is_alphanumeric(rest.data[size]))
        size++;
    bool plain =
        self->job->document == DOCUMENT_CSS || (size < rest.size && rest.data[size] == '=');
    return plain ? SLICE("&") : SLICE("&amp;");
}

/* Percent-encodes all but letters, digits and `kept`. */
static void put_encoded(struct writer *self, gyre_slice text, const char *kept) {
    while (text.size) {
        size_t size = 0;
        while (size < text.size && text.data[size] != '&' &&
               (is_alphanumeric(text.data[size]) || strchr(kept, text.data[size])))
            size++;
        put(self, (gyre_slice){text.data, size});
        if (size == text.size) return;
        unsigned char byte = (unsigned char)text.data[size];
        const char escape[] = {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
        text = slice_skip(text, size + 1);
        put(self, byte == '&' && strchr(kept, '&') ? ampersand_before(self, text)
                                                   : (gyre_slice){escape, 3});
    }
}

static void put_url_text(struct writer *self, gyre_slice text) {
    put_encoded(self, text, "-._~/:?#[]@!$&*+;=%^|{}");
}

static void put_way_to(struct writer *self, gyre_slice path) {
    gyre_slice own = self->job->path;
    size_t shared = 0;
    for (size_t i = 0; i < own.size && i < path.size && own.data[i] == path.data[i]; i++)
        if (own.data[i] == '/') shared = i + 1;
    for (size_t i = shared; i < own.size; i++)
        if (own.data[i] == '/') put(self, SLICE("../"));
    put_encoded(self, slice_skip(path, shared), "-._~/+@!$*");
}

static void cut_out(struct writer *self, const gyre_reference *reference) {
    put(self, (gyre_slice){self->text.data + self->copied, reference->start - self->copied});
    self->copied = reference->end;
}

static bool is_whole(gyre_slice text, const gyre_url *url) {
    gyre_slice scheme = url->secure ? SLICE("https://") : SLICE("http://");
    return slice_equal_any_case((gyre_slice){text.data, min_size(text.size, scheme.size)}, scheme);
}

static int replace(void *arg, const gyre_reference *reference) {
    struct writer *self = arg;
    const struct rewrite *job = self->job;
    bool is_own = !reference->text.size || reference->text.data[0] == '#';
    if (!reference->rewritable || (is_own && (!self->base || reference->role != GYRE_ROLE_PAGE)))
        return 0;
    if (reference->role == GYRE_ROLE_BASE) {
        cut_out(self, reference);
        put_way_to(self, job->path);
        return self->error;
    }
    gyre_url *url;
    int err = gyre__parse_link(&url, reference->text, self->base ?: job->url);
    if (err) return err == -ENOMEM ? err : 0;
    const char *path = job->path_of(job->arg, without_fragment(url));
    if (path || !is_whole(reference->text, url)) {
        cut_out(self, reference);
        if (path) put_way_to(self, slice_of(path));
        put_url_text(self, path ? url->fragment : url->href);
    }
    gyre_url_free(url);
    return self->error;
}

static int note_base(void *arg, const gyre_reference *reference) {
    struct writer *self = arg;
    if (reference->role != GYRE_ROLE_BASE) return 0;
    return gyre__parse_link(&self->base, reference->text, self->job->url) == -ENOMEM ? -ENOMEM : 0;
}

/* Sets `*encoding` as gyre_links_transcoded_from does. */
static int scan(struct writer *self, gyre_links_fn on_reference, char encoding[32]) {
    gyre_links *links;
    int err = gyre__links_for(&links, self->job->document, self->job->type, on_reference, self, 0);
    if (err) return err;
    err = gyre_links_feed(links, self->text.data, self->text.size) ?: gyre_links_finish(links);
    snprintf(encoding, 32, "%s", err ? "" : gyre_links_transcoded_from(links) ?: "");
    gyre_links_free(links);
    return err;
}

/* A byte order mark overrules whatever the text declares. */
static int to_utf8(gyre_buffer **out, gyre_slice text, const char *encoding) {
    size_t size = 0;
    uint8_t *converted = u8_conv_from_encoding(encoding, iconveh_question_mark, text.data,
                                               text.size, NULL, NULL, &size);
    if (!converted) return errno == ENOMEM ? -ENOMEM : -ENOTSUP;
    text = (gyre_slice){(const char *)converted, size};
    if (slice_starts_with(text, BYTE_ORDER_MARK)) text = slice_skip(text, BYTE_ORDER_MARK.size);
    int err = gyre_buffer_append(out, BYTE_ORDER_MARK.data, BYTE_ORDER_MARK.size)
                  ?: gyre_buffer_append(out, text.data, text.size);
    free(converted);
    return err;
}

int gyre__rewrite(const struct rewrite *job, gyre_slice text, gyre_buffer **out) {
    struct writer writer = {.job = job, .text = text, .out = out};
    gyre_buffer *converted = NULL;
    char encoding[32];
    int err = scan(&writer, note_base, encoding);
    if (!err && *encoding && !(err = to_utf8(&converted, text, encoding)))
        writer.text = gyre_buffer_bytes(converted);
    if (!err) err = scan(&writer, replace, encoding);
    if (!err) put(&writer, slice_skip(writer.text, writer.copied));
    gyre_url_free(writer.base);
    gyre_buffer_free(converted);
    return err ?: writer.error;
}
