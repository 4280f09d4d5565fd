/* A request target on the first line, and then a robots.txt. */
#include <fnmatch.h>
#include <gyre/clock.h>
#include <gyre/robots.h>

#include "fuzz.h"

enum {
    WORD_MAX = 24
};

static gyre_buffer *transcribe(gyre_slice file, gyre_slice target) {
    gyre_buffer *transcript = NULL;
    gyre_robots *robots;
    gyre_slice copy = exact_copy(file), sitemap;
    require(gyre_robots_parse(&robots, copy.data, copy.size, "gyre") == 0);
    free_copy(copy);
    int64_t delay = gyre_robots_delay(robots);
    require(delay >= 0 && delay <= GYRE_SEC(24 * 3600));
    record_number(&transcript, (uint64_t)delay);
    record_number(&transcript, gyre_robots_allows(robots, target));
    for (size_t cursor = 0; gyre_robots_next_sitemap(robots, &cursor, &sitemap);) {
        require(sitemap.size && !memchr(sitemap.data, '\n', sitemap.size));
        record_text(&transcript, sitemap);
    }
    gyre_robots_free(robots);
    return transcript;
}

/* Comments, other line ends and another crawler's group change nothing. */
static void check_respelling(gyre_slice file, gyre_slice target) {
    gyre_buffer *respelled = NULL;
    for (gyre_slice rest = file; rest.size;) {
        append(&respelled, take_line(&rest));
        append(&respelled, SLICE("#\r"));
    }
    append(&respelled, SLICE("User-agent: other\nAllow:\nUser-agent: other\nDisallow: /\n"));
    if (gyre_buffer_bytes(respelled).size <= GYRE_ROBOTS_MAX)
        require(same_contents(transcribe(file, target),
                              transcribe(gyre_buffer_bytes(respelled), target)));
    gyre_buffer_free(respelled);
}

/* Makes a path of so few letters that patterns often match. */
static size_t spell(char word[WORD_MAX + 3], gyre_slice source, gyre_slice letters) {
    size_t size = 0;
    word[size++] = '/';
    for (size_t i = 0; i < min_size(source.size, WORD_MAX); i++)
        word[size++] = letters.data[(unsigned char)source.data[i] % letters.size];
    word[size] = word[size + 1] = '\0';
    return size;
}

static void check_against_fnmatch(gyre_slice pattern_source, gyre_slice path_source) {
    char pattern[WORD_MAX + 3], path[WORD_MAX + 3];
    size_t size = spell(pattern, pattern_source, SLICE("ab*"));
    spell(path, path_source, SLICE("ab"));
    for (int anchored = 0; anchored < 2; anchored++) {
        gyre_buffer *file = NULL;
        append(&file, SLICE("User-agent: *\nDisallow: "));
        append(&file, (gyre_slice){pattern, size});
        if (anchored) append(&file, SLICE("$"));
        pattern[size] = anchored ? '\0' : '*';
        gyre_robots *robots;
        require(gyre_robots_parse(&robots, file->data, file->end, "gyre") == 0);
        require(gyre_robots_allows(robots, slice_of(path)) == !!fnmatch(pattern, path, 0));
        gyre_robots_free(robots);
        gyre_buffer_free(file);
    }
}

static void check(gyre_slice input) {
    gyre_slice target = exact_copy(take_line(&input));
    check_respelling(input, target);
    check_against_fnmatch(take_line(&input), target);
    free_copy(target);
}

static const char *const seeds[] = {
    "/a/b.html?c\nUser-agent: *\nDisallow: /a\nAllow: /*.html$\nSitemap: http://site.test/s.xml",
    ("/%7Ea/%e2%82%ac\n\xef\xbb\xbfuser-agent : Gyre/1 # us\r\nUser-agent: other\r\n"
     "Crawl-delay: 1.5\r\ndisallow:/~a/\xe2\x82\xac\rallow: /%7ea*$x\n"),
    "/robots.txt\nUser-agent: gyre\n@@@@0Disallow: /*a*b\n@",
    NULL,
};

const struct target robots_target = {"robots", check, seeds};
