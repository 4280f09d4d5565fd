#include "crawl/scan/css.h"
#include "crawl/scan/text.h"

static const char *skip_one_space(const char *at, const char *end) {
    if (at == end || !is_space(*at)) return at;
    return at + (slice_starts_with(slice_between(at, end), SLICE("\r\n")) ? 2 : 1);
}

char *gyre__css_unescape(char *out, gyre_slice text) {
    for (const char *at = text.data, *end = slice_end(text); at < end;) {
        if (*at != '\\') {
            *out++ = *at++;
            continue;
        }
        const char *digits = ++at;
        uint32_t c = 0;
        for (; at < end && at - digits < 6 && hex_value(*at) < 16; at++)
            c = c * 16 + hex_value(*at);
        if (at > digits) out = put_character(out, c);
        if (at > digits || at == end || *at == '\n' || *at == '\r' || *at == '\f')
            at = skip_one_space(at, end);
        else
            *out++ = *at++;
    }
    return out;
}
