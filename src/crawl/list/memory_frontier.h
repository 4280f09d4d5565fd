/* For a frontier that keeps most of its URLs elsewhere, and has this one schedule the next few. */
#ifndef GYRE_CRAWL_LIST_MEMORY_FRONTIER_H
#define GYRE_CRAWL_LIST_MEMORY_FRONTIER_H

#include <gyre/frontier.h>

/* Adds without parking, however full it is. The entry's `trail` is not copied. */
int gyre__memory_frontier_push(gyre_frontier *frontier, const gyre_url_entry *entry);

/* Undoes `seal`. */
void gyre__memory_frontier_unseal(gyre_frontier *frontier);

/* What stands between "http://" or "https://" and the next slash, or nothing. */
gyre_slice gyre__spelled_authority(gyre_slice text);

#endif
