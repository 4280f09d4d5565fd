#include "feeding.h"

static void expect_tags(const char *document, const char *expected) {
    const size_t sizes[] = {WHOLE, 1, 2, 5};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect_text(tags_in(slice_of(document), sizes[i], false), expected, slice_of(document));
}

TEST(html_gives_offsets_of_tags_and_of_values_as_written) {
    gyre_slice page = SLICE("x<A HREF = 'a&amp;b' c=d e>y<br/>");
    for (size_t size = 1; size <= page.size; size++)
        expect_text(tags_in(page, size, true),
                    "<a href=[a&b]@12-19 c=[d]@23-24 e=[]@26-26>@1-27<br/>@28-33", page);
}

TEST(html_keeps_the_first_attribute_of_a_name) {
    expect_tags("<a b=1 B=2 c b=3>", "<a b=[1] c=[]>");
}

TEST(html_finds_no_tag_in_text_elements) {
    const char *names[] = {"script", "style",  "textarea", "title",
                           "xmp",    "iframe", "noembed",  "noframes"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char page[128], expected[32];
        snprintf(page, sizeof page, "<%s><i></%sx><i></%s ><b>", names[i], names[i], names[i]);
        snprintf(expected, sizeof expected, "<%s><b>", names[i]);
        expect_tags(page, expected);
    }
    expect_tags("<plaintext></plaintext><b>", "<plaintext>");
    expect_tags("<script/><i></SCRIPT><b>", "<script/><b>");
    expect_tags("<script></script x='><i>'><b>", "<script><b>");
}

TEST(html_follows_the_escapes_of_scripts) {
    expect_tags("<script><!-- </script><b>", "<script><b>");
    expect_tags("<script><!--<script></script><i></script><b>", "<script><b>");
    expect_tags("<script><!--<script>--></script><b>", "<script><b>");
    expect_tags("<script><!--><script></script><b>", "<script><b>");
    expect_tags("<script><!--<scripts></script><b>", "<script><b>");
    expect_tags("<style><!--<style></style><b>", "<style><b>");
}

TEST(html_ends_comments_where_browsers_do) {
    expect_tags("<!--><a><!---><b><!-- --!><c><!-- -- ><i>---><d>", "<a><b><c><d>");
    expect_tags("<?php <i> ?><a><!x <i>><b></ <i>><c><![CDATA[ > <d> ]]>", "<a><b><c><d>");
}

TEST(html_knows_svg_and_mathml_from_html) {
    expect_tags("<svg><title><a></title><![CDATA[ > <i> ]]><g/></svg><title><i></title>",
                "<svg~><title~><a><g/~><title>");
    expect_tags("<svg/><a>", "<svg/~><a>");
    expect_tags("<svg><p><a>", "<svg~><p><a>");
    expect_tags("<div><svg></div><a>", "<div><svg~><a>");
    expect_tags("<math><mi><a></mi><a>", "<math~><mi~><a><a~>");
}

/* Frees both. */
static void expect_large(struct text page, struct text expected) {
    const size_t sizes[] = {WHOLE, 4093};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        expect_text(tags_in(text_bytes(page), sizes[i], false), expected.data, text_bytes(page));
    free(page.data);
    free(expected.data);
}

TEST(html_limits_the_attributes_of_a_tag) {
    for (int over = 0; over <= 1; over++) {
        struct text page = {0}, expected = {0};
        add(&page, SLICE("<a"));
        add(&expected, SLICE("<a"));
        for (int i = 0; i < GYRE_HTML_ATTRIBUTES_MAX + over; i++)
            add_format(&page, " a%d=\"%d\"", i, i);
        for (int i = 0; i < GYRE_HTML_ATTRIBUTES_MAX; i++)
            add_format(&expected, " a%d=[%d]", i, i);
        add_format(&page, "><b>%100s", "");
        add_format(&expected, "%s><b>", over ? "!" : "");
        expect_large(page, expected);
    }
}

TEST(html_limits_a_value_and_a_name) {
    const size_t most = GYRE_HTML_VALUE_MAX;
    expect_large(repeated_between("<a b=\"", "x", most, "\" c=d>"),
                 repeated_between("<a b=[", "x", most, "] c=[d]>"));
    expect_large(repeated_between("<a b=\"", "x", most + 1, "\" c=d>"),
                 repeated_between("<a c=[d]!>", "", 0, ""));
    expect_large(repeated_between("<a ", "x", most, "=1 c=d>"),
                 repeated_between("<a ", "x", most, "=[1] c=[d]>"));
    expect_large(repeated_between("<a ", "x", most + 1, "=1 c=d>"),
                 repeated_between("<a c=[d]!>", "", 0, ""));
    expect_large(repeated_between("<", "x", most, " c=d>"),
                 repeated_between("<", "x", most, " c=[d]>"));
    expect_large(repeated_between("<", "x", most + 1, " c=d>"),
                 repeated_between("< c=[d]!>", "", 0, ""));
}

TEST(html_limits_the_sum_of_a_tag) {
    size_t rest = GYRE_HTML_TAG_MAX - GYRE_HTML_VALUE_MAX - strlen("abc");
    struct text page = repeated_between("<a b=", "x", GYRE_HTML_VALUE_MAX, " c=");
    struct text tag = repeated_between("<a b=[", "x", GYRE_HTML_VALUE_MAX, "] c=[");
    expect_large(repeated_between(page.data, "y", rest, ">"),
                 repeated_between(tag.data, "y", rest, "]>"));
    expect_large(repeated_between(page.data, "y", rest + 1, ">"),
                 repeated_between("<a b=[", "x", GYRE_HTML_VALUE_MAX, "]!>"));
    free(page.data);
    free(tag.data);
}

static int refuse_tag(void *calls, const gyre_html_tag *tag) {
    count_call(calls);
    return 7;
}

TEST(html_stops_at_a_callbacks_result) {
    gyre_html *html;
    int calls = 0;
    expect_ok(gyre_html_new(&html, refuse_tag, &calls));
    expect(gyre_html_feed(html, "<a><b>", 6), 7);
    expect(gyre_html_feed(html, "<c>", 3), 7);
    expect(calls, 1);
    gyre_html_free(html);
}
