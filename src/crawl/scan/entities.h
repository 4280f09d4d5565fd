/* Character references, as they are read in an attribute's value. */
#ifndef GYRE_CRAWL_SCAN_ENTITIES_H
#define GYRE_CRAWL_SCAN_ENTITIES_H

#include <gyre/base.h>

struct entity_value {
    char utf8[8];
    size_t size;
};

/* Reads the reference at `at`, which is before `end`. Returns its end, or `at` if there is none. */
const char *gyre__entity_read(const char *at, const char *end, struct entity_value *value);

bool gyre__has_entities(gyre_slice text);

/* Writes the value that `written` stands for, and returns its end. `out` needs MAX_GROWTH bytes for
 * each. */
char *gyre__attribute_decode(char *out, gyre_slice written);

#endif
