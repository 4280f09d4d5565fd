/* HTML and CSS. The first byte chooses the charset and the flags. Fed a byte at a time, a document
 * meets none of the vector code, so that is held to the plain tokenizer. */
#include <gyre/html.h>
#include <gyre/links.h>
#include <gyre/url.h>

#include "base/utf8.h"
#include "fuzz.h"

struct scan {
    gyre_slice document;
    gyre_buffer *transcript;
    uint64_t last_end;
    uint64_t counted_to, newlines;
    gyre_buffer *rewritten, *roles;
};

static int record_tag(void *arg, const gyre_html_tag *tag) {
    struct scan *self = arg;
    require(self->last_end <= tag->start && tag->start < tag->end);
    require(tag->end <= self->document.size && tag->attribute_count <= GYRE_HTML_ATTRIBUTES_MAX);
    require(self->document.data[tag->start] == '<' && self->document.data[tag->end - 1] == '>');
    record_text(&self->transcript, tag->name);
    record_number(&self->transcript, self->last_end = tag->start);
    for (size_t i = 0; i < tag->attribute_count; i++) {
        const gyre_html_attribute *attribute = &tag->attributes[i];
        require(self->last_end <= attribute->start && attribute->start <= attribute->end);
        require(attribute->end < tag->end && attribute->name.size);
        if (i) require(!slice_equal(attribute->name, tag->attributes[0].name));
        record_text(&self->transcript, attribute->name);
        record_text(&self->transcript, attribute->value);
        record_number(&self->transcript, attribute->start);
        record_number(&self->transcript, self->last_end = attribute->end);
    }
    record_number(&self->transcript, self->last_end = tag->end);
    record_number(&self->transcript, tag->self_closing + 2U * tag->foreign + 4U * tag->incomplete);
    return 0;
}

static int feed_html(void *html, gyre_slice piece) {
    return gyre_html_feed(html, piece.data, piece.size);
}

static gyre_buffer *transcribe_tags(gyre_slice document, enum split split) {
    struct scan scan = {.document = document};
    gyre_html *html;
    require(gyre_html_new(&html, record_tag, &scan) == 0);
    require(feed(document, split, feed_html, html) == 0);
    gyre_html_free(html);
    return scan.transcript;
}

static void replace_reference(struct scan *self, const gyre_reference *reference) {
    const char *text = self->document.data;
    require(self->last_end <= reference->start && reference->start <= reference->end);
    require(reference->end <= self->document.size && reference->role != GYRE_ROLE_ANCHOR);
    for (; self->counted_to < reference->start; self->counted_to++)
        self->newlines += text[self->counted_to] == '\n';
    require(!reference->line || reference->line == self->newlines + 1);
    append(&self->rewritten, slice_between(text + self->last_end, text + reference->start));
    append(&self->rewritten, SLICE("new"));
    self->last_end = reference->end;
}

static int record_reference(void *arg, const gyre_reference *reference) {
    struct scan *self = arg;
    require(utf8_is_valid(reference->text));
    record_text(&self->transcript, reference->text);
    record_number(&self->transcript, reference->role * 2U + reference->nofollow);
    record_number(&self->transcript, reference->line);
    if (!reference->rewritable) return 0;
    record_number(&self->transcript, reference->start);
    record_number(&self->transcript, reference->end);
    record_number(&self->roles, reference->role);
    replace_reference(self, reference);
    return 0;
}

static int feed_links(void *links, gyre_slice piece) {
    return gyre_links_feed(links, piece.data, piece.size);
}

static gyre_links_kind kind;
static unsigned char choices;

static struct scan search(gyre_slice document, enum split split) {
    static const char *const charsets[] = {"",    "utf-8",  "latin1",   "sjis",
                                           "gbk", "euc-kr", "utf-16le", "iso-2022-jp"};
    struct scan scan = {.document = document};
    gyre_links *links;
    require(gyre_links_new(&links, kind, slice_of(charsets[choices % COUNT_OF(charsets)]),
                           record_reference, &scan, choices >> 4 & 3) == 0);
    require(feed(document, split, feed_links, links) == 0 && gyre_links_finish(links) == 0);
    record_number(&scan.transcript, gyre_links_nofollow(links));
    require(!gyre_links_transcoded_from(links) || !scan.roles);
    gyre_links_free(links);
    append(&scan.rewritten, slice_skip(document, scan.last_end));
    return scan;
}

static gyre_buffer *transcribe_links(gyre_slice document, enum split split) {
    struct scan scan = search(document, split);
    gyre_buffer_free(scan.rewritten);
    gyre_buffer_free(scan.roles);
    return scan.transcript;
}

/* With each URL replaced, a document has the same references as before. */
static void check_rewriting(gyre_slice document) {
    struct scan before = search(document, WHOLE);
    struct scan after = search(gyre_buffer_bytes(before.rewritten), WHOLE);
    require(same_contents(before.roles, after.roles));
    require(same_contents(before.rewritten, after.rewritten));
    gyre_buffer_free(before.transcript);
    gyre_buffer_free(after.transcript);
}

static void check(gyre_links_kind input_kind, gyre_slice input) {
    if (!input.size) return;
    kind = input_kind;
    choices = (unsigned char)input.data[0];
    gyre_slice document = slice_skip(input, 1);
    if (kind == GYRE_LINKS_HTML) require_same_for_any_split(transcribe_tags, document);
    require_same_for_any_split(transcribe_links, document);
    bool is_utf8 = choices % 8 == 1;
    if (is_utf8) check_rewriting(document);
}

static void check_html(gyre_slice input) {
    check(GYRE_LINKS_HTML, input);
}

static void check_css(gyre_slice input) {
    check(GYRE_LINKS_CSS, input);
}

static const char *const pages[] = {
    ("1<!DOCTYPE html><base href=/b/><title><a href=no></title>\r\n<A id=top "
     "HREF='a?b&amp;c&#x41;' "
     "rel=nofollow>text</a><img src=\"i.png\" srcset=\"s 1x, t 2x\"/><!-- <a href=no> --!>"),
    ("0<meta charset=shift_jis><meta http-equiv=refresh content='1; url=\"r\"'>"
     "<meta name=robots content=none><link rel=\"preload stylesheet\" as=style href=\x95\x5c>"),
    ("1<style>@import 'i';p{background:url(&u)}</style><p style=\"a:url(&quot;q&quot;)\">"
     "<script><!--<script></script>--></script><iframe src=f></iframe><textarea></textarea>"),
    ("!<svg><![CDATA[<a>]]><use xlink:href=u /><foreignObject><form action=a><object data=d>"
     "</svg><math><mi><q cite=c><video poster=p><plaintext>"),
    "!<svg><style>url(<!--)<a href=a>-->@import 'b<g>",
    "0<?xml encoding='euc-jp'?>@@@@1<p class=\"filler\">@<meta charset=koi8-r><a href=\xc1?\xc2>",
    "7<a href=\"\x1b$B$\"\x1b(B\">",
    NULL,
};

static const char *const sheets[] = {
    "1@import url( \"a.css\" ) screen;\n@import 'b\\\r\n.css';/* url(no) */p{x:URL(c\\29 d)}",
    "0@charset \"gbk\";a{b:image-set('\x81\x5c' 1x, url(e) type(\"f\"));c:\"url(no)\"}",
    "1\xef\xbb\xbf@namespace url(n);@font-face{src:u\\72l(bad\"url) -webkit-image-set(\"g\")}",
    "0\xfe\xff@@@@0 url(\xe9)@",
    NULL,
};

const struct target html_target = {"html", check_html, pages};
const struct target css_target = {"css", check_css, sheets};
