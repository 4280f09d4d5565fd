/* Finds the longest rule that matches a target. */
#include "crawl/scan/robots.h"
#include "crawl/scan/text.h"

enum {
    LONGEST_RESPELLED = 4096,
};

/* Taking each part at its first place leaves the most for the rest, so nothing is tried twice. */
static bool matches(gyre_slice pattern, gyre_slice target, size_t *searched) {
    bool anchored = slice_ends_with(pattern, SLICE("$"));
    const char *end = slice_end(pattern) - anchored, *star = find_byte(pattern.data, end, '*');
    gyre_slice part = slice_between(pattern.data, star);
    if (!slice_starts_with(target, part)) return false;
    target = slice_skip(target, part.size);
    if (star < end) *searched += target.size;
    while (star < end) {
        part = slice_between(star + 1, find_byte(star + 1, end, '*'));
        star = slice_end(part);
        if (anchored && star == end) return slice_ends_with(target, part);
        const char *found = memmem(target.data, target.size, part.data, part.size);
        if (!found) return false;
        target = slice_between(found + part.size, slice_end(target));
    }
    return !anchored || !target.size;
}

static bool allows_spellings(const gyre_robots *robots, const gyre_slice *spellings, size_t count) {
    size_t best = 0, searched = 0;
    for (size_t cursor = 0; cursor < robots->size;) {
        gyre_slice pattern;
        struct robots_entry entry = robots_next(robots, &cursor, &pattern);
        size_t rank = pattern.size * 2 + (entry.kind == ROBOTS_ALLOW); /* Allow wins a tie */
        if (entry.kind == ROBOTS_SITEMAP || rank <= best) continue;
        for (size_t i = 0; i < count; i++)
            if (entry.is_prefix ? slice_starts_with(spellings[i], pattern)
                                : matches(pattern, spellings[i], &searched))
                best = rank;
        if (searched > GYRE_ROBOTS_SEARCH_MAX) return false;
    }
    return !best || best % 2;
}

/* Puts escapes in upper case. The `plain` spelling also has none that it does not need, and has one
 * for each '*' and '$', as a rule must to mean them literally. */
static gyre_slice respell(char *start, gyre_slice target, bool plain) {
    char *out = start;
    for (const char *at = target.data, *end = slice_end(target); at < end; at++) {
        int byte = percent_encoded_at(at, end);
        bool escape = byte >= 0;
        char c = (char)(escape ? byte : *at);
        if (escape) at += 2;
        if (plain) escape = c == '*' || c == '$' || (escape && !is_unreserved(c));
        if (escape)
            out = put_percent_encoded(out, c);
        else
            *out++ = c;
    }
    return slice_between(start, out);
}

static __attribute__((noinline)) bool allows_respelled(const gyre_robots *robots,
                                                       gyre_slice target) {
    char upper[LONGEST_RESPELLED], plain[LONGEST_RESPELLED * MAX_GROWTH];
    gyre_slice spellings[] = {respell(upper, target, false), respell(plain, target, true)};
    return allows_spellings(robots, spellings, slice_equal(spellings[0], spellings[1]) ? 1 : 2);
}

bool gyre_robots_allows(const gyre_robots *robots, gyre_slice target) {
    if (!target.size) target = SLICE("/");
    if (!robots->size || slice_equal(target, SLICE("/robots.txt"))) return true;
    bool has_spellings = memchr(target.data, '%', target.size) ||
                         memchr(target.data, '*', target.size) ||
                         memchr(target.data, '$', target.size);
    if (has_spellings && target.size <= LONGEST_RESPELLED) return allows_respelled(robots, target);
    return allows_spellings(robots, &target, 1);
}
