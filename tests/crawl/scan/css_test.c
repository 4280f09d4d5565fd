#include "feeding.h"

#define expect_in_css(sheet, expected) expect_references(IN_CSS, SLICE(sheet), expected)

TEST(css_has_urls_in_each_form) {
    expect_in_css("p { a: url(a), URL( 'b' ), url(\"c)\"), url(\n d \n) }",
                  "asset(a) asset(b) asset(c)) asset(d) ");
    expect_in_css("@font-face { src: url(a) format('woff') } @media print { p { b: url(b) } }",
                  "asset(a) asset(b) ");
    expect_in_css("p { a: image-set('a' 1x, url(b) 2x, 'c' type('image/png')); content: 'd' }",
                  "asset(a) asset(b) asset(c) ");
    expect_in_css("p { a: url(data:a;b,{c}) }", "asset(data:a;b,{c}) ");
    expect_in_css("p { a: url(cut", "asset(cut) ");
}

TEST(css_has_imports_in_each_form) {
    expect_in_css("@import 'a'; @IMPORT/**/\"b\" print; @import url(c); @import url( 'd' );",
                  "sheet(a) sheet(b) sheet(c) sheet(d) ");
    expect_in_css("@import 'a' supports(background: url(b)); p { c: url(c) }",
                  "sheet(a) asset(c) ");
    expect_in_css("\xef\xbb\xbf@import 'a';", "sheet(a) ");
}

TEST(css_escapes_are_undone) {
    expect_in_css("url(a\\)\\20 b) url('c\\\r\nd\\'') \\75rl(\\0000e9x) url(\\0)",
                  "asset(a) b) asset(cd') asset(\xc3\xa9x) asset(\xef\xbf\xbd) ");
}

TEST(css_has_no_url_in_what_only_looks_like_one) {
    expect_in_css("/* url(a) **/ 'url(b)' \"\\\"url(c)\" myurl(d) url (e) #url(f) url(g)",
                  "asset(g) ");
    expect_in_css("@namespace url(a); @supports (b: url(b)) { } @imports 'c'; url(d)", "asset(d) ");
    expect_in_css("url(a b) url(a'b) url(a(b) url('a\n); url() url(#part) url(c)", "asset(c) ");
}

TEST(css_gives_places_and_lines) {
    struct search search = IN_CSS;
    search.places = true;
    search.flags = GYRE_LINKS_LINES;
    expect_references(search, SLICE("@import 'a';\n/*\n*/url(\n\\62 )"),
                      "sheet(a)@9-10:1 asset(b)@23-27:4 ");
}
