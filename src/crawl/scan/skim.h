/* Passes over text, and over tags that cannot matter to the link finder, 64 bytes at a time. */
#ifndef GYRE_CRAWL_SCAN_SKIM_H
#define GYRE_CRAWL_SCAN_SKIM_H

#include <stdbool.h>

/* Call it first, from any thread. */
void gyre__skim_prepare(void);

/* The tokenizer is in its data state at `at`, outside SVG and MathML, and so it is at the result.
 * No tag in between holds a URL, changes how the rest is read or, with `ids`, has an id. */
const char *gyre__skim(const char *at, const char *end, bool ids);

#endif
