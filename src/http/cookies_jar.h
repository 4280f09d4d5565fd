/* What the jar shares with the readers of Set-Cookie headers and of cookie files. */
#ifndef GYRE_HTTP_COOKIES_JAR_H
#define GYRE_HTTP_COOKIES_JAR_H

#include <gyre/clock.h>
#include <gyre/cookies.h>

#include "base/slice.h"

#define COOKIE_SESSION INT64_MAX

enum {
    MAX_COOKIE_DOMAIN = 255,
    MAX_COOKIE_PAIR = 4096, /* the name and the value together */
    MAX_COOKIE_ATTRIBUTE = 1024,
};

struct cookie_fields {
    gyre_slice name, value, domain, path;
    int64_t expires; /* in seconds since 1970 */
    bool host_only, secure;
};

struct gyre_cookies {
    struct cookie_domain *domains;
    gyre_list by_use; /* every cookie, the least recently used first */
    size_t count;
    uint64_t created;
    struct psl_ctx_st *suffixes; /* loaded for the first Domain attribute */
};

/* Adds or replaces a cookie; one that has expired only removes its namesake. The domain is in lower
 * case. A cookie that is too large is passed over. Returns 0 or -ENOMEM. */
int gyre__cookies_put(gyre_cookies *jar, const struct cookie_fields *fields);

/* Whether a Secure cookie of the same name covers this one's domain and path. */
bool gyre__cookies_shadows_secure(gyre_cookies *jar, const struct cookie_fields *fields);

static inline int64_t cookie_clock(void) {
    return gyre_wall_time() / GYRE_SEC(1);
}

/* Takes the text before `separator`, and drops that; all of `*text` if there is none. */
static inline gyre_slice cookie_take_until(gyre_slice *text, char separator) {
    const char *start = text->data, *end = slice_end(*text);
    const char *found = memchr(start, separator, text->size);
    *text = slice_between(found ? found + 1 : end, end);
    return slice_between(start, found ?: end);
}

static inline bool cookie_has_control(gyre_slice text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char c = (unsigned char)text.data[i];
        if ((c < ' ' && c != '\t') || c == 0x7f) return true;
    }
    return false;
}

/* Reads digits alone, and stops growing at a time that will never come. */
static inline bool cookie_parse_seconds(gyre_slice text, int64_t *seconds) {
    *seconds = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9') return false;
        if (*seconds < INT64_MAX / 100) *seconds = *seconds * 10 + (text.data[i] - '0');
    }
    return text.size > 0;
}

/* Returns the domain in lower case, in `storage` and with a NUL; empty if it is too long. */
static inline gyre_slice cookie_fold_domain(char storage[MAX_COOKIE_DOMAIN + 1], gyre_slice name) {
    size_t size = name.size <= MAX_COOKIE_DOMAIN ? name.size : 0;
    for (size_t i = 0; i < size; i++)
        storage[i] = ascii_lower(name.data[i]);
    storage[size] = '\0';
    return (gyre_slice){storage, size};
}

/* A host as cookie files have it: an IPv6 address has no brackets. */
static inline gyre_slice cookie_host(gyre_slice host) {
    bool bracketed = slice_starts_with(host, SLICE("[")) && slice_ends_with(host, SLICE("]"));
    return bracketed ? (gyre_slice){host.data + 1, host.size - 2} : host;
}

/* In a parsed URL, only an IPv4 address ends in a label of digits. */
static inline bool cookie_host_is_ip(gyre_slice host) {
    if (memchr(host.data, ':', host.size)) return true;
    const char *dot = memrchr(host.data, '.', host.size);
    int64_t number;
    return dot && cookie_parse_seconds(slice_between(dot + 1, slice_end(host)), &number);
}

#endif
