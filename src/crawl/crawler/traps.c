/* URLs that only a site which makes them up as it goes would have. */
#include "crawl/crawler/crawler.h"

static bool is_number(gyre_slice segment) {
    for (size_t i = 0; i < segment.size; i++)
        if (segment.data[i] < '0' || segment.data[i] > '9') return false;
    return segment.size;
}

gyre_skip gyre__trap_in(const gyre_url *url) {
    if (without_fragment(url).size > GYRE_CRAWL_URL_MAX) return GYRE_SKIP_TOO_LONG;
    gyre_slice segments[GYRE_CRAWL_SEGMENTS_MAX];
    size_t count = 0;
    for (const char *slash = url->path.data, *end = slice_end(url->path); slash < end; count++) {
        if (count == GYRE_CRAWL_SEGMENTS_MAX) return GYRE_SKIP_TOO_LONG;
        segments[count] =
            slice_between(slash + 1, memchr(slash + 1, '/', (size_t)(end - slash - 1)) ?: end);
        slash = slice_end(segments[count]);
    }
    for (size_t i = 0; i + GYRE_CRAWL_REPEATS_MAX < count; i++) {
        size_t repeats = 1;
        for (size_t later = i + 1; later < count; later++)
            repeats += slice_equal(segments[i], segments[later]);
        if (repeats > (size_t)GYRE_CRAWL_REPEATS_MAX << is_number(segments[i]))
            return GYRE_SKIP_REPEATS;
    }
    return GYRE_SKIP_NONE;
}
