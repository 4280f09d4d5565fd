#ifndef GYRE_HTTP_STATIC_LISTING_H
#define GYRE_HTTP_STATIC_LISTING_H

#include <gyre/buffer.h>

#include "http/static/path.h"

/* Makes a page of what can be fetched from a folder, whose path ends in a slash. `title` is any
 * text. Cancel point. Returns as gyre__lookup does. The page is the caller's to free, even then. */
int gyre__make_listing(struct site_path *path, gyre_slice title, gyre_buffer **page);

#endif
