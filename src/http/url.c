/* The standard's state machine, cut down to http and https, reads each part once and in order. So
 * each write_* below takes its part off the input and appends the normal form to the href. */
#include "base/utf8.h"
#include "http/url_host.h"
#include "http/url_text.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/url.h>

typedef struct url_parser {
    gyre_url *url;
    gyre_slice rest;  /* of the input */
    unsigned classes; /* of the whole input */
    char *out;        /* the end of the href so far */
} url_parser;

static void append(url_parser *parser, gyre_slice text) {
    parser->out = slice_copy(parser->out, text);
}

static void skip(url_parser *parser, size_t count) {
    parser->rest = slice_skip(parser->rest, count);
}

static gyre_slice written_since(const url_parser *parser, const char *start) {
    return slice_between(start, parser->out);
}

static bool is_letter(char c) {
    return ascii_lower(c) >= 'a' && ascii_lower(c) <= 'z';
}

static bool continues_scheme(char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '+' || c == '-' || c == '.';
}

/* The scheme that `text` starts with, without its colon; empty if there is none. */
static gyre_slice find_scheme(gyre_slice text) {
    size_t size = 0;
    if (text.size && is_letter(text.data[0]))
        while (size < text.size && continues_scheme(text.data[size]))
            size++;
    return (gyre_slice){text.data, size < text.size && text.data[size] == ':' ? size : 0};
}

static int take_scheme(url_parser *parser, const gyre_url *base) {
    gyre_slice scheme = find_scheme(parser->rest);
    if (!scheme.size) {
        if (!base) return -GYRE_EURL_RELATIVE;
        parser->url->secure = base->secure;
        return 0;
    }
    parser->url->secure = slice_equal_any_case(scheme, SLICE("https"));
    skip(parser, scheme.size + 1);
    return parser->url->secure || slice_equal_any_case(scheme, SLICE("http")) ? 0
                                                                              : -GYRE_EURL_SCHEME;
}

static gyre_slice write_credential(url_parser *parser, gyre_slice text) {
    const char *start = parser->out;
    parser->out = url_encode_until(parser->out, &text, URL_ESCAPE_IN_USERINFO, 0);
    return written_since(parser, start);
}

/* The last '@' of the authority ends the userinfo, and the first ':' divides it. */
static void write_userinfo(url_parser *parser) {
    gyre_url *url = parser->url;
    url->username = url->password = written_since(parser, parser->out);
    if (!(parser->classes & URL_AT)) return;
    gyre_slice ahead = parser->rest, authority = url_take_until(&ahead, URL_ENDS_SEGMENT);
    const char *at_sign = memrchr(authority.data, '@', authority.size);
    if (!at_sign) return;

    gyre_slice userinfo = slice_between(authority.data, at_sign);
    skip(parser, userinfo.size + 1);
    url->username = write_credential(parser, url_take_until(&userinfo, URL_COLON));
    if (userinfo.size > 1) {
        append(parser, SLICE(":"));
        url->password = write_credential(parser, slice_skip(userinfo, 1));
    }
    if (url->username.size || url->password.size) append(parser, SLICE("@"));
}

static int write_host(url_parser *parser) {
    const char *start = parser->rest.data;
    if (slice_starts_with(parser->rest, SLICE("["))) {
        const char *bracket = memchr(start, ']', parser->rest.size);
        if (!bracket) return -GYRE_EURL_HOST;
        skip(parser, (size_t)(bracket - start));
    }
    url_take_until(&parser->rest, URL_COLON | URL_ENDS_SEGMENT);
    ssize_t size = gyre__url_write_host(parser->out, slice_between(start, parser->rest.data));
    if (size < 0) return (int)size;
    parser->url->host = (gyre_slice){parser->out, (size_t)size};
    parser->out += size;
    return 0;
}

