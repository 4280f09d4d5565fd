/* Static files, as a handler for <gyre/http_server.h>.
 *
 *     int err = gyre_http_static_new(&site, "public", NULL);
 *
 *     const gyre_http_route routes[] = {
 *         {"GET", "/files/{path...}", gyre_http_static_handler, site},
 *         {0},
 *     };
 *
 * It serves regular files inside the root, and follows symbolic links that end there. Names that
 * begin with a dot seem absent, but for .well-known in the root. docs/servers.md has the rest. */
#ifndef GYRE_HTTP_STATIC_H
#define GYRE_HTTP_STATIC_H

#include <gyre/http_server.h>

GYRE_BEGIN_DECLS

typedef struct gyre_http_static gyre_http_static;

/* Zero means the default. */
typedef struct gyre_http_static_options {
    bool no_listings;   /* a folder without an index.html gets 404 */
    int64_t max_age;    /* how long a client may use a file without asking again: not at all */
    size_t cache_size;  /* bytes, for small files, and again for unsent listings: 32 MiB */
    const char *secret; /* a file, such as a TLS key, whose name in the root is to seem absent */
} gyre_http_static_options;

/* `root` is looked up anew for requests, so it may be replaced meanwhile, and a relative one
 * follows the working folder. This needs no loop, so it can precede a fork, but only one loop of a
 * process may use the result. `options` may be NULL. Returns 0, a file error, or -ENOMEM. */
int gyre_http_static_new(gyre_http_static **site, const char *root,
                         const gyre_http_static_options *options);

/* Call it once no handler runs. Takes NULL. */
void gyre_http_static_free(gyre_http_static *site);

/* Answers GET and HEAD with the file that the route's {path...} names, or in a route without that
 * parameter, the whole path. `site` is a gyre_http_static. */
int gyre_http_static_handler(gyre_http_exchange *exchange, void *site);

GYRE_END_DECLS

#endif
