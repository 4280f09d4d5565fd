#include "http/http1_text.h"

#include <gyre/http1.h>

enum {
    VISIBLE = HTTP_VALUE | HTTP_TARGET,
    WORD = VISIBLE | HTTP_TOKEN | HTTP_HOST,
};

const uint8_t gyre__http_classes[256] = {
    ['\t'] = HTTP_VALUE | HTTP_BLANK,
    ['\n'] = HTTP_LINE_BREAK,
    ['\r'] = HTTP_LINE_BREAK,
    [' '] = HTTP_VALUE | HTTP_BLANK,
    ['!'] = WORD,
    ['"'] = VISIBLE,
    ['#'] = VISIBLE | HTTP_TOKEN,
    ['$' ... '\''] = WORD,
    ['(' ... ')'] = VISIBLE | HTTP_HOST,
    ['*' ... '+'] = WORD,
    [','] = VISIBLE | HTTP_HOST,
    ['-' ... '.'] = WORD,
    ['/'] = VISIBLE,
    ['0' ... '9'] = WORD | HTTP_DIGIT,
    [':' ... ';'] = VISIBLE | HTTP_HOST,
    ['<'] = VISIBLE,
    ['='] = VISIBLE | HTTP_HOST,
    ['>' ... '@'] = VISIBLE,
    ['A' ... 'Z'] = WORD,
    ['['] = VISIBLE | HTTP_HOST,
    ['\\'] = VISIBLE,
    [']'] = VISIBLE | HTTP_HOST,
    ['^'] = VISIBLE | HTTP_TOKEN,
    ['_'] = WORD,
    ['`'] = VISIBLE | HTTP_TOKEN,
    ['a' ... 'z'] = WORD,
    ['{'] = VISIBLE,
    ['|'] = VISIBLE | HTTP_TOKEN,
    ['}'] = VISIBLE,
    ['~'] = WORD,
    [0x80 ... 0xff] = HTTP_VALUE,
};

bool gyre_http_is_token(gyre_slice text) {
    return text.size && http_take_all(&text, HTTP_TOKEN).size && !text.size;
}

bool gyre_http_is_value(gyre_slice text) {
    if (text.size) http_take_all(&text, HTTP_VALUE);
    return !text.size;
}

bool gyre_http1_next_header(gyre_slice *fields, gyre_http_header *header) {
    while (fields->size) {
        gyre_slice line = http_take_folded_line(fields);
        gyre_slice name = http_take_all(&line, HTTP_TOKEN);
        http_take_all(&line, HTTP_BLANK);
        if (name.size && slice_take(&line, SLICE(":"))) {
            *header = (gyre_http_header){name, slice_trim(line)};
            return true;
        }
    }
    return false;
}
