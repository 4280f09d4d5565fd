/* For a build without hiredis. */
#include <gyre/error.h>

#include "crawl/redis/link.h"

const bool gyre__link_exists = false;

int gyre__link_open(struct link *link, const gyre_address *address) {
    return -GYRE_EREDIS_ABSENT;
}

int gyre__link_call(struct link *link, const gyre_slice *words, size_t count, gyre_buffer **reply) {
    return -GYRE_EREDIS_ABSENT;
}

void gyre__link_close(struct link *link) {
}
