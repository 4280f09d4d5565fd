/* Unpacks a sitemap, tells its form, and reads the plain one. */
#include "crawl/scan/sitemap.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/url.h>

#include "base/foreign_memory.h"
#include "base/util.h"
#include "crawl/scan/text.h"

enum {
    GZIP_FIRST_BYTE = 0x1f, /* with which no text starts */
    GZIP_WINDOW_BITS = MAX_WBITS + 16,
};

void gyre__sitemap_add_text(gyre_sitemap *self, gyre_slice text) {
    if (!self->url) text = slice_between(skip_spaces(text.data, slice_end(text)), slice_end(text));
    self->url_too_long |= gyre_buffer_bytes(self->url).size + text.size > GYRE_URL_MAX;
    if (!self->error && !self->url_too_long)
        self->error = gyre_buffer_append(&self->url, text.data, text.size);
}

void gyre__sitemap_end_url(gyre_sitemap *self) {
    gyre_slice url = trim_spaces(gyre_buffer_bytes(self->url));
    bool stray = self->form == SITEMAP_TEXT && !starts_in_any_case(url, SLICE("http://")) &&
                 !starts_in_any_case(url, SLICE("https://"));
    self->has_stray_lines |= stray && url.size;
    if (url.size && !stray && !self->url_too_long && !self->error)
        self->error = ++self->url_count > GYRE_SITEMAP_URLS_MAX
                          ? -GYRE_ETOO_LARGE
                          : self->on_url(self->arg, url, self->is_index);
    gyre_buffer_consume(&self->url, SIZE_MAX);
    self->url_too_long = false;
}

static void read_lines(gyre_sitemap *self, gyre_slice text, bool last) {
    for (const char *at = text.data, *end = slice_end(text); at < end && !self->error;) {
        const char *start = at;
        while (at < end && *at != '\n' && *at != '\r')
            at++;
        gyre__sitemap_add_text(self, slice_between(start, at));
        if (at == end) break;
        gyre__sitemap_end_url(self);
        at = skip_spaces(at, end);
    }
    if (!last) return;
    gyre__sitemap_end_url(self);
    if (!self->error && self->has_stray_lines && !self->url_count) self->error = -EBADMSG;
}

/* Blank lines before the XML declaration are an error, but a common one. */
static gyre_slice choose_form(gyre_sitemap *self, gyre_slice text) {
    if (slice_starts_with(text, SLICE("\xef\xbb\xbf"))) text = slice_skip(text, 3);
    text = slice_between(skip_spaces(text.data, slice_end(text)), slice_end(text));
    bool utf16 =
        slice_starts_with(text, SLICE("\xff\xfe")) || slice_starts_with(text, SLICE("\xfe\xff"));
    if (text.size) self->form = utf16 || text.data[0] == '<' ? SITEMAP_XML : SITEMAP_TEXT;
    return text;
}

static void read_batch(gyre_sitemap *self, bool last) {
    gyre_slice text = {self->batch, self->batch_size};
    self->batch_size = 0;
    if (self->form == SITEMAP_UNKNOWN) text = choose_form(self, text);
    if (self->form == SITEMAP_XML) gyre__sitemap_read_xml(self, text, last);
    if (self->form == SITEMAP_TEXT) read_lines(self, text, last);
}

/* Reports what came before a fault, and then the fault. */
static void fail(gyre_sitemap *self, int error) {
    read_batch(self, false);
    if (!self->error) self->error = error;
}

/* Takes in the bytes that have just been put at the batch's end. */
static void grow_batch(gyre_sitemap *self, size_t size) {
    size_t allowed = min_size(size, GYRE_SITEMAP_SIZE_MAX - self->content_size);
    self->content_size += allowed;
    self->batch_size += allowed;
    if (allowed < size)
        fail(self, -GYRE_ETOO_LARGE);
    else if (self->batch_size == sizeof self->batch)
        read_batch(self, false);
}

static void take_plain(gyre_sitemap *self, gyre_slice input) {
    while (input.size && !self->error) {
        size_t size = min_size(input.size, sizeof self->batch - self->batch_size);
        memcpy(self->batch + self->batch_size, input.data, size);
        input = slice_skip(input, size);
        grow_batch(self, size);
    }
}

static void take_gzip(gyre_sitemap *self, gyre_slice input) {
    z_stream *zlib = &self->zlib;
    zlib->next_in = (const Bytef *)input.data;
    zlib->avail_in = (uInt)input.size;
    while (!self->error && (zlib->avail_in || (!zlib->avail_out && !self->member_ended))) {
        if (self->member_ended) {
            self->past_gzip |= *zlib->next_in != GZIP_FIRST_BYTE;
            if (self->past_gzip) return;
            inflateReset(zlib);
        }
        size_t room = sizeof self->batch - self->batch_size;
        zlib->next_out = (Bytef *)self->batch + self->batch_size;
        zlib->avail_out = (uInt)room;
        int status = inflate(zlib, Z_NO_FLUSH);
        self->member_ended = status == Z_STREAM_END;
        grow_batch(self, room - zlib->avail_out);
        if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
            fail(self, status == Z_MEM_ERROR ? -ENOMEM : -GYRE_EHTTP_CORRUPT);
    }
}

int gyre_sitemap_new(gyre_sitemap **sitemap, gyre_sitemap_fn on_url, void *arg) {
    gyre_sitemap *self = *sitemap = gyre_alloc(sizeof *self);
    if (!self) return -ENOMEM;
    memset(self, 0, offsetof(gyre_sitemap, batch));
    self->on_url = on_url;
    self->arg = arg;
    self->zlib = (z_stream){.zalloc = foreign_alloc_array, .zfree = foreign_free};
    return 0;
}

int gyre_sitemap_feed(gyre_sitemap *self, const void *data, size_t size) {
    if (self->error || !size) return self->error;
    gyre_slice input = {data, min_size(size, GYRE_SITEMAP_SIZE_MAX - self->input_size)};
    if (!self->input_size && input.data[0] == GZIP_FIRST_BYTE) {
        self->gzipped = inflateInit2(&self->zlib, GZIP_WINDOW_BITS) == Z_OK;
        if (!self->gzipped) return self->error = -ENOMEM;
    }
    self->input_size += input.size;
    (self->gzipped ? take_gzip : take_plain)(self, input);
    if (input.size < size) fail(self, -GYRE_ETOO_LARGE);
    return self->error;
}

int gyre_sitemap_finish(gyre_sitemap *self) {
    if (self->gzipped && !self->member_ended) fail(self, -GYRE_EHTTP_CORRUPT);
    if (!self->error) read_batch(self, true);
    return self->error;
}

void gyre_sitemap_free(gyre_sitemap *self) {
    if (!self) return;
    if (self->gzipped) inflateEnd(&self->zlib);
    gyre__sitemap_free_xml(self);
    gyre_buffer_free(self->url);
    gyre_free(self);
}
