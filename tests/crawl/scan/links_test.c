#include <gyre/url.h>

#include "feeding.h"

#define expect_in_html(page, expected) expect_references(IN_HTML, SLICE(page), expected)

struct resolver {
    gyre_url *base;
    struct text urls;
};

static int resolve(void *arg, const gyre_reference *reference) {
    struct resolver *self = arg;
    gyre_url *url;
    expect_ok(gyre_url_parse(&url, reference->text.data, reference->text.size, self->base));
    if (reference->role == GYRE_ROLE_BASE) {
        gyre_url_free(self->base);
        self->base = url;
    } else {
        add(&self->urls, url->href);
        gyre_url_free(url);
    }
    return 0;
}

TEST(links_lead_to_the_url_that_a_browser_would_request) {
    const char *cases[][2] = {
        {"<a href='?a=1&amp;b=2&copy=3'>", "http://site.test/dir/page?a=1&b=2&copy=3"},
        {"<a href='a&#45;b&#x2d;c'>", "http://site.test/dir/a-b-c"},
        {"<a href=' a\r\n\tb '>", "http://site.test/dir/ab"},
        {"<a href='..\\a\\b'>", "http://site.test/a/b"},
        {"<base href=../other/><a href=a>", "http://site.test/other/a"},
        {"<meta charset=latin1><a href='\xe9?\xe9#\xe9'>",
         "http://site.test/dir/%C3%A9?%E9#%C3%A9"},
        {"<meta charset=shift_jis><a href='\x95\\?\x95\\'>",
         "http://site.test/dir/%E8%A1%A8?%95\\"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct resolver resolver = {0};
        gyre_slice address = SLICE("http://site.test/dir/page"), page = slice_of(cases[i][0]);
        gyre_links *links;
        expect_ok(gyre_url_parse(&resolver.base, address.data, address.size, NULL));
        expect_ok(gyre_links_new(&links, GYRE_LINKS_HTML, SLICE(""), resolve, &resolver, 0));
        expect_ok(search_in_pieces(links, page, WHOLE));
        expect_text(resolver.urls, cases[i][1], page);
        gyre_links_free(links);
        gyre_url_free(resolver.base);
    }
}

TEST(links_have_the_role_of_their_element) {
    expect_in_html("<a href=\"a\"><area href=\"b\"><iframe src=\"c\"></iframe><frame src=\"d\">",
                   "page(a) page(b) frame(c) frame(d) ");
    expect_in_html("<img src=\"a\"><script src=\"b\"></script><video src=\"c\" poster=\"d\">"
                   "<audio src=\"e\"><source src=\"f\"><track src=\"g\"><embed src=\"h\">"
                   "<object data=\"i\"><td background=\"j\"><input type=\"IMAGE\" src=\"k\">",
                   "asset(a) asset(b) asset(c) asset(d) asset(e) asset(f) asset(g) asset(h) "
                   "asset(i) asset(j) asset(k) ");
    expect_in_html("<form action=\"a\"><button formaction=\"b\"><q cite=\"c\"><del cite=\"d\">",
                   "inert(a) inert(b) inert(c) inert(d) ");
    expect_in_html("<base target=x><base href=\"a\"><base href=\"b\">", "base(a) ");
    expect_in_html("<div href=\"a\" src=\"b\"><input src=\"c\"><img href=\"d\" src=\"\">", "");
    expect_in_html("<A HREF=\"a\" href=\"b\"><noscript><img src=\"c\">", "page(a) asset(c) ");
    expect_in_html("<svg><use href=\"#a\"/><use xlink:href=\"b\"/><image xlink:href=x href=\"c\"/>",
                   "asset(b) asset(c) ");
}

TEST(links_have_the_role_of_their_rel) {
    expect_in_html("<link href=a rel='alternate StyleSheet'><link rel=preload as=style href=b>"
                   "<link rel='shortcut icon' href=c><link rel=preload as=font href=d>"
                   "<link rel=next href=e><link rel=preconnect href=f><link rel=pingback href=g>",
                   "sheet(a) sheet(b) asset(c) asset(d) page(e) inert(g) ");
    expect_in_html("<a href=a rel='ugc NoFollow'><a rel=nofollows href=b>",
                   "nofollow-page(a) page(b) ");
}

TEST(links_are_found_in_srcset) {
    expect_in_html("<img srcset=\"a 1x,b,c 2x , d,, e (x, y) 3x,f&amp;g&#32;9w\">",
                   "asset(a) asset(b,c) asset(d) asset(e) asset(f&g) ");
    expect_in_html("<link rel=preload imagesrcset='a 1x, b 2x'>", "asset(a) asset(b) ");
}

TEST(links_are_found_in_a_refresh) {
    expect_in_html("<meta http-equiv=refresh content='0;url=a'>", "page(a) ");
    expect_in_html("<meta content=\"1.5 , URL = 'a b' c\" http-equiv=REFRESH>", "page(a b) ");
    expect_in_html("<meta http-equiv=refresh content='3 urn'>", "page(urn) ");
    expect_in_html("<meta http-equiv=refresh content=5><meta http-equiv=refresh content=url=a>"
                   "<meta name=refresh content='0;url=b'>",
                   "");
}

TEST(links_are_found_in_styles) {
    expect_in_html("<style>@import 'a'; p { b: url(b&amp;) }</style>url(c)",
                   "sheet(a) asset(b&amp;) ");
    expect_in_html("<p STYLE=\"b: url(&quot;a&amp;\\62&quot;)\">", "asset(a&b) ");
    expect_in_html("<style>p { b: url(a</sty) }</style><style>p { b: url(b",
                   "asset(a</sty) asset(b) ");
    expect_in_html("<p style=\"b: url(\\62)\">", "asset(b) ");
    expect_in_html("<svg><style>p { b: url(a&amp;) }</style></svg>", "asset(a&) ");
    expect_in_html("<svg><style>p { b: url(a</style><style>p { b: url(b<1</2><g>",
                   "asset(a) asset(b<1</2>) ");
}

TEST(links_are_not_found_in_scripts_textareas_or_comments) {
    expect_in_html(
        "<script>'<a href=\"a\">'</script><textarea><a href=\"b\"></textarea>"
        "<!-- <p> <a href=\"c\"> --><p title=\"> <a href='d'>\"><p title='> <a href=\"e\">'>"
        "<a href=\"f\">",
        "page(f) ");
}

TEST(links_give_places_lines_and_anchors) {
    struct search search = IN_HTML;
    search.places = true;
    search.flags = GYRE_LINKS_LINES | GYRE_LINKS_ANCHORS;
    expect_references(search,
                      SLICE("<p id=\"x\">\n<a name=\"y\"\nhref=\"&lt;\"><a href>\n"
                            "<img name=z srcset='a,\nb'><style>\nurl( c )</style>"),
                      "anchor(x)@7!8:1 anchor(y)@20!21:2 page(<)@29-33:3 page()@42!42:3 "
                      "asset(a)@64-65:4 asset(b)@67-68:5 asset(c)@83-84:6 ");
}

TEST(links_after_a_reference_without_its_semicolon_are_not_rewritable) {
    struct search search = IN_HTML;
    search.places = true;
    expect_references(search, SLICE("<p style='a:url(&quot/b&quot)'><img srcset='&#32c,&#32;d'>"),
                      "asset(/b)@21!23 asset(c)@48!49 asset(d)@55-56 ");
}

static int count_reference(void *calls, const gyre_reference *reference) {
    count_call(calls);
    return 0;
}

static bool says_nofollow(const char *page) {
    gyre_links *links;
    int calls = 0;
    expect_ok(gyre_links_new(&links, GYRE_LINKS_HTML, SLICE(""), count_reference, &calls, 0));
    expect_ok(search_in_pieces(links, slice_of(page), WHOLE));
    bool nofollow = gyre_links_nofollow(links);
    gyre_links_free(links);
    return nofollow;
}

TEST(links_heed_the_robots_meta_tag) {
    require(says_nofollow("<a href=a><meta name=ROBOTS content='noindex,NoFollow'>"));
    require(says_nofollow("<meta content=none name=gyre><meta name=robots content=all>"));
    require(!says_nofollow("<meta name=robots content='noindex, follow'>"));
    require(!says_nofollow("<meta name=robots content='max-image-preview: none'>"));
    require(!says_nofollow("<meta name=otherbot content=nofollow>"));
    require(!says_nofollow("<!-- <meta name=robots content=nofollow> -->"));
}

TEST(links_limit_the_length_of_a_reference) {
    const char *forms[][2] = {{"<img src=\"", "\">"},
                              {"<img srcset='", " 2x'>"},
                              {"<p style='b:url(", ")'>"},
                              {"<style>url( ", " )</style>"}};
    for (size_t i = 0; i < COUNT_OF(forms) * 2; i++) {
        size_t over = i % 2;
        struct text page =
            repeated_between(forms[i / 2][0], "x", GYRE_URL_MAX + over, forms[i / 2][1]);
        struct text expected = repeated_between("asset(", "x", GYRE_URL_MAX, ") page(next) ");
        add(&page, SLICE("<a href=next>"));
        expect_references(IN_HTML, text_bytes(page), over ? "page(next) " : expected.data);
        free(page.data);
        free(expected.data);
    }
}

static int refuse_reference(void *calls, const gyre_reference *reference) {
    count_call(calls);
    return 7;
}

TEST(links_stop_at_a_callbacks_result) {
    const char *pages[] = {"<a href=a><a href=b>", "<img srcset='a, b' src=c>",
                           "<style>url(a) url(b)</style><a href=c>",
                           "<svg><style>url(a<a href=\"b\">"};
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        gyre_links *links;
        int calls = 0;
        struct text page = repeated_between(pages[i], " ", 100, "");
        expect_ok(
            gyre_links_new(&links, GYRE_LINKS_HTML, SLICE("utf-8"), refuse_reference, &calls, 0));
        expect(gyre_links_feed(links, page.data, page.size), 7);
        expect(gyre_links_feed(links, page.data, page.size), 7);
        expect(gyre_links_finish(links), 7);
        expect(calls, 1);
        gyre_links_free(links);
        free(page.data);
    }
}

TEST(links_report_each_failed_allocation) {
    struct text page = repeated_between("<meta charset=sjis>", " ", 1024,
                                        "<a href='\x95\\?&eacute;' rel='&lt;'><p "
                                        "style='b:url(\\61&amp;)'><style>url(abcdefgh)</style>");
    for (size_t nth = 1;; nth++) {
        gyre_links *links;
        int calls = 0;
        fail_allocation(nth);
        int err = gyre_links_new(&links, GYRE_LINKS_HTML, SLICE(""), count_reference, &calls, 0);
        if (!err) err = search_in_pieces(links, text_bytes(page), 5);
        gyre_links_free(links);
        fail_allocation(0);
        expect(err, allocation_failed() ? -ENOMEM : 0);
        if (err) continue;
        expect(calls, 3);
        break;
    }
    free(page.data);
}
