/* From a request's path to a file, an index page, a redirect or a listing. */
#include <fcntl.h>
#include <gyre/clock.h>
#include <gyre/error.h>
#include <gyre/http_static.h>
#include <gyre/system.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"
#include "http/static/cache.h"
#include "http/static/listing.h"
#include "http/static/lookup.h"
#include "http/static/send.h"
#include "http/url_text.h"

enum {
    DEFAULT_CACHE_SIZE = 32 << 20,
    SMALL_LISTING_SIZE = 32 << 10,
};

struct gyre_http_static {
    struct file_cache *cache;
    size_t listing_bytes, max_listing_bytes; /* of those that clients have yet to take */
    bool no_listings;
    char cache_control[32];
    struct site_root root;
    char text[];
};

int gyre_http_static_new(gyre_http_static **site, const char *root,
                         const gyre_http_static_options *options) {
    gyre_http_static_options settings = options ? *options : (gyre_http_static_options){0};
    struct stat status;
    if (gyre_system_current()->fstatat(AT_FDCWD, root, &status, 0) != 0) return last_error();
    if (!S_ISDIR(status.st_mode)) return -ENOTDIR;

    settings.cache_size = settings.cache_size ?: DEFAULT_CACHE_SIZE;
    char real[PATH_MAX];
    gyre_slice withheld = SLICE("");
    int err =
        settings.secret ? gyre__real_name(slice_of(root), settings.secret, real, &withheld) : 0;
    if (err && err != -ENOENT) return err;

    gyre_http_static *self = gyre_alloc(sizeof *self + strlen(root) + 1 + withheld.size);
    if (!self) return -ENOMEM;
    *self = (gyre_http_static){
        .cache = gyre__file_cache_new(settings.cache_size),
        .max_listing_bytes = settings.cache_size,
        .no_listings = settings.no_listings,
        .cache_control = "no-cache",
    };
    if (!self->cache) {
        gyre_free(self);
        return -ENOMEM;
    }
    char *end = slice_copy(self->text, slice_of(root));
    if (end[-1] != '/') *end++ = '/';
    self->root = (struct site_root){slice_between(self->text, end),
                                    slice_between(end, slice_copy(end, withheld))};
    if (settings.max_age > 0)
        snprintf(self->cache_control, sizeof self->cache_control, "max-age=%" PRId64,
                 settings.max_age / GYRE_SEC(1));
    *site = self;
    return 0;
}

void gyre_http_static_free(gyre_http_static *site) {
    if (!site) return;
    gyre__file_cache_free(site->cache);
    gyre_free(site);
}

/* Empty names are dropped and backslashes encoded, or the location could name another host. */
static int redirect_to_folder(gyre_http_exchange *exchange) {
    gyre_slice rest = slice_of(exchange->path), query = slice_of(exchange->query);
    char *location = gyre_alloc(3 * rest.size + query.size + sizeof "//?"), *end = location;
    if (!location) return -ENOMEM;
    *end++ = '/';
    while (rest.size) {
        gyre_slice name = path_take_name(&rest);
        if (!name.size) continue;
        unsigned escaped = URL_ESCAPE_IN_PATH | URL_ENDS_SEGMENT | URL_PERCENT;
        end = slice_copy(url_encode_until(end, &name, escaped, 0), SLICE("/"));
    }
    if (query.size) end = slice_copy(slice_copy(end, SLICE("?")), query);
    *end = '\0';
    gyre_http_add_header(exchange, "Location", location);
    gyre_free(location);
    gyre_http_add_header(exchange, "Cache-Control", "no-cache"); /* it may be a file tomorrow */
    return gyre_http_respond_status(exchange, 301);
}

/* The calls below return an error that is yet to be answered, or 0 with the result of responding in
 * `*sent`. */

static int serve_file(gyre_http_static *self, gyre_http_exchange *exchange, struct site_path *path,
                      int *sent) {
    struct file_version *file;
    int err = gyre__file_cache_get(self->cache, path, &file);
    if (err) return err;
    *sent = gyre__send_version(exchange, file, self->cache_control);
    gyre__version_release(file);
    return 0;
}

/* Each client has a copy, so those who do not read could otherwise pin megabytes apiece. */
static int send_listing(gyre_http_static *self, gyre_http_exchange *exchange, gyre_slice html,
                        int *sent) {
    if (html.size > SMALL_LISTING_SIZE && self->listing_bytes >= self->max_listing_bytes)
        return -ENOBUFS;
    gyre_http_add_header(exchange, "Cache-Control", "no-cache");
    self->listing_bytes += html.size;
    *sent = gyre_http_respond(exchange, 200, GYRE_HTTP_HTML, html.data, html.size);
    self->listing_bytes -= html.size;
    return 0;
}

static int serve_folder(gyre_http_static *self, gyre_http_exchange *exchange,
                        struct site_path *path, int *sent) {
    size_t folder_size = path->size;
    int err =
        gyre__path_extend(path, SLICE("index.html")) ?: serve_file(self, exchange, path, sent);
    if (err != -ENOENT && err != -EISDIR) return err;
    if (self->no_listings) return -ENOENT;
    path_truncate(path, folder_size);
    gyre_buffer *page;
    err = gyre__make_listing(path, slice_of(exchange->path), &page);
    if (!err) err = send_listing(self, exchange, gyre_buffer_bytes(page), sent);
    gyre_buffer_free(page);
    return err;
}

/* No file's name has a slash, and a proxy in front would not take this one for a separator. */
static bool has_encoded_slash(const char *target) {
    for (; *target && *target != '?'; target++)
        if (target[0] == '%' && target[1] == '2' && ascii_lower(target[2]) == 'f') return true;
    return false;
}

static int serve_path(gyre_http_static *self, gyre_http_exchange *exchange, int *sent) {
    if (has_encoded_slash(exchange->target)) return -ENOENT;
    struct site_path path;
    const char *wanted = gyre_http_param(exchange, "path") ?: exchange->path;
    int err = gyre__path_init(&path, &self->root, slice_of(wanted));
    if (err) return err;
    if (path.text[path.size - 1] != '/')
        err = serve_file(self, exchange, &path, sent);
    else if (slice_ends_with(slice_of(exchange->path), SLICE("/")))
        return serve_folder(self, exchange, &path, sent);
    else
        err = -EISDIR;
    if (err != -EISDIR) return err;
    *sent = redirect_to_folder(exchange);
    return 0;
}

int gyre_http_static_handler(gyre_http_exchange *exchange, void *site) {
    if (strcmp(exchange->method, "GET") != 0 && strcmp(exchange->method, "HEAD") != 0) {
        gyre_http_add_header(exchange, "Allow", "GET, HEAD");
        return gyre_http_respond_status(exchange, 405);
    }
    int sent = 0, err = serve_path(site, exchange, &sent);
    switch (err) {
    case 0:
        return sent;
    case -ENOENT:
        return gyre_http_respond_status(exchange, 404);
    case -EACCES:
    case -EPERM:
        return gyre_http_respond_status(exchange, 403);
    case -EMFILE:
    case -ENFILE:
    case -ENOMEM:
    case -ENOBUFS:
        return gyre_http_respond_status(exchange, 503) ?: err;
    default:
        return err;
    }
}