static int write_port(url_parser *parser) {
    uint16_t usual = parser->url->secure ? 443 : 80;
    parser->url->port = usual;
    if (!url_starts_with(parser->rest, URL_COLON)) return 0;
    skip(parser, 1);
    gyre_slice digits = url_take_until(&parser->rest, URL_ENDS_SEGMENT);
    unsigned port = 0;
    for (size_t i = 0; i < digits.size; i++) {
        unsigned digit = url_digit_value(digits.data[i]);
        port = port * 10 + digit;
        if (digit >= 10 || port > UINT16_MAX) return -GYRE_EURL_PORT;
    }
    if (!digits.size || port == usual) return 0;
    parser->url->port = (uint16_t)port;
    append(parser, SLICE(":"));
    parser->out = url_write_number(parser->out, port, 10);
    return 0;
}

static int write_origin(url_parser *parser) {
    if (parser->url->secure)
        append(parser, SLICE("https://"));
    else
        append(parser, SLICE("http://"));
    while (url_starts_with(parser->rest, URL_SLASH))
        skip(parser, 1);
    write_userinfo(parser);
    int error = write_host(parser) ?: write_port(parser);
    if (!error) parser->url->authority = written_since(parser, parser->url->host.data);
    return error;
}

/* Where a part of `base` lies in a URL that starts with the same bytes. */
static gyre_slice same_part(const gyre_url *url, const gyre_url *base, gyre_slice part) {
    return (gyre_slice){url->href.data + (part.data - base->href.data), part.size};
}

static void inherit_origin(url_parser *parser, const gyre_url *base) {
    gyre_url *url = parser->url;
    append(parser, slice_between(base->href.data, base->path.data));
    url->username = same_part(url, base, base->username);
    url->password = same_part(url, base, base->password);
    url->authority = same_part(url, base, base->authority);
    url->host = same_part(url, base, base->host);
    url->port = base->port;
}

/* 1 for "." and 2 for "..", with any dot perhaps spelled "%2e"; 0 for every other segment. */
static int count_dots(gyre_slice segment) {
    int dots = 0;
    for (; segment.size && dots < 2; dots++) {
        if (segment.data[0] == '.')
            segment = slice_skip(segment, 1);
        else if (segment.size >= 3 &&
                 slice_equal_any_case((gyre_slice){segment.data, 3}, SLICE("%2e")))
            segment = slice_skip(segment, 3);
        else
            break;
    }
    return segment.size ? 0 : dots;
}

/* Appends segments to the path at `root`, which so far ends in a slash. Going up passes only over
 * bytes that it removes, so the time is linear. */
static void write_segments(url_parser *parser, const char *root) {
    gyre_slice rest = parser->rest;
    char *out = parser->out;
    for (bool more = true; more;) {
        char *segment = out;
        out = url_encode_until(out, &rest, URL_ESCAPE_IN_PATH, URL_ENDS_SEGMENT);
        more = url_starts_with(rest, URL_SLASH);
        if (more) rest = slice_skip(rest, 1);

        int dots = count_dots(slice_between(segment, out));
        if (dots)
            out = segment;
        else if (more)
            *out++ = '/';
        if (dots == 2 && out - 1 > root)
            for (out--; out[-1] != '/';)
                out--;
    }
    parser->rest = rest;
    parser->out = out;
}

static bool at_end_of_path(const url_parser *parser) {
    return !parser->rest.size || url_starts_with(parser->rest, URL_ENDS_PATH);
}

