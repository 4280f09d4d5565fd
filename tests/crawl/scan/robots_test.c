#include <gyre/robots.h>
#include <gyre/url.h>

#include "feeding.h"

#define EVERYONE "User-agent: *\n"

static gyre_robots *parse(gyre_slice file) {
    gyre_robots *robots;
    expect_ok(gyre_robots_parse(&robots, file.data, file.size, "gyre"));
    return robots;
}

static bool file_allows(gyre_slice file, const char *target) {
    gyre_robots *robots = parse(file);
    bool allowed = gyre_robots_allows(robots, slice_of(target));
    gyre_robots_free(robots);
    return allowed;
}

#define allows(file, target) file_allows(SLICE(file), target)

TEST(robots_is_read_as_bytes) {
    require(!allows("\xef\xbb\xbf" EVERYONE "Disallow: /a", "/a"));
    require(!allows("\xff\0\x01\n" EVERYONE "\0\x80: \xfe\rDisallow: /a # \xff\r\n", "/a"));
    require(!allows(EVERYONE "Disallow: /\xe9", "/%E9"));
    require(allows("<html><body>Not found</body></html>", "/a"));
    require(file_allows((gyre_slice){0}, "/a"));
}

TEST(robots_takes_the_groups_that_name_the_crawler) {
#define GROUPS                                                                                     \
    "Disallow: /early\n" EVERYONE "Disallow: /all\n"                                               \
    "User-agent: GYRE/1.0\n\nUser-agent: other\nDisallow: /a\n"                                    \
    "User-agent: gyre-bot\nDisallow: /b\nUser-agent: gyre\nDisallow: /c\n"
    require(allows(GROUPS, "/early") && allows(GROUPS, "/b"));
    require(!allows(GROUPS, "/a") && !allows(GROUPS, "/c"));
    require(allows(EVERYONE "Disallow: /\nUser-agent: gyre\nDisallow:", "/a"));
    require(allows(EVERYONE "Disallow: /", "/robots.txt"));
}

TEST(robots_takes_the_longest_rule) {
#define RULES EVERYONE "Disallow: /a\nAllow: /a/b\nDisallow: /*.gif$\nDisallow: /t\nAllow: /t\n"
    require(!allows(RULES, "/a/c") && allows(RULES, "/a/b") && allows(RULES, "/t"));
    require(!allows(RULES, "/a/b.gif") && allows(RULES, "/a/b.gif?x"));
}

TEST(robots_sees_through_spellings) {
    require(!allows(EVERYONE "Disallow: /~a", "/%7ea"));
    require(!allows(EVERYONE "Disallow: /%7ea", "/~a"));
    require(!allows(EVERYONE "Disallow: /%c3%A9", "/%C3%a9"));
    require(!allows(EVERYONE "Disallow: /a%2A%24", "/a*$"));
    require(allows(EVERYONE "Disallow: /a%2A", "/ab"));
    require(allows(EVERYONE "Disallow: /a/b", "/a%2Fb"));
}

TEST(robots_spells_each_character_as_the_url_parser_does) {
    for (int c = ' '; c <= 0x7f; c++) {
        if (c == '#' || c == '\\') continue;
        struct text file = {0}, address = {0};
        gyre_url *url;
        add_format(&file, EVERYONE "Disallow: /a%cz?a%cz$", c, c);
        add_format(&address, "http://site.test/a%cz?a%cz", c, c);
        expect_ok(gyre_url_parse(&url, address.data, address.size, NULL));
        if (file_allows(text_bytes(file), url->target.data))
            fail_at(address.data, __FILE__, __LINE__);
        gyre_url_free(url);
        free(file.data);
        free(address.data);
    }
}

static int64_t delay_in(const char *file) {
    gyre_robots *robots = parse(slice_of(file));
    int64_t delay = gyre_robots_delay(robots);
    gyre_robots_free(robots);
    return delay;
}

TEST(robots_gives_the_crawlers_own_delay) {
    expect(delay_in(EVERYONE "Crawl-delay: 2.5"), GYRE_MSEC(2500));
    expect(delay_in(EVERYONE "Crawl-delay: -1\nCrawl-delay: soon"), 0);
    expect(delay_in(EVERYONE "Crawl-delay: 9\nUser-agent: gyre\nCrawl-delay: 1"), GYRE_SEC(1));
    expect(delay_in(EVERYONE "Crawl-delay: 1\nUser-agent: other\nCrawl-delay: 9"), GYRE_SEC(1));
    expect(delay_in(EVERYONE "Crawl-delay: 86399"), GYRE_SEC(86399));
    expect(delay_in(EVERYONE "Crawl-delay: 86401"), GYRE_SEC(86400));
    expect(delay_in(EVERYONE "Crawl-delay: 999999999999999999999999"), GYRE_SEC(86400));
}

TEST(robots_lists_every_sitemap) {
    gyre_slice file = SLICE(
                   "Sitemap: http://a/1\nUser-agent: other\nDisallow: /\nsitemap:/2 # c\nSitemap:"),
               url;
    gyre_robots *robots = parse(file);
    struct text found = {0};
    for (size_t cursor = 0; gyre_robots_next_sitemap(robots, &cursor, &url);)
        add_format(&found, "%.*s ", (int)url.size, url.data);
    expect_text(found, "http://a/1 /2 ", file);
    gyre_robots_free(robots);
}

TEST(robots_limits_the_size_of_the_file) {
    const char *rule = "\nDisallow: /ab";
    for (size_t over = 0; over <= 1; over++) {
        size_t filler = GYRE_ROBOTS_MAX - strlen(EVERYONE) - strlen(rule) + over;
        struct text file = repeated_between(EVERYONE, "#", filler, rule);
        add(&file, SLICE("\nDisallow: /c\n"));
        expect(file_allows(text_bytes(file), "/ab"), over);
        require(file_allows(text_bytes(file), "/c"));
        free(file.data);
    }
}

TEST(robots_limits_the_search_for_one_target) {
    struct text target = repeated_between("/", "a", GYRE_URL_MAX / 2, "");
    for (size_t over = 0; over <= 1; over++) {
        size_t rules = GYRE_ROBOTS_SEARCH_MAX / (GYRE_URL_MAX / 2) + over;
        struct text file = repeated_between(EVERYONE, "Disallow: /*b\n", rules, "");
        expect(file_allows(text_bytes(file), target.data), !over);
        free(file.data);
    }
    free(target.data);
}

TEST(robots_has_room_for_rules_that_grow) {
    struct text file = repeated_between(EVERYONE "Disallow:/%41", "\xe9", 1000, "");
    struct text target = repeated_between("/A", "%E9", 1000, "");
    require(!file_allows(text_bytes(file), target.data));
    free(file.data);
    free(target.data);
}
