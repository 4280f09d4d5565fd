/* Cookies by domain. A request looks only at its host and the domains above that. */
#include "http/cookies_jar.h"

#include <errno.h>
#include <libpsl.h>

#include "base/hash.h"
#include "base/list.h"

enum {
    MAX_PER_DOMAIN = 150,
    MAX_IN_ALL = 10000,
    MAX_HEADER = 64 << 10,
};

struct cookie_domain {
    UT_hash_handle hh;
    gyre_list cookies; /* the least recently used first; never empty */
    size_t count;
    char name[];
};

struct cookie {
    gyre_link in_domain, in_jar;
    struct cookie_domain *domain;
    struct cookie *next_match;
    uint64_t created;
    struct cookie_fields fields;
    char text[];
};

static struct cookie *cookie_at(gyre_link *in_domain) {
    return container_of(in_domain, struct cookie, in_domain);
}

// NOLINTBEGIN(readability-function-size,clang-analyzer-*): uthash's macros
static struct cookie_domain *find_domain(gyre_cookies *jar, gyre_slice name) {
    struct cookie_domain *domain;
    HASH_FIND(hh, jar->domains, name.data, (unsigned)name.size, domain);
    return domain;
}

static struct cookie_domain *add_domain(gyre_cookies *jar, gyre_slice name) {
    struct cookie_domain *domain = gyre_alloc_zeroed(sizeof *domain + name.size);
    if (!domain) return NULL;
    slice_copy(domain->name, name);
    HASH_ADD_KEYPTR(hh, jar->domains, domain->name, (unsigned)name.size, domain);
    if (domain->hh.tbl) return domain;
    gyre_free(domain);
    return NULL;
}

static void discard(gyre_cookies *jar, struct cookie *cookie) {
    struct cookie_domain *domain = cookie->domain;
    list_remove(&domain->cookies, &cookie->in_domain);
    list_remove(&jar->by_use, &cookie->in_jar);
    gyre_free(cookie);
    jar->count--;
    if (--domain->count) return;
    HASH_DELETE(hh, jar->domains, domain);
    gyre_free(domain);
}
// NOLINTEND(readability-function-size,clang-analyzer-*)

static void discard_least_used(gyre_cookies *jar) {
    discard(jar, container_of(jar->by_use.first, struct cookie, in_jar));
}

int gyre_cookies_new(gyre_cookies **jar) {
    return (*jar = gyre_alloc_zeroed(sizeof **jar)) ? 0 : -ENOMEM;
}

void gyre_cookies_free(gyre_cookies *jar) {
    if (!jar) return;
    list_for_each (link, &jar->by_use)
        discard(jar, container_of(link, struct cookie, in_jar));
    psl_free(jar->suffixes);
    gyre_free(jar);
}

static struct cookie *find_namesake(struct cookie_domain *domain, const struct cookie_fields *new) {
    list_for_each (link, &domain->cookies) {
        const struct cookie_fields *old = &cookie_at(link)->fields;
        if (old->host_only == new->host_only && slice_equal(old->name, new->name) &&
            slice_equal(old->path, new->path))
            return cookie_at(link);
    }
    return NULL;
}

static gyre_slice keep(char **at, gyre_slice text) {
    const char *start = *at;
    *at = slice_copy(*at, text);
    return slice_between(start, *at);
}

static struct cookie *new_cookie(const struct cookie_fields *fields) {
    struct cookie *cookie =
        gyre_alloc(sizeof *cookie + fields->name.size + fields->value.size + fields->path.size);
    if (!cookie) return NULL;
    char *at = cookie->text;
    cookie->fields = *fields;
    cookie->fields.name = keep(&at, fields->name);
    cookie->fields.value = keep(&at, fields->value);
    cookie->fields.path = keep(&at, fields->path);
    return cookie;
}

/* One that has expired, or else the least recently used. */
static struct cookie *least_wanted(struct cookie_domain *domain, int64_t now) {
    list_for_each (link, &domain->cookies)
        if (cookie_at(link)->fields.expires <= now) return cookie_at(link);
    return cookie_at(domain->cookies.first);
}

