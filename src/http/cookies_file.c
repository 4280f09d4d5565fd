/* Netscape cookie files. A line is: domain, subdomains too, path, Secure, expiry, name, value. */
#include <gyre/error.h>

#include "http/cookies_jar.h"
#include "http/http1_text.h"

static bool take_flag(gyre_slice *line, bool *flag) {
    gyre_slice word = cookie_take_until(line, '\t');
    *flag = slice_equal_any_case(word, SLICE("TRUE"));
    return *flag || slice_equal_any_case(word, SLICE("FALSE"));
}

/* wget adds the port, though cookies are not kept apart by it. */
static gyre_slice without_port(gyre_slice domain) {
    gyre_slice rest = domain, host = cookie_take_until(&rest, ':');
    return memchr(rest.data, ':', rest.size) ? domain : host;
}

static int load_line(gyre_cookies *jar, gyre_slice line) {
    if (cookie_has_control(line)) return -GYRE_ECOOKIE_FILE;
    struct cookie_fields cookie;
    char storage[MAX_COOKIE_DOMAIN + 1];
    bool subdomains;
    gyre_slice domain = cookie_take_until(&line, '\t');
    slice_take(&domain, SLICE("."));
    cookie.domain = cookie_fold_domain(storage, cookie_host(without_port(domain)));
    if (!cookie.domain.size || !take_flag(&line, &subdomains)) return -GYRE_ECOOKIE_FILE;
    cookie.host_only = !subdomains || cookie_host_is_ip(cookie.domain);
    cookie.path = cookie_take_until(&line, '\t');
    if (!slice_starts_with(cookie.path, SLICE("/")) || !take_flag(&line, &cookie.secure))
        return -GYRE_ECOOKIE_FILE;
    /* Python leaves a session cookie's expiry empty, where curl writes 0. Browsers' exporters add
     * a fraction. */
    gyre_slice exact_expiry = cookie_take_until(&line, '\t');
    gyre_slice expiry = cookie_take_until(&exact_expiry, '.');
    if (!cookie_parse_seconds(expiry, &cookie.expires) && expiry.size) return -GYRE_ECOOKIE_FILE;
    if (!cookie.expires) cookie.expires = COOKIE_SESSION;
    if (!line.size) return -GYRE_ECOOKIE_FILE;
    cookie.name = cookie_take_until(&line, '\t');
    cookie.value = line;
    return cookie.name.size ? gyre__cookies_put(jar, &cookie) : 0;
}

int gyre_cookies_load(gyre_cookies *jar, gyre_slice text, size_t *line) {
    slice_take(&text, SLICE("\xef\xbb\xbf"));
    for (size_t number = 1; text.size; number++) {
        gyre_slice entry = slice_trim(cookie_take_until(&text, '\n'));
        slice_take(&entry, SLICE("#HttpOnly_"));
        int err = entry.size && entry.data[0] != '#' ? load_line(jar, entry) : 0;
        if (!err) continue;
        *line = number;
        return err;
    }
    return 0;
}
