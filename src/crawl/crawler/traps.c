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

/* Real trees do nest short names, such as digits of a hash, under the same links. */
bool gyre__is_echo(const gyre_url *page, bool (*leads_into)(void *arg, gyre_slice name),
                   void *arg) {
    enum {
        WORD = 5,
        LETTER_OR_TWO = 3,
        PROOF = 3 * WORD
    };
    const char *start = page->path.data, *end = slice_end(gyre__root_of(page)) - 1;
    gyre_slice names[PROOF / LETTER_OR_TWO];
    size_t count = 0;
    for (int weight = 0; weight < PROOF; count++) {
        if (end == start) return false;
        const char *slash = memrchr(start, '/', (size_t)(end - start));
        names[count] = slice_between(slash + 1, end);
        if (!names[count].size || is_number(names[count])) return false;
        weight += names[count].size > 2 ? WORD : LETTER_OR_TWO;
        end = slash;
    }
    while (count && leads_into(arg, names[count - 1]))
        count--;
    return !count;
}