int gyre__cookies_put(gyre_cookies *jar, const struct cookie_fields *fields) {
    if (fields->name.size + fields->value.size > MAX_COOKIE_PAIR ||
        fields->path.size > MAX_COOKIE_ATTRIBUTE || fields->domain.size > MAX_COOKIE_DOMAIN)
        return 0;
    int64_t now = cookie_clock();
    struct cookie_domain *domain = find_domain(jar, fields->domain);
    struct cookie *old = domain ? find_namesake(domain, fields) : NULL;
    if (fields->expires <= now) {
        if (old) discard(jar, old);
        return 0;
    }
    struct cookie *cookie = new_cookie(fields);
    if (!cookie || (!domain && !(domain = add_domain(jar, fields->domain)))) {
        gyre_free(cookie);
        return -ENOMEM;
    }
    cookie->domain = domain;
    cookie->fields.domain.data = domain->name;
    cookie->created = old && old->fields.expires > now ? old->created : jar->created++;
    list_append(&domain->cookies, &cookie->in_domain);
    list_append(&jar->by_use, &cookie->in_jar);
    domain->count++;
    jar->count++;
    if (old)
        discard(jar, old);
    else if (domain->count > MAX_PER_DOMAIN)
        discard(jar, least_wanted(domain, now));
    else if (jar->count > MAX_IN_ALL)
        discard_least_used(jar);
    return 0;
}

static bool path_matches(gyre_slice path, gyre_slice prefix) {
    return slice_starts_with(path, prefix) &&
           (path.size == prefix.size || slice_ends_with(prefix, SLICE("/")) ||
            path.data[prefix.size] == '/');
}

/* Longer paths come first, then older cookies. */
static bool precedes(const struct cookie *a, const struct cookie *b) {
    size_t a_size = a->fields.path.size, b_size = b->fields.path.size;
    return a_size != b_size ? a_size > b_size : a->created < b->created;
}

static void insert_match(struct cookie **place, struct cookie *cookie) {
    while (*place && precedes(*place, cookie))
        place = &(*place)->next_match;
    cookie->next_match = *place;
    *place = cookie;
}

/* Chains the live cookies for a host and path, Secure or not, in the order of a header. */
static struct cookie *find_matches(gyre_cookies *jar, gyre_slice host, gyre_slice path) {
    struct cookie *matches = NULL;
    bool is_ip = cookie_host_is_ip(host);
    for (gyre_slice name = host; name.size; cookie_take_until(&name, '.')) {
        struct cookie_domain *domain = find_domain(jar, name);
        if (domain) {
            int64_t now = cookie_clock();
            list_for_each (link, &domain->cookies) {
                const struct cookie_fields *fields = &cookie_at(link)->fields;
                if (fields->expires > now && (!fields->host_only || name.size == host.size) &&
                    path_matches(path, fields->path))
                    insert_match(&matches, cookie_at(link));
            }
        }
        if (is_ip) break;
    }
    return matches;
}

bool gyre__cookies_shadows_secure(gyre_cookies *jar, const struct cookie_fields *fields) {
    for (struct cookie *cookie = find_matches(jar, fields->domain, fields->path); cookie;
         cookie = cookie->next_match)
        if (cookie->fields.secure && slice_equal(cookie->fields.name, fields->name)) return true;
    return false;
}

static void mark_used(gyre_cookies *jar, struct cookie *cookie) {
    list_remove(&jar->by_use, &cookie->in_jar);
    list_append(&jar->by_use, &cookie->in_jar);
    list_remove(&cookie->domain->cookies, &cookie->in_domain);
    list_append(&cookie->domain->cookies, &cookie->in_domain);
}

int gyre_cookies_append(gyre_cookies *jar, const gyre_url *url, gyre_buffer **header) {
    if (!jar->count) return 0;
    for (struct cookie *cookie = find_matches(jar, cookie_host(url->host), url->path); cookie;
         cookie = cookie->next_match) {
        const struct cookie_fields *fields = &cookie->fields;
        size_t held = gyre_buffer_bytes(*header).size;
        if (fields->secure && !url->secure) continue;
        if (held + strlen("; =") + fields->name.size + fields->value.size > MAX_HEADER) continue;
        if (gyre_buffer_append(header, "; ", held ? 2 : 0) ||
            gyre_buffer_append(header, fields->name.data, fields->name.size) ||
            gyre_buffer_append(header, "=", 1) ||
            gyre_buffer_append(header, fields->value.data, fields->value.size))
            return -ENOMEM;
        mark_used(jar, cookie);
    }
    return 0;
}
