/* The files that were served in the last second.
 *
 * A file is checked against the disk when a turn of the loop first asks for it. Dropping everything
 * each second bounds what no check can see, such as a write through a shared mapping, and lets an
 * idle server hold nothing. */
#ifndef GYRE_HTTP_STATIC_CACHE_H
#define GYRE_HTTP_STATIC_CACHE_H

#include <gyre/loop.h>
#include <gyre/timer.h>

#include "http/static/version.h"

struct file_cache;

/* Returns NULL without memory. */
struct file_cache *gyre__file_cache_new(size_t max_bytes);
void gyre__file_cache_free(struct file_cache *cache);

/* As gyre__version_load. */
int gyre__file_cache_get(struct file_cache *cache, struct site_path *path,
                         struct file_version **version);

#endif
