/* A base URL on the first line, and then a reference. */
#include <gyre/url.h>

#include "fuzz.h"

static gyre_url *parse(gyre_slice text, const gyre_url *base) {
    gyre_slice copy = exact_copy(text);
    gyre_url *url;
    int err = gyre_url_parse(&url, copy.data, copy.size, base);
    free_copy(copy);
    require(err ? err < 0 && !url : !!url);
    return url;
}

static bool has_any(gyre_slice text, const char *bytes) {
    for (; *bytes; bytes++)
        if (memchr(text.data, *bytes, text.size)) return true;
    return false;
}

/* The parts add up to the whole, and none could break out of a request. */
static void check_parts(const gyre_url *url) {
    require(url->href.size <= GYRE_URL_MAX && strlen(url->href.data) == url->href.size);
    for (size_t i = 0; i < url->href.size; i++)
        require(url->href.data[i] > ' ' && url->href.data[i] <= '~');
    gyre_slice rest = url->href;
    require(slice_take(&rest, url->secure ? SLICE("https://") : SLICE("http://")));
    if (url->username.size) require(slice_take(&rest, url->username));
    if (url->password.size)
        require(slice_take(&rest, SLICE(":")) && slice_take(&rest, url->password));
    if (url->username.size || url->password.size) require(slice_take(&rest, SLICE("@")));
    require(slice_take(&rest, url->authority) && slice_take(&rest, url->target));
    require(slice_equal(rest, url->fragment));
    require(url->host.size && slice_starts_with(url->authority, url->host));
    require((url->authority.size == url->host.size) == (url->port == (url->secure ? 443 : 80)));
    require(!has_any(url->authority, "/\\?#@%") && !has_any(url->path, "\\?#"));
    require(slice_starts_with(url->path, SLICE("/")));
    require(url->path.size + url->query.size == url->target.size);
    require(!memmem(url->path.data, url->path.size, "/../", 4));
}

static void require_href(gyre_url *url, gyre_slice href) {
    require(url && slice_equal(url->href, href));
    gyre_url_free(url);
}

static void check_url(const gyre_url *url, const gyre_url *base) {
    if (!url) return;
    check_parts(url);
    require_href(parse(url->href, base), url->href);
    gyre_slice without_fragment = {url->href.data, url->href.size - url->fragment.size};
    require_href(parse(SLICE(""), url), without_fragment);
    if (!slice_starts_with(url->path, SLICE("//")))
        require_href(parse(url->target, url), without_fragment);
}

static void check(gyre_slice input) {
    gyre_slice decoded = exact_copy(input);
    size_t saved = input.size - gyre_percent_decode((char *)decoded.data, input);
    require(saved <= input.size && saved % 2 == 0);
    free_copy(decoded);

    gyre_url *base = parse(take_line(&input), NULL), *url = parse(input, base);
    check_url(base, NULL);
    check_url(url, base);
    gyre_url_free(url);
    gyre_url_free(base);
}

static const char *const seeds[] = {
    "http://user:word@Site.test:8080/a/b/c?d=e#f\n../%2e/g h?i'j#k`",
    "https://[1:0::ffff:1.2.3.4]:443\n//0x7f.1/\\x",
    (" HTTP:\\\\b\xc3\xbc"
     "cher.test./\xe2\x82\xac\nhttps:xn--bcher-kva.%74est"),
    "http://0300.168.1/a/\n\thttp:@@@@0b/../@?",
    NULL,
};

const struct target url_target = {"url", check, seeds};
