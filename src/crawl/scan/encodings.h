/* The encodings of the WHATWG Encoding Standard, and iconv's nearest to each. */
#ifndef GYRE_CRAWL_SCAN_ENCODINGS_H
#define GYRE_CRAWL_SCAN_ENCODINGS_H

#include <gyre/base.h>

enum encoding_form {
    FORM_UTF8,
    FORM_SINGLE_BYTE,
    FORM_EUC,         /* no byte of a longer character is ASCII */
    FORM_DOUBLE_BYTE, /* a second byte may be, from '@' on */
    FORM_SHIFT_JIS,   /* the same, but some high bytes stand alone */
    FORM_UTF16,
    FORM_ISO_2022,
};

struct encoding {
    const char *name;
    enum encoding_form form;
    const char *labels;
    const char *output_name; /* if it differs */
};

/* NULL for an unknown label. */
const struct encoding *gyre__encoding_labelled(gyre_slice label);

/* Whether markup can be found only once the document is converted. */
static inline bool needs_transcoding(const struct encoding *encoding) {
    return encoding && encoding->form >= FORM_UTF16;
}

/* Whether the byte after this one belongs to it, even if it looks like ASCII. */
static inline bool is_lead_byte(const struct encoding *encoding, char c) {
    unsigned char byte = (unsigned char)c;
    if (byte <= 0x80 || !encoding) return false;
    if (encoding->form == FORM_SHIFT_JIS) return byte < 0xa0 || byte >= 0xe0;
    return encoding->form == FORM_DOUBLE_BYTE;
}

#endif
