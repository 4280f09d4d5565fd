/* Which hosts and folders a crawl covers. */
#include <gyre/memory.h>
#include <stdio.h>

#include "base/list.h"
#include "crawl/crawler/crawler.h"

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

/* "/docs" may be a file in "/", or may redirect to "/docs/". Only its answer tells, so its folder
 * goes with its links instead. */
int gyre__scope_add_seed(gyre_crawl *crawl, const gyre_url *url, gyre_trail *trail) {
    gyre_slice root = gyre__root_of(url),
               name = slice_between(slice_end(root), slice_end(url->path));
    if (name.size && !memchr(name.data, '.', name.size))
        trail->root = root;
    else if (!gyre__table_add(&crawl->roots, key_of(root, crawl->salt)))
        return -ENOMEM;
    return gyre__table_add(&crawl->roots, key_of(url->authority, crawl->salt)) ? 0 : -ENOMEM;
}

static bool is_root(const gyre_crawl *crawl, gyre_slice text) {
    return gyre__table_find(&crawl->roots, key_of(text, crawl->salt));
}

gyre_skip gyre__scope_place(const gyre_crawl *crawl, const gyre_url *url, gyre_slice root) {
    gyre_slice folder = gyre__root_of(url), host = {folder.data, url->authority.size + 1};
    if (root.size && slice_starts_with(folder, root)) return GYRE_SKIP_NONE;
    if (!is_root(crawl, url->authority) && !(root.size && slice_starts_with(root, host)))
        return is_named(crawl, url) ? GYRE_SKIP_NONE : GYRE_SKIP_HOST;
    if (crawl->options.parents) return GYRE_SKIP_NONE;
    for (const char *slash = url->path.data; slash;
         slash = memchr(slash + 1, '/', (size_t)(slice_end(folder) - slash - 1)))
        if (is_root(crawl, slice_between(folder.data, slash + 1))) return GYRE_SKIP_NONE;
    return GYRE_SKIP_PARENT;
}
