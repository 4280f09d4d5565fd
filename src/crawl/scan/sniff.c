#include "crawl/scan/sniff.h"

#include "crawl/scan/text.h"

const struct encoding *gyre__sniff_bom(gyre_slice head) {
    if (slice_starts_with(head, SLICE("\xef\xbb\xbf")))
        return gyre__encoding_labelled(SLICE("utf-8"));
    if (slice_starts_with(head, SLICE("\xff\xfe")))
        return gyre__encoding_labelled(SLICE("utf-16le"));
    if (slice_starts_with(head, SLICE("\xfe\xff")))
        return gyre__encoding_labelled(SLICE("utf-16be"));
    return NULL;
}

/* A declaration that could be read as ASCII is not in UTF-16, whatever it says. */
static const struct encoding *declared_as(gyre_slice label) {
    const struct encoding *encoding = gyre__encoding_labelled(label);
    bool impossible = encoding && encoding->form == FORM_UTF16;
    return impossible ? gyre__encoding_labelled(SLICE("utf-8")) : encoding;
}

/* Looks for key=label, where the label may be quoted. */
static const struct encoding *declared_by(gyre_slice text, gyre_slice key) {
    for (const char *at = text.data, *end = slice_end(text); at < end; at++) {
        if (!starts_in_any_case(slice_between(at, end), key)) continue;
        const char *label = skip_spaces(at + key.size, end);
        if (label == end || *label != '=') continue;
        label = skip_spaces(label + 1, end);
        if (label == end || !is_quote(*label))
            return declared_as(slice_between(label, find_byte(label, skip_word(label, end), ';')));
        const char *quote = find_byte(label + 1, end, *label);
        return quote < end ? declared_as(slice_between(label + 1, quote)) : NULL;
    }
    return NULL;
}

const struct encoding *gyre__sniff_css(gyre_slice head) {
    gyre_slice opening = SLICE("@charset \"");
    if (!slice_starts_with(head, opening)) return NULL;
    const char *label = head.data + opening.size, *quote = find_byte(label, slice_end(head), '"');
    if (!slice_starts_with(slice_between(quote, slice_end(head)), SLICE("\";"))) return NULL;
    return declared_as(slice_between(label, quote));
}

const struct encoding *gyre__sniff_xml(gyre_slice head) {
    if (!slice_starts_with(head, SLICE("<?xml"))) return NULL;
    const char *end = find_byte(head.data, slice_end(head), '>');
    return declared_by(slice_between(head.data, end), SLICE("encoding"));
}

const struct encoding *gyre__sniff_meta(const struct tag *meta) {
    const struct encoding *encoding = declared_as(tag_value(meta, SLICE("charset")));
    if (encoding ||
        !slice_equal_any_case(tag_value(meta, SLICE("http-equiv")), SLICE("content-type")))
        return encoding;
    return declared_by(tag_value(meta, SLICE("content")), SLICE("charset"));
}
