/* Set-Cookie: its syntax, and which cookies a URL may set. */
#include <gyre/http1.h>
#include <libpsl.h>

#include "http/cookies_jar.h"
#include "http/http1_text.h"

static bool parse_max_age(gyre_slice value, int64_t *expires) {
    bool negative = slice_take(&value, SLICE("-"));
    int64_t age;
    if (!cookie_parse_seconds(value, &age)) return false;
    *expires = negative || !age ? INT64_MIN : cookie_clock() + age;
    return true;
}

/* The last of each attribute counts, and Max-Age beats Expires. */
static void parse_attributes(struct cookie_fields *cookie, gyre_slice text) {
    bool has_max_age = false;
    while (text.size) {
        gyre_slice value = cookie_take_until(&text, ';');
        gyre_slice name = slice_trim(cookie_take_until(&value, '='));
        value = slice_trim(value);
        if (value.size > MAX_COOKIE_ATTRIBUTE) continue;
        if (slice_equal_any_case(name, SLICE("secure"))) {
            cookie->secure = true;
        } else if (slice_equal_any_case(name, SLICE("path"))) {
            cookie->path = slice_starts_with(value, SLICE("/")) ? value : SLICE("");
        } else if (slice_equal_any_case(name, SLICE("domain")) && value.size) {
            slice_take(&value, SLICE("."));
            cookie->domain = value;
        } else if (slice_equal_any_case(name, SLICE("max-age"))) {
            has_max_age |= parse_max_age(value, &cookie->expires);
        } else if (slice_equal_any_case(name, SLICE("expires")) && !has_max_age) {
            gyre_http_date_parse(&cookie->expires, value);
        }
    }
}

static bool parse(struct cookie_fields *cookie, gyre_slice text) {
    if (!text.size || cookie_has_control(text)) return false;
    gyre_slice pair = cookie_take_until(&text, ';');
    if (!memchr(pair.data, '=', pair.size)) return false;
    cookie->name = slice_trim(cookie_take_until(&pair, '='));
    cookie->value = slice_trim(pair);
    parse_attributes(cookie, text);
    return cookie->name.size > 0;
}

static bool honours_prefix(const struct cookie_fields *cookie) {
    gyre_slice name = cookie->name;
    if (slice_take(&name, SLICE("__"))) {
        if (slice_take_any_case(&name, SLICE("secure-"))) return cookie->secure;
        if (slice_take_any_case(&name, SLICE("host-")))
            return cookie->secure && !cookie->domain.size && slice_equal(cookie->path, SLICE("/"));
    }
    return true;
}

/* Without a list, every domain has to be taken for one. */
static bool is_public_suffix(gyre_cookies *jar, gyre_slice domain) {
    char name[MAX_COOKIE_DOMAIN + 1];
    if (slice_ends_with(domain, SLICE("."))) domain.size--;
    if (!jar->suffixes) jar->suffixes = psl_latest(NULL);
    return !jar->suffixes || !domain.size ||
           psl_is_public_suffix(jar->suffixes, cookie_fold_domain(name, domain).data);
}

/* Replaces the Domain attribute by the part of `host` that it names, if it may. */
static bool settle_domain(gyre_cookies *jar, struct cookie_fields *cookie, gyre_slice host) {
    gyre_slice asked = cookie_host(cookie->domain);
    if (asked.size > host.size) return false;
    cookie->domain = asked.size ? slice_skip(host, host.size - asked.size) : host;
    bool is_host = cookie->domain.size == host.size;
    if (asked.size && !slice_equal_any_case(asked, cookie->domain)) return false;
    if (!is_host && cookie->domain.data[-1] != '.') return false;
    cookie->host_only =
        !asked.size || cookie_host_is_ip(host) || is_public_suffix(jar, cookie->domain);
    return is_host || !cookie->host_only;
}

static gyre_slice default_path(gyre_slice path) {
    const char *slash = memrchr(path.data, '/', path.size);
    return slash && slash != path.data ? slice_between(path.data, slash) : SLICE("/");
}

int gyre_cookies_store(gyre_cookies *jar, const gyre_url *url, gyre_slice set_cookie) {
    struct cookie_fields cookie = {.domain = SLICE(""), .expires = COOKIE_SESSION};
    if (!parse(&cookie, set_cookie) || !honours_prefix(&cookie) ||
        !settle_domain(jar, &cookie, cookie_host(url->host)))
        return 0;
    if (!cookie.path.size) cookie.path = default_path(url->path);
    if (!url->secure && (cookie.secure || gyre__cookies_shadows_secure(jar, &cookie))) return 0;
    return gyre__cookies_put(jar, &cookie);
}
