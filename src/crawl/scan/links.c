/* Settles the encoding, and leads the document to the HTML or the CSS scanner. */
#include "crawl/scan/links.h"

#include <gyre/memory.h>

#include "base/util.h"
#include "crawl/scan/sniff.h"

enum {
    TRANSCODED_AT_ONCE = 16 * 1024,
    FOUND = 1,
};

/* Such as one end of a comment, which replacing the URL would remove. */
static bool holds_markup(gyre_slice text) {
    return memchr(text.data, '<', text.size) || memchr(text.data, '>', text.size);
}

static int report_css_url(const struct field *url, gyre_role role, void *links) {
    gyre_links *self = links;
    unsigned how = WITH_CSS_ESCAPES;
    if (self->in_svg_style) how |= WITH_ENTITIES | (holds_markup(url->text) ? WITHOUT_PLACE : 0);
    return gyre__links_report(self, url, role, how);
}

void gyre__links_begin_css(gyre_links *self, uint64_t line) {
    self->css = (struct css){
        .on_url = report_css_url, .arg = self, .encoding = self->encoding, .line = line};
}

static int search_style(gyre_slice text, uint64_t offset, bool last, void *links) {
    return gyre__css_feed(&((gyre_links *)links)->css, text, offset, last);
}

static int sniff_tag(const struct tag *tag, void *links) {
    gyre_links *self = links;
    if (tag->element->kind == ELEMENT_META) self->encoding = gyre__sniff_meta(tag);
    return self->encoding ? FOUND : 0;
}

/* A link may come before the meta tag, so the head is read twice. */
static int sniff_html(gyre_links *self, gyre_slice head) {
    struct tokenizer *tokenizer = &self->tokenizer;
    struct tokenizer_options options = tokenizer->options;
    gyre__tokenizer_init(
        tokenizer, (struct tokenizer_options){.on_tag = sniff_tag, .arg = self, .skim = true});
    int result = gyre__tokenizer_feed(tokenizer, head);
    gyre__tokenizer_free(tokenizer);
    gyre__tokenizer_init(tokenizer, options);
    if (!self->encoding) self->encoding = gyre__sniff_xml(head);
    return result == FOUND ? 0 : result;
}

static int sniff(gyre_links *self, gyre_slice head) {
    self->sniffed = true;
    head.size = min_size(head.size, SNIFF_SIZE);
    self->encoding = gyre__sniff_bom(head) ?: self->encoding;
    if (self->kind == GYRE_LINKS_HTML) return self->encoding ? 0 : sniff_html(self, head);
    if (!self->encoding) self->encoding = gyre__sniff_css(head);
    gyre__links_begin_css(self, self->flags & GYRE_LINKS_LINES ? 1 : 0);
    return 0;
}

static int search(gyre_links *self, gyre_slice piece, bool last) {
    if (self->kind == GYRE_LINKS_CSS) {
        self->offset += piece.size;
        return gyre__css_feed(&self->css, piece, self->offset - piece.size, last);
    }
    int err = gyre__tokenizer_feed(&self->tokenizer, piece);
    return err || !last ? err : gyre__tokenizer_finish(&self->tokenizer);
}

static int wait_with(gyre_links *self, gyre_slice *piece, size_t most) {
    size_t size = min_size(piece->size, most);
    int err = gyre_buffer_append(&self->waiting, piece->data, size);
    *piece = slice_skip(*piece, size);
    return err;
}

static int transcode(gyre_links *self, gyre_slice piece, bool last) {
    int err;
    do {
        if ((err = wait_with(self, &piece, TRANSCODED_AT_ONCE))) break;
        gyre_slice input = gyre_buffer_bytes(self->waiting), rest = input, utf8;
        bool ends = last && !piece.size;
        if ((err = gyre__charset_decode(&self->charset, self->encoding, &rest, ends, &utf8))) break;
        gyre_buffer_consume(&self->waiting, input.size - rest.size);
        err = search(self, utf8, ends);
    } while (!err && piece.size);
    return err;
}

static int take(gyre_links *self, gyre_slice piece, bool last) {
    int err = 0;
    if (!self->sniffed) {
        size_t wanted = self->encoding ? BOM_SIZE : SNIFF_SIZE;
        gyre_slice head = piece;
        if (self->waiting || piece.size < wanted) {
            err = wait_with(self, &piece, wanted - gyre_buffer_bytes(self->waiting).size);
            head = gyre_buffer_bytes(self->waiting);
        }
        if (err || (head.size < wanted && !last) || (err = sniff(self, head))) return err;
    }
    if (needs_transcoding(self->encoding)) return transcode(self, piece, last);
    if (self->waiting) {
        err = search(self, gyre_buffer_bytes(self->waiting), false);
        gyre_buffer_consume(&self->waiting, SIZE_MAX);
    }
    return err ?: search(self, piece, last);
}

int gyre_links_new(gyre_links **links, gyre_links_kind kind, gyre_slice charset,
                   gyre_links_fn on_reference, void *arg, unsigned flags) {
    gyre_links *self = *links = gyre_alloc(sizeof *self);
    if (!self) return -ENOMEM;
    memset(self, 0, offsetof(gyre_links, tokenizer));
    self->kind = kind;
    self->on_reference = on_reference;
    self->arg = arg;
    self->flags = flags;
    self->encoding = gyre__encoding_labelled(charset);
    struct tokenizer_options options = {
        .on_tag = gyre__links_in_tag,
        .on_style = search_style,
        .arg = self,
        .skim = true,
        .ids = flags & GYRE_LINKS_ANCHORS,
        .lines = flags & GYRE_LINKS_LINES,
    };
    gyre__tokenizer_init(&self->tokenizer, options);
    return 0;
}

int gyre_links_feed(gyre_links *links, const void *data, size_t size) {
    if (!links->error && size) links->error = take(links, (gyre_slice){data, size}, false);
    return links->error;
}

int gyre_links_finish(gyre_links *links) {
    if (!links->error) links->error = take(links, SLICE(""), true);
    return links->error;
}

bool gyre_links_nofollow(const gyre_links *links) {
    return links->nofollow;
}

const char *gyre_links_transcoded_from(const gyre_links *links) {
    return needs_transcoding(links->encoding) ? links->encoding->name : NULL;
}

void gyre_links_free(gyre_links *links) {
    if (!links) return;
    gyre__tokenizer_free(&links->tokenizer);
    css_free(&links->css);
    gyre__charset_free(&links->charset);
    gyre_buffer_free(links->waiting);
    gyre_buffer_free(links->outline);
    gyre_buffer_free(links->without_entities);
    gyre_buffer_free(links->without_escapes);
    gyre_free(links);
}
