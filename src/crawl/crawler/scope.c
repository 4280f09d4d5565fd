/* Which hosts and folders a crawl covers. */
#include <gyre/memory.h>
#include <stdio.h>

#include "base/list.h"
#include "base/util.h"
#include "crawl/crawler/crawler.h"

enum standing {
    LEARNED = 1,
    GIVEN = 2
};

struct named_host {
    gyre_link link;
    gyre_url *url;
    bool any_port, subdomains;
};

static int add_named_host(gyre_crawl *crawl, gyre_slice name) {
    bool subdomains = slice_take(&name, SLICE("*."));
    char text[300];
    int size = snprintf(text, sizeof text, "http://%.*s", (int)name.size, name.data);
    if (size >= (int)sizeof text || strpbrk(text + strlen("http://"), "/\\?#@* "))
        return -GYRE_ECRAWL_HOSTS;
    struct named_host *host = gyre_alloc_zeroed(sizeof *host);
    if (!host) return -ENOMEM;
    list_append(&crawl->hosts, &host->link);
    host->subdomains = subdomains;
    host->any_port = !strchr(strchr(text, ']') ?: text + strlen("http://"), ':');
    int err = gyre_url_parse(&host->url, text, (size_t)size, NULL);
    if (err) return err == -ENOMEM ? err : -GYRE_ECRAWL_HOSTS;
    return subdomains ? 0 : gyre__trust_host(crawl, host->url->host, NULL);
}

int gyre__scope_init(gyre_crawl *crawl) {
    int err = 0;
    for (const char *rest = crawl->options.hosts; rest && *rest && !err;) {
        const char *comma = strchrnul(rest, ',');
        gyre_slice name = slice_trim(slice_between(rest, comma));
        if (name.size) err = add_named_host(crawl, name);
        rest = comma + (*comma != '\0');
    }
    return err;
}

void gyre__scope_free(gyre_crawl *crawl) {
    list_for_each (link, &crawl->hosts) {
        struct named_host *host = container_of(link, struct named_host, link);
        gyre_url_free(host->url);
        gyre_free(host);
    }
    gyre__table_free(&crawl->roots);
}

static bool is_named(const gyre_crawl *crawl, const gyre_url *url) {
    list_for_each (link, &crawl->hosts) {
        const struct named_host *named = container_of(link, struct named_host, link);
        gyre_slice name = named->url->host;
        if ((named->any_port || named->url->port == url->port) &&
            slice_ends_with(url->host, name) &&
            (url->host.size == name.size ||
             (named->subdomains && url->host.data[url->host.size - name.size - 1] == '.')))
            return true;
    }
    return false;
}

gyre_slice gyre__root_of(const gyre_url *url) {
    const char *slash = memrchr(url->path.data, '/', url->path.size);
    return slice_between(url->authority.data, slash + 1);
}

/* Escapes may be spelled in many ways, so roots are compared without them. */
static gyre_slice plain_form(char out[GYRE_CRAWL_URL_MAX], gyre_slice root) {
    if (root.size > GYRE_CRAWL_URL_MAX || !memchr(root.data, '%', root.size)) return root;
    return (gyre_slice){out, gyre_percent_decode(out, root)};
}

static uint64_t standing_of(const gyre_crawl *crawl, gyre_slice plain) {
    const uint64_t *value = gyre__table_find(&crawl->roots, key_of(plain, crawl->salt));
    return value ? *value : 0;
}

static int add_entry(gyre_crawl *crawl, gyre_slice text, enum standing standing) {
    char plain[GYRE_CRAWL_URL_MAX];
    uint64_t *value = gyre__table_add(&crawl->roots, key_of(plain_form(plain, text), crawl->salt));
    if (value) *value |= standing;
    return value ? 0 : -ENOMEM;
}

static gyre_slice host_in(gyre_slice root) {
    return slice_between(root.data, memchr(root.data, '/', root.size) ?: slice_end(root));
}

int gyre__scope_add(gyre_crawl *crawl, gyre_slice root, bool given) {
    crawl->scope_grew |= !given;
    return add_entry(crawl, host_in(root), LEARNED)
               ?: add_entry(crawl, root, given ? GIVEN : LEARNED);
}

bool gyre__scope_was_given(const gyre_crawl *crawl, gyre_slice root) {
    char plain[GYRE_CRAWL_URL_MAX];
    return standing_of(crawl, plain_form(plain, root)) & GIVEN;
}

void gyre__scope_share(gyre_crawl *crawl, gyre_slice root) {
    if (crawl->frontier->roots) crawl->frontier->roots->tell(crawl->frontier, root);
}

static int add_learned(void *crawl, gyre_slice root) {
    return gyre__scope_add(crawl, root, false);
}

int gyre__scope_catch_up(gyre_crawl *crawl) {
    gyre_frontier *frontier = crawl->frontier;
    return frontier->roots ? frontier->roots->learn(frontier, add_learned, crawl) : 0;
}

static bool has_sure_folder(const gyre_url *url) {
    static const char *const endings[] = {"/", ".html", ".htm", ".php", ".xml", ".xml.gz"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (slice_ends_with(url->path, slice_of(endings[i]))) return true;
    return false;
}

/* "/docs" may be a file in "/", or may redirect to "/docs/". Only its answer tells, but "/docs/" is
 * in scope either way. */
static int start_at(gyre_crawl *crawl, const gyre_url *url, gyre_trail *trail, bool given) {
    trail->root = gyre__root_of(url);
    trail->marks &= (uint16_t)~MARK_TENTATIVE;
    if (has_sure_folder(url)) return gyre__scope_add(crawl, trail->root, given);
    trail->marks |= MARK_TENTATIVE;
    gyre_buffer *below = NULL;
    gyre_slice whole = slice_between(url->authority.data, slice_end(url->path));
    int err =
        gyre_buffer_append(&below, whole.data, whole.size) ?: gyre_buffer_append(&below, "/", 1);
    if (!err) err = gyre__scope_add(crawl, gyre_buffer_bytes(below), given);
    gyre_buffer_free(below);
    return err;
}

int gyre__scope_add_seed(gyre_crawl *crawl, const gyre_url *url, gyre_trail *trail) {
    return start_at(crawl, url, trail, true);
}

/* A folder that was asked for stays whole where a redirect only leads further into it. */
int gyre__scope_follow_seed(gyre_crawl *crawl, const gyre_trail *from, const gyre_url *url,
                            gyre_trail *trail) {
    gyre_slice folder = slice_skip(from->root, host_in(from->root).size);
    if ((from->marks & MARK_TENTATIVE) || !slice_starts_with(url->path, folder))
        return start_at(crawl, url, trail, false);
    trail->root = (gyre_slice){url->authority.data, url->authority.size + folder.size};
    return gyre__scope_add(crawl, trail->root, false);
}

gyre_skip gyre__scope_place(const gyre_crawl *crawl, const gyre_url *url) {
    if (!standing_of(crawl, url->authority))
        return is_named(crawl, url) ? GYRE_SKIP_NONE : GYRE_SKIP_HOST;
    if (crawl->options.parents) return GYRE_SKIP_NONE;
    char plain[GYRE_CRAWL_URL_MAX];
    gyre_slice folder = plain_form(plain, gyre__root_of(url));
    for (const char *slash = folder.data + url->authority.size; slash;
         slash = memchr(slash + 1, '/', (size_t)(slice_end(folder) - slash - 1)))
        if (standing_of(crawl, slice_between(folder.data, slash + 1))) return GYRE_SKIP_NONE;
    return GYRE_SKIP_PARENT;
}
