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

size_t gyre_url_credentials(char *out, const gyre_url *url) {
    size_t size = gyre_percent_decode(out, url->username);
    out[size++] = ':';
    return size + gyre_percent_decode(out + size, url->password);
}
