/* Shapes that tempt a parser to read the same bytes again and again. Nothing here reads a clock: at
 * these sizes, quadratic work would outlast the suite's time limit. */
#include <gyre/robots.h>

#include "feeding.h"

enum {
    SHAPE_SIZE = 3 << 20,
    NEAR_VALUE_MAX = GYRE_HTML_VALUE_MAX - 64,
    MOST_MEMORY = 8 << 20,
};

struct shape {
    const char *before, *unit, *after;
};

static int note_if_last(void *is_last, const gyre_reference *reference) {
    *(bool *)is_last = slice_equal(reference->text, SLICE("last"));
    return 0;
}

static int feed_within_memory(void *links, const void *data, size_t size) {
    int err = gyre_links_feed(links, data, size);
    require(bytes_allocated() < MOST_MEMORY);
    return err;
}

static void expect_to_get_through(gyre_links_kind kind, struct shape shape, size_t size) {
    struct text stretch = repeated_between("", shape.unit, 1000, "");
    struct text page =
        repeated_between(shape.before, stretch.data, size / stretch.size, shape.after);
    add(&page, kind == GYRE_LINKS_HTML ? SLICE("<a href=last>") : SLICE(" url(last)"));
    const size_t piece_sizes[] = {WHOLE, 100};
    for (size_t i = 0; i < COUNT_OF(piece_sizes); i++) {
        gyre_links *links;
        bool found_last = false;
        expect_ok(
            gyre_links_new(&links, kind, SLICE(""), note_if_last, &found_last, GYRE_LINKS_LINES));
        expect_ok(feed_in_pieces(text_bytes(page), piece_sizes[i], feed_within_memory, links));
        expect_ok(gyre_links_finish(links));
        if (!found_last) fail_at(shape.unit, __FILE__, __LINE__);
        gyre_links_free(links);
    }
    free(stretch.data);
    free(page.data);
}

TEST(hostile_markup_takes_linear_time_and_bounded_memory) {
    static const struct shape shapes[] = {
        {"", "<", ""},
        {"", "< y=", ""},
        {"< ", "y==", ""},
        {"", "<p", ">"},
        {"", "<a b=\"c\" d>", ""},
        {"<a ", "b=\"c\" ", ">"},
        {"<a href=\"", "<>\n", "\">"},
        {"<a", " ", ">"},
        {"", "<!--", "-->"},
        {"<script>", "<!--<script></scrip", "--></script>"},
        {"<style>", "</styl", "</style>"},
        {"", "<svg><desc></b>", "</svg>"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_to_get_through(GYRE_LINKS_HTML, shapes[i], SHAPE_SIZE);
}

TEST(hostile_values_take_linear_time) {
    static const struct shape shapes[] = {
        {"<img srcset='", "a&amp;, ", "'>"},
        {"<img srcset='a", ",", "'>"},
        {"<img srcset='a ", "(", "'>"},
        {"<p style='", "url(&lt;)", "'>"},
        {"<p style='(", "&a", "'>"},
        {"<p style='(&#", "0", "'>"},
        {"<link rel='", "a ", "'>"},
        {"<meta http-equiv=content-type content='", "charset ", "'>"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_to_get_through(GYRE_LINKS_HTML, shapes[i], NEAR_VALUE_MAX);
}

TEST(hostile_css_takes_linear_time_and_bounded_memory) {
    static const struct shape shapes[] = {
        {"url(", "\\a", ")"}, {"url(a", " ", ")"}, {"", "image-set(", ""}, {"/*", "*", "/"}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        expect_to_get_through(GYRE_LINKS_CSS, shapes[i], SHAPE_SIZE);
}

TEST(hostile_wildcards_are_not_tried_twice) {
    struct text file = repeated_between("User-agent: *\nDisallow: /", "*a", 20000, "*b$");
    struct text target = repeated_between("/", "a", 60000, "b");
    gyre_robots *robots;
    expect_ok(gyre_robots_parse(&robots, file.data, file.size, "gyre"));
    require(!gyre_robots_allows(robots, text_bytes(target)));
    target.size--;
    require(gyre_robots_allows(robots, text_bytes(target)));
    gyre_robots_free(robots);
    free(file.data);
    free(target.data);
}
