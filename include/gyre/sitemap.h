/* A streaming reader of sitemaps: XML, an XML index or plain text, each gzipped or not. The content
 * tells which. Needs no loop. */
#ifndef GYRE_SITEMAP_H
#define GYRE_SITEMAP_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* The protocol's limits on one file. The size holds both before and after decompression. */
#define GYRE_SITEMAP_URLS_MAX 50000
#define GYRE_SITEMAP_SIZE_MAX (50 * 1024 * 1024)

typedef struct gyre_sitemap gyre_sitemap;

/* `url` is unchecked text, and lasts for the call. One over GYRE_URL_MAX bytes is left out.
 * Any result but 0 ends the reading. */
typedef int (*gyre_sitemap_fn)(void *arg, gyre_slice url, bool is_sitemap);

/* Returns 0 or -ENOMEM. */
int gyre_sitemap_new(gyre_sitemap **sitemap, gyre_sitemap_fn on_url, void *arg);

/* Reads the next piece, which may end anywhere. The URLs before a fault are reported. Returns 0 or
 * one of these, which later calls repeat:
 *   -EBADMSG             no sitemap, malformed XML, or XML with declarations in its DOCTYPE
 *   -GYRE_ETOO_LARGE     past a limit, or XML that takes over 4 MiB of memory to parse
 *   -GYRE_EHTTP_CORRUPT  the gzip data is damaged or cut short
 *   -ENOMEM, or the callback's result */
int gyre_sitemap_feed(gyre_sitemap *sitemap, const void *data, size_t size);

/* Ends the file, and reports what was held back. Returns as gyre_sitemap_feed does. */
int gyre_sitemap_finish(gyre_sitemap *sitemap);

/* Takes NULL. */
void gyre_sitemap_free(gyre_sitemap *sitemap);

GYRE_END_DECLS

#endif
