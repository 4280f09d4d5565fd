#include <iconv.h>

#include "feeding.h"

#define E_ACUTE "\xc3\xa9"
#define SHORT_I "\xd0\xb9" /* what 0xE9 is in windows-1251 */
#define REPLACEMENT "\xef\xbf\xbd"

#define expect_page(label, page, expected)                                                         \
    expect_references((struct search){.charset = (label)}, SLICE(page), expected)

TEST(charset_comes_from_the_mark_then_the_header_then_the_page) {
    expect_page("cp1251", "\xef\xbb\xbf<a href=" E_ACUTE ">", "page(" E_ACUTE ") ");
    expect_page(" CP1251 ", "<meta charset=latin1><a href=\xe9>", "page(" SHORT_I ") ");
    expect_page("unknown", "<a href=\xe9><meta charset=cp1251>", "page(" SHORT_I ") ");
    expect_page("",
                "<meta http-equiv=Content-Type content='text/html; charset=cp1251'><a href=\xe9>",
                "page(" SHORT_I ") ");
    expect_page("", "<?xml version='1.0' encoding='cp1251'?><a href=\xe9>", "page(" SHORT_I ") ");
    expect_page("", "<!-- <meta charset=cp1251> --><a href=\xe9>", "page(" E_ACUTE ") ");
    expect_page("", "<meta charset=utf-16><a href=" E_ACUTE ">", "page(" E_ACUTE ") ");
}

TEST(charset_is_guessed_if_none_is_declared) {
    expect_page("", "<a href=" SHORT_I "><a href=\xe9\x80>",
                "page(" SHORT_I ") page(" E_ACUTE "\xe2\x82\xac) ");
}

TEST(charset_of_a_meta_tag_reaches_back_only_within_1024_bytes) {
    const char *link = "<a href=\xe9>", *meta = "<meta charset=cp1251>";
    for (size_t over = 0; over <= 1; over++) {
        struct text page =
            repeated_between(link, " ", 1024 - strlen(link) - strlen(meta) + over, meta);
        add(&page, slice_of(link));
        expect_references((struct search){0}, text_bytes(page),
                          over ? "page(" E_ACUTE ") page(" SHORT_I ") "
                               : "page(" SHORT_I ") page(" SHORT_I ") ");
        free(page.data);
    }
}

TEST(charset_errors_become_replacement_characters) {
    expect_page("utf-8", "<a href=a\xff\0b>", "page(a" REPLACEMENT REPLACEMENT "b) ");
    expect_page("sjis", "<a href='a\x95'><a href=b>", "page(a" REPLACEMENT ") page(b) ");
}

TEST(charset_holds_for_a_query) {
    expect_page("cp1251", "<a href='\xe9?\xe9&eacute;#\xe9'>",
                "page(" SHORT_I "?%E9%26%23233%3B#" SHORT_I ") ");
    expect_page("utf-8", "<a href='?&eacute;'>", "page(?" E_ACUTE ") ");
}

TEST(charset_of_a_stylesheet_is_heeded) {
    struct search search = {.kind = GYRE_LINKS_CSS};
    expect_references(search, SLICE("@charset \"cp1251\"; url(\xe9)"), "asset(" SHORT_I ") ");
    search.charset = "shift_jis"; /* the second byte of this character is a backslash */
    expect_references(search, SLICE("'\x95\\' url(\x95\\)"), "asset(\xe8\xa1\xa8) ");
}

static int expect_transcoded(void *calls, const gyre_reference *reference) {
    require(!reference->rewritable);
    require(slice_equal(reference->text, SLICE("\xe4\xb8\x88"))); /* in ISO-2022-JP, it has a '>' */
    count_call(calls);
    return 0;
}

TEST(charset_that_hides_markup_is_converted_first) {
    const char *names[][2] = {
        {"UTF-16", ""}, {"UTF-16BE", "utf-16be"}, {"ISO-2022-JP", "iso-2022-jp"}};
    enum {
        LINKS = 2000
    };
    struct text utf8 = repeated_between("", "<a href=\xe4\xb8\x88>", LINKS, "");
    char *page = malloc(utf8.size * 3);
    for (size_t i = 0; i < COUNT_OF(names) * 2; i++) {
        char *in = utf8.data, *out = page;
        size_t left = utf8.size, room = utf8.size * 3;
        iconv_t converter = iconv_open(names[i / 2][0], "UTF-8");
        expect(iconv(converter, &in, &left, &out, &room), 0);
        iconv_close(converter);

        gyre_links *links;
        int calls = 0;
        expect_ok(gyre_links_new(&links, GYRE_LINKS_HTML, slice_of(names[i / 2][1]),
                                 expect_transcoded, &calls, 0));
        expect_ok(search_in_pieces(links, slice_between(page, out), i % 2 ? WHOLE : 1));
        expect(calls, LINKS);
        require(gyre_links_transcoded_from(links));
        gyre_links_free(links);
    }
    free(page);
    free(utf8.data);
}

TEST(charset_of_each_family_is_known_to_iconv) {
    const char *cases[][3] = {
        {"latin2", "\xb1", "\u0105"},     {"greek", "\xe1", "\u03b1"},
        {"koi8-r", "\xc1", "\u0430"},     {"cp1255", "\xe0", "\u05d0"},
        {"cp1258", "\xe2", "\u00e2"},     {"tis-620", "\xa1", "\u0e01"},
        {"mac", "\x8e", "\u00e9"},        {"gb2312", "\xd6\xd0", "\u4e2d"},
        {"big5", "\xa4\xa4", "\u4e2d"},   {"euc-kr", "\xb0\xa1", "\uac00"},
        {"euc-jp", "\xa4\xa2", "\u3042"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char page[64], expected[64];
        snprintf(page, sizeof page, "<a href=%s>", cases[i][1]);
        snprintf(expected, sizeof expected, "page(%s) ", cases[i][2]);
        expect_references((struct search){.charset = cases[i][0]}, slice_of(page), expected);
    }
}
