#include "http/url_text.h"

#include <gyre/url.h>

enum {
    /* Whatever a path escapes, userinfo escapes too. */
    ESCAPE_IN_PATH = URL_ESCAPE_IN_PATH | URL_ESCAPE_IN_USERINFO,
    ESCAPE_ALWAYS = ESCAPE_IN_PATH | URL_ESCAPE_IN_QUERY | URL_ESCAPE_IN_FRAGMENT,
    CONTROL = ESCAPE_ALWAYS | URL_NOT_IN_DOMAIN,
    DELIMITER = URL_ESCAPE_IN_USERINFO | URL_NOT_IN_DOMAIN,
};

const uint16_t gyre__url_classes[256] = {
    [0x00 ... 0x08] = CONTROL,
    ['\t'] = CONTROL | URL_TAB_OR_NEWLINE,
    ['\n'] = CONTROL | URL_TAB_OR_NEWLINE,
    [0x0b ... 0x0c] = CONTROL,
    ['\r'] = CONTROL | URL_TAB_OR_NEWLINE,
    [0x0e ... 0x1f] = CONTROL,
    [' '] = ESCAPE_ALWAYS | URL_NOT_IN_DOMAIN,
    ['"'] = ESCAPE_ALWAYS,
    ['#'] = DELIMITER | URL_HASH,
    ['%'] = URL_NOT_IN_DOMAIN | URL_PERCENT,
    ['\''] = URL_ESCAPE_IN_QUERY,
    ['/'] = DELIMITER | URL_SLASH,
    [':'] = DELIMITER | URL_COLON,
    [';'] = URL_ESCAPE_IN_USERINFO,
    ['<'] = ESCAPE_ALWAYS | URL_NOT_IN_DOMAIN,
    ['='] = URL_ESCAPE_IN_USERINFO,
    ['>'] = ESCAPE_ALWAYS | URL_NOT_IN_DOMAIN,
    ['?'] = DELIMITER | URL_QUESTION_MARK,
    ['@'] = DELIMITER | URL_AT,
    ['A' ... 'Z'] = URL_UPPER_CASE,
    ['['] = DELIMITER,
    ['\\'] = DELIMITER | URL_SLASH,
    [']'] = DELIMITER,
    ['^'] = ESCAPE_IN_PATH | URL_NOT_IN_DOMAIN,
    ['`'] = ESCAPE_IN_PATH | URL_ESCAPE_IN_FRAGMENT,
    ['{'] = ESCAPE_IN_PATH,
    ['|'] = DELIMITER,
    ['}'] = ESCAPE_IN_PATH,
    [0x7f] = CONTROL,
    [0x80 ... 0xff] = ESCAPE_ALWAYS | URL_NON_ASCII,
};

/* The size of the multi-byte character that `text` starts with, or 0 if it is not well formed. */
static size_t utf8_sequence_size(gyre_slice text) {
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    unsigned char lead = (unsigned char)text.data[0];
    if (lead < 0xc0 || lead >= 0xf8) return 0;
    size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (size > text.size) return 0;

    uint32_t code_point = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if ((byte & 0xc0) != 0x80) return 0;
        code_point = code_point << 6 | (byte & 0x3fU);
    }
    bool surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    return code_point < smallest[size] || code_point > 0x10ffff || surrogate ? 0 : size;
}

bool gyre__url_is_utf8(gyre_slice text) {
    for (;;) {
        url_take_until(&text, URL_NON_ASCII);
        if (!text.size) return true;
        size_t size = utf8_sequence_size(text);
        if (!size) return false;
        text = slice_skip(text, size);
    }
}

size_t gyre_percent_decode(char *out, gyre_slice text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte == '%' && i + 2 < text.size) {
            unsigned high = url_digit_value(text.data[i + 1]);
            unsigned low = url_digit_value(text.data[i + 2]);
            if (high < 16 && low < 16) {
                byte = (char)(high << 4 | low);
                i += 2;
            }
        }
        out[count++] = byte;
    }
    return count;
}