static gyre_slice directory_of(gyre_slice path) {
    while (path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

/* `base` is NULL unless the input is relative to its path. */
static void write_target(url_parser *parser, const gyre_url *base) {
    gyre_url *url = parser->url;
    const char *root = parser->out;
    bool same_path = base && at_end_of_path(parser);
    if (same_path) {
        append(parser, base->path);
    } else {
        if (base)
            append(parser, directory_of(base->path));
        else
            append(parser, SLICE("/"));
        if (url_starts_with(parser->rest, URL_SLASH)) skip(parser, 1);
        write_segments(parser, root);
    }
    url->path = written_since(parser, root);

    if (url_starts_with(parser->rest, URL_QUESTION_MARK))
        parser->out = url_encode_until(parser->out, &parser->rest, URL_ESCAPE_IN_QUERY, URL_HASH);
    else if (same_path)
        append(parser, base->query);
    url->query = written_since(parser, slice_end(url->path));
    url->target = written_since(parser, root);
}

static void write_fragment(url_parser *parser) {
    const char *start = parser->out;
    if (parser->rest.size)
        parser->out = url_encode_until(parser->out, &parser->rest, URL_ESCAPE_IN_FRAGMENT, 0);
    parser->url->fragment = written_since(parser, start);
}

static int write_href(url_parser *parser, const gyre_url *base) {
    gyre_url *url = parser->url;
    url->href.data = parser->out;
    int error = take_scheme(parser, base);
    if (error) return error;

    bool one_slash = url_starts_with(parser->rest, URL_SLASH);
    bool two_slashes = one_slash && url_starts_with(slice_skip(parser->rest, 1), URL_SLASH);
    bool relative = base && base->secure == url->secure && !two_slashes;
    if (relative)
        inherit_origin(parser, base);
    else
        error = write_origin(parser);
    if (error) return error;

    write_target(parser, relative && !one_slash ? base : NULL);
    write_fragment(parser);
    url->href = written_since(parser, url->href.data);
    *parser->out = '\0';
    return url->href.size > GYRE_URL_MAX ? -GYRE_EURL_TOO_LONG : 0;
}

static gyre_slice trim_controls_and_spaces(gyre_slice text) {
    while (text.size && (unsigned char)text.data[0] <= ' ')
        text = slice_skip(text, 1);
    while (text.size && (unsigned char)text.data[text.size - 1] <= ' ')
        text.size--;
    return text;
}

static gyre_slice copy_without_tabs_and_newlines(char *out, gyre_slice text) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!(url_classes_of(text.data[i]) & URL_TAB_OR_NEWLINE)) out[size++] = text.data[i];
    return (gyre_slice){out, size};
}

/* Enough for the href and for every step on the way to it, so that no write needs a check. */
static size_t href_capacity(size_t size, unsigned classes, const gyre_url *base) {
    unsigned escapes = URL_ESCAPE_IN_PATH | URL_ESCAPE_IN_QUERY | URL_ESCAPE_IN_FRAGMENT | URL_AT;
    size_t capacity = (classes & escapes ? 3 * size : size) + sizeof "https:///";
    capacity += classes & (URL_PERCENT | URL_NON_ASCII) ? URL_IDN_GROWTH : URL_ADDRESS_GROWTH;
    return base ? capacity + base->href.size : capacity;
}

int gyre_url_parse(gyre_url **url, const char *text, size_t size, const gyre_url *base) {
    *url = NULL;
    if (size > GYRE_URL_MAX) return -GYRE_EURL_TOO_LONG;
    gyre_slice input = trim_controls_and_spaces((gyre_slice){size ? text : "", size});
    unsigned classes = url_classes_in(input);
    if ((classes & URL_NON_ASCII) && !utf8_is_valid(input)) return -GYRE_EURL_ENCODING;

    /* One block holds the record, a cleaned copy of the input if it needs one, and the href. */
    size_t copy_size = classes & URL_TAB_OR_NEWLINE ? input.size : 0;
    gyre_url *parsed =
        gyre_alloc(sizeof *parsed + copy_size + href_capacity(input.size, classes, base));
    if (!parsed) return -ENOMEM;
    char *copy = (char *)(parsed + 1);
    if (copy_size) input = copy_without_tabs_and_newlines(copy, input);

    url_parser parser = {.url = parsed, .rest = input, .classes = classes, .out = copy + copy_size};
    int error = write_href(&parser, base);
    if (error)
        gyre_free(parsed);
    else
        *url = parsed;
    return error;
}

void gyre_url_free(gyre_url *url) {
    gyre_free(url);
}
