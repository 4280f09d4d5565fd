/* Finds the encoding that a document declares. Each call returns NULL if it declares none. */
#ifndef GYRE_CRAWL_SCAN_SNIFF_H
#define GYRE_CRAWL_SCAN_SNIFF_H

#include "crawl/scan/encodings.h"
#include "crawl/scan/tag.h"

enum {
    BOM_SIZE = 3,
    SNIFF_SIZE = 1024, /* of the head, in which browsers look before they parse */
};

const struct encoding *gyre__sniff_bom(gyre_slice head);
const struct encoding *gyre__sniff_css(gyre_slice head);
const struct encoding *gyre__sniff_xml(gyre_slice head);
const struct encoding *gyre__sniff_meta(const struct tag *meta);

#endif
