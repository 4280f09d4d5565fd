#include "crawl/scan/charset.h"

#include <stdio.h>

#include "base/util.h"
#include "crawl/scan/text.h"

enum {
    HELD_BACK = 16,    /* the most that iconv adds when it returns to its first state */
    QUERY_GROWTH = 16, /* at worst, two bytes become an escape sequence and %26%231234%3B */
};

static void close_converter(struct converter *self) {
    if (self->encoding) iconv_close(self->iconv);
    self->encoding = NULL;
}

static int open_converter(struct converter *self, const struct encoding *encoding, const char *to,
                          const char *from) {
    if (self->encoding == encoding) return 0;
    close_converter(self);
    self->iconv = iconv_open(to, from);
    if (self->iconv == (iconv_t)-1) return errno == EINVAL ? -ENOTSUP : last_error();
    self->encoding = encoding;
    return 0;
}

void gyre__charset_free(struct charset *self) {
    close_converter(&self->decoder);
    close_converter(&self->encoder);
    gyre_buffer_free(self->decoder.output);
    gyre_buffer_free(self->encoder.output);
}

/* Returns 0, or errno for the first byte that it left. With no `input`, ends the text. */
static int convert(struct converter *self, gyre_slice *input, char **out, const char *limit) {
    size_t room = (size_t)(limit - *out);
    char *from = input ? (char *)input->data : NULL;
    size_t result = iconv(self->iconv, &from, input ? &input->size : NULL, out, &room);
    if (input) input->data = from;
    return result == (size_t)-1 ? errno : 0;
}

/* To browsers, the gaps that Windows code pages have in this range are the C1 controls. */
static bool is_c1_gap(const struct encoding *encoding, uint32_t c) {
    return encoding->form == FORM_SINGLE_BYTE &&
           (c == 0x81 || c == 0x8d || c == 0x8f || c == 0x90 || c == 0x9d);
}

static char *repair_utf8(char *out, gyre_slice *input) {
    while (input->size) {
        ucs4_t c;
        int size = u8_mbtouc(&c, (const uint8_t *)input->data, input->size);
        out = put_character(out, c);
        *input = slice_skip(*input, (size_t)size);
    }
    return out;
}

static char *decode(struct converter *self, char *out, gyre_slice *input, bool last) {
    const char *limit = self->output->data + self->output->capacity;
    const struct encoding *encoding = self->encoding;
    for (int err; (err = convert(self, input, &out, limit)) && input->size;) {
        if (err == EINVAL && !last) break;
        if (encoding->form == FORM_SINGLE_BYTE) convert(self, NULL, &out, limit);
        unsigned char byte = (unsigned char)input->data[0];
        out = put_character(out, is_c1_gap(encoding, byte) ? byte : REPLACEMENT_CHARACTER);
        bool pair = input->size > 1 &&
                    (encoding->form == FORM_UTF16 ||
                     (is_lead_byte(encoding, input->data[0]) && !is_ascii(input->data[1])));
        *input = slice_skip(*input, pair ? 2 : 1);
    }
    if (last) convert(self, NULL, &out, limit);
    return out;
}

int gyre__charset_decode(struct charset *self, const struct encoding *encoding, gyre_slice *input,
                         bool last, gyre_slice *utf8) {
    struct converter *decoder = &self->decoder;
    char *out = scratch_room(&decoder->output, input->size * MAX_GROWTH + HELD_BACK);
    if (!out) return -ENOMEM;
    if (encoding->form == FORM_UTF8) {
        *utf8 = slice_between(out, repair_utf8(out, input));
        return 0;
    }
    int err = open_converter(decoder, encoding, "UTF-8", encoding->name);
    if (!err) *utf8 = slice_between(out, decode(decoder, out, input, last));
    return err;
}

/* Encodes one character or, with NULL, returns to ASCII. Fails if the encoding lacks it. */
static bool encode(struct converter *self, char **out, gyre_slice *character) {
    char bytes[HELD_BACK], *end = bytes;
    if (convert(self, character, &end, bytes + sizeof bytes)) return false;
    for (const char *at = bytes; at < end; at++) {
        if (*at > ' ' && *at < 0x7f && *at != '#')
            *(*out)++ = *at;
        else
            *out = put_percent_encoded(*out, *at);
    }
    return true;
}

static char *encode_query(struct converter *self, char *out, gyre_slice query) {
    bool encoding = false;
    while (query.size) {
        ucs4_t c;
        gyre_slice character = {query.data, 0};
        character.size = (size_t)u8_mbtouc(&c, (const uint8_t *)query.data, query.size);
        query = slice_skip(query, character.size);
        bool was_encoding = encoding;
        encoding = c >= 0x80 && encode(self, &out, &character);
        if (encoding) continue;
        if (was_encoding) encode(self, &out, NULL);
        if (c < 0x80)
            *out++ = (char)c;
        else if (is_c1_gap(self->encoding, c))
            out = put_percent_encoded(out, (char)c);
        else
            out += sprintf(out, "%%26%%23%u%%3B", (unsigned)c);
    }
    encode(self, &out, NULL);
    return out;
}

static bool is_all_ascii(gyre_slice text) {
    for (size_t i = 0; i < text.size; i++)
        if (!is_ascii(text.data[i])) return false;
    return true;
}

int gyre__charset_encode_query(struct charset *self, const struct encoding *encoding,
                               gyre_slice *url) {
    if (encoding->form == FORM_UTF8 || encoding->form == FORM_UTF16) return 0;
    const char *fragment = find_byte(url->data, slice_end(*url), '#');
    gyre_slice query = slice_between(find_byte(url->data, fragment, '?'), fragment);
    if (is_all_ascii(query)) return 0;

    struct converter *encoder = &self->encoder;
    int err = open_converter(encoder, encoding, encoding->output_name ?: encoding->name, "UTF-8");
    if (err) return err;
    char *start = scratch_room(&encoder->output, url->size + query.size * QUERY_GROWTH);
    if (!start) return -ENOMEM;
    char *out = slice_copy(start, slice_between(url->data, query.data));
    out = encode_query(encoder, out, query);
    *url = slice_between(start, slice_copy(out, slice_between(fragment, slice_end(*url))));
    return 0;
}
