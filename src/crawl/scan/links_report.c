/* Turns a reference as it is written into text for the URL parser. */
#include <gyre/url.h>

#include "base/utf8.h"
#include "base/util.h"
#include "crawl/scan/entities.h"
#include "crawl/scan/links.h"

enum {
    SEEN_NON_ASCII = 1 << 0,
    SEEN_NUL = 1 << 1,
    SEEN_AMPERSAND = 1 << 2,
    SEEN_BACKSLASH = 1 << 3,
};

static const uint8_t oddities[256] = {
    [0] = SEEN_NUL,
    ['&'] = SEEN_AMPERSAND,
    ['\\'] = SEEN_BACKSLASH,
    [0x80 ... 0xff] = SEEN_NON_ASCII,
};

static unsigned oddities_in(gyre_slice text) {
    unsigned seen = 0;
    for (size_t i = 0; i < text.size; i++)
        seen |= oddities[(unsigned char)text.data[i]];
    return seen;
}

/* Where nothing is declared, valid UTF-8 is hardly anything else. The rest is browsers' default. */
static const struct encoding *guess_encoding(gyre_slice text, unsigned seen) {
    bool utf8 = (seen & SEEN_NON_ASCII) && utf8_is_valid(text);
    return gyre__encoding_labelled(utf8 ? SLICE("utf-8") : SLICE("windows-1252"));
}

static int rewrite(gyre_slice *text, gyre_buffer **buffer, char *(*write)(char *, gyre_slice)) {
    char *out = scratch_room(buffer, text->size * MAX_GROWTH);
    if (!out) return -ENOMEM;
    *text = slice_between(out, write(out, *text));
    return 0;
}

static char *replace_nuls(char *out, gyre_slice text) {
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i])
            *out++ = text.data[i];
        else
            out = put_character(out, REPLACEMENT_CHARACTER);
    }
    return out;
}

static int decode(gyre_links *self, gyre_reference *reference, unsigned seen, unsigned how) {
    gyre_slice *text = &reference->text, written = *text;
    const struct encoding *encoding = self->encoding ?: guess_encoding(written, seen);
    bool is_utf8 = !(seen & SEEN_NON_ASCII) || needs_transcoding(encoding) ||
                   (encoding->form == FORM_UTF8 && utf8_is_valid(written));
    int err = is_utf8 ? 0 : gyre__charset_decode(&self->charset, encoding, &written, true, text);
    if (err) return err;
    if ((how & WITH_ENTITIES) && gyre__has_entities(*text))
        err = rewrite(text, &self->without_entities, gyre__attribute_decode);
    else if (seen & SEEN_NUL)
        err = rewrite(text, &self->without_entities, replace_nuls);
    if (!err && (how & WITH_CSS_ESCAPES) && memchr(text->data, '\\', text->size))
        err = rewrite(text, &self->without_escapes, gyre__css_unescape);
    if (err || reference->role == GYRE_ROLE_ANCHOR) return err;
    return gyre__charset_encode_query(&self->charset, encoding, text);
}

/* Browsers fetch nothing for an empty source, nor for one that names a part of the page itself. */
static bool names_nothing(const gyre_reference *reference) {
    gyre_role role = reference->role;
    if (role == GYRE_ROLE_PAGE || role == GYRE_ROLE_BASE) return false;
    if (role == GYRE_ROLE_ANCHOR) return !reference->text.size;
    gyre_slice text = trim_spaces(reference->text);
    return !text.size || text.data[0] == '#';
}

int gyre__links_report(gyre_links *self, const struct field *written, gyre_role role,
                       unsigned how) {
    if (unlikely(written->text.size > GYRE_URL_MAX)) return 0;
    gyre_reference reference = {
        .text = written->text,
        .role = role,
        .nofollow = how & WITH_NOFOLLOW,
        .rewritable = !(how & WITHOUT_PLACE) && !needs_transcoding(self->encoding),
        .start = written->offset,
        .end = written->offset + written->text.size,
        .line = written->line,
    };
    unsigned seen = written->plain ? 0 : oddities_in(written->text);
    int err = likely(!seen) ? 0 : decode(self, &reference, seen, how);
    return err || names_nothing(&reference) ? err : self->on_reference(self->arg, &reference);
}
