/* Compresses an archive's records, each as a gzip member. These block, and return `archive->error`.
 */
#ifndef GYRE_CRAWL_ARCHIVE_GZIP_MEMBERS_H
#define GYRE_CRAWL_ARCHIVE_GZIP_MEMBERS_H

#include "crawl/archive/archive.h"

struct gzip_members;

/* Returns NULL without memory. The second takes NULL. */
struct gzip_members *gyre__gzip_new(void);
void gyre__gzip_free(struct gzip_members *gzip);

void gyre__gzip_begin(struct gzip_members *gzip);
int gyre__gzip_put(struct gzip_members *gzip, struct archive *archive, gyre_slice bytes);
int gyre__gzip_end(struct gzip_members *gzip, struct archive *archive);

#endif
