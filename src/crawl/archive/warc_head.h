/* What a WARC record keeps of a response besides its body. */
#ifndef GYRE_CRAWL_ARCHIVE_WARC_HEAD_H
#define GYRE_CRAWL_ARCHIVE_WARC_HEAD_H

#include "crawl/archive/archive.h"

/* Sets `label` to the WARC fields that name the response, and `head` to an HTTP/1 head that is true
 * of the body as it is stored. That lacks its empty line, and its length unless `stated_size` is
 * set. Returns 0 or -ENOMEM. */
int gyre__warc_describe(struct archive_entry *entry, const gyre_sink_arrival *arrival);

#endif
