#define ZLIB_CONST

#include <gyre/sitemap.h>
#include <gyre/url.h>
#include <zlib.h>

#include "feeding.h"

#define ENTRY(url) "<url><loc>" url "</loc></url>"

static void add_gzipped(struct text *packed, gyre_slice plain) {
    z_stream zlib = {.next_in = (const Bytef *)plain.data, .avail_in = (uInt)plain.size};
    expect_ok(deflateInit2(&zlib, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY));
    for (int status = Z_OK; status == Z_OK;) {
        char out[4096];
        zlib.next_out = (Bytef *)out;
        zlib.avail_out = sizeof out;
        status = deflate(&zlib, Z_FINISH);
        add(packed, (gyre_slice){out, sizeof out - zlib.avail_out});
    }
    expect_ok(deflateEnd(&zlib));
}

static int record_url(void *found, gyre_slice url, bool is_sitemap) {
    add(found, url);
    add(found, is_sitemap ? SLICE("* ") : SLICE(" "));
    return 0;
}

static int feed_sitemap(void *sitemap, const void *data, size_t size) {
    return gyre_sitemap_feed(sitemap, data, size);
}

static int read_sitemap(gyre_slice file, size_t piece_size, gyre_sitemap_fn on_url, void *arg) {
    gyre_sitemap *sitemap;
    int err = gyre_sitemap_new(&sitemap, on_url, arg);
    if (err) return err;
    int fed = feed_in_pieces(file, piece_size, feed_sitemap, sitemap);
    err = gyre_sitemap_finish(sitemap);
    if (fed) expect(err, fed);
    gyre_sitemap_free(sitemap);
    return err;
}

static void expect_as_it_is(gyre_slice file, const char *urls, int result) {
    const size_t sizes[] = {WHOLE, file.size < 1000 ? 1 : AT_RANDOM};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct text found = {0};
        expect(read_sitemap(file, sizes[i], record_url, &found), result);
        expect_text(found, urls, file);
    }
}

/* Gzipped too. A '*' follows the URL of a sitemap. */
static void expect_sitemap(const char *file, const char *urls, int result) {
    struct text packed = {0};
    add_gzipped(&packed, slice_of(file));
    expect_as_it_is(slice_of(file), urls, result);
    expect_as_it_is(text_bytes(packed), urls, result);
    free(packed.data);
}

TEST(sitemap_is_read_in_each_form) {
    expect_sitemap(
        "\xef\xbb\xbf\n<?xml version='1.0'?><urlset xmlns='x'>" ENTRY(
            "\n a?b&amp;c ") "<!-- " ENTRY("no") " --><url><i:image><i:loc>no</i:loc></i:image>"
                                                 "<loc><![CDATA[d&e]]></loc><lastmod>2020</"
                                                 "lastmod></url></urlset>",
        "a?b&c d&e ", 0);
    expect_sitemap("<s:sitemapindex><s:sitemap><s:loc>a</s:loc></s:sitemap></s:sitemapindex>",
                   "a* ", 0);
    expect_sitemap("http://a/1\r\n\n# no\n HTTPS://a/2", "http://a/1 HTTPS://a/2 ", 0);
    expect_sitemap("", "", 0);
}

TEST(sitemap_reports_what_precedes_a_fault) {
    expect_sitemap("<urlset>" ENTRY("a") ENTRY("b&c") "</urlset>", "a ", -EBADMSG);
    expect_sitemap("<urlset>" ENTRY("a") "<url><loc>b", "a ", -EBADMSG);
    expect_sitemap("<!DOCTYPE html><html></html>", "", -EBADMSG);
    expect_sitemap("Not found", "", -EBADMSG);
    expect_sitemap("<!DOCTYPE urlset [<!ENTITY e 'a'>]><urlset>" ENTRY("&e;") "</urlset>", "",
                   -EBADMSG);
}

TEST(sitemap_checks_its_gzip_data) {
    struct text packed = {0};
    add_gzipped(&packed, SLICE("http://a/1\nhttp://"));
    add_gzipped(&packed, SLICE("a/2\n"));
    const char *urls = "http://a/1 http://a/2 ";
    expect_as_it_is(text_bytes(packed), urls, 0);
    expect_as_it_is((gyre_slice){packed.data, packed.size - 1}, urls, -GYRE_EHTTP_CORRUPT);
    add(&packed, SLICE("\n"));
    expect_as_it_is(text_bytes(packed), urls, 0);
    packed.data[packed.size - 6] ^= 1;
    expect_as_it_is(text_bytes(packed), urls, -GYRE_EHTTP_CORRUPT);
    free(packed.data);
}

TEST(sitemap_limits_the_count_of_urls) {
    struct text urls = repeated_between("", "a ", GYRE_SITEMAP_URLS_MAX, "");
    for (size_t over = 0; over <= 1; over++) {
        struct text file =
            repeated_between("<urlset>", ENTRY("a"), GYRE_SITEMAP_URLS_MAX + over, "</urlset>");
        expect_sitemap(file.data, urls.data, over ? -GYRE_ETOO_LARGE : 0);
        free(file.data);
    }
    free(urls.data);
}

TEST(sitemap_limits_the_length_of_a_url) {
    struct text urls = repeated_between("", "x", GYRE_URL_MAX, " b ");
    for (size_t over = 0; over <= 1; over++) {
        struct text file = repeated_between("<urlset><url><loc>", "x", GYRE_URL_MAX + over,
                                            "</loc></url>" ENTRY("b") "</urlset>");
        expect_sitemap(file.data, over ? "b " : urls.data, 0);
        free(file.data);
    }
    free(urls.data);
}

TEST(sitemap_limits_its_size_packed_or_not) {
    enum {
        PART = 1024 * 1024
    };
    struct text blank = repeated_between("", "\n", PART, ""), packed = {0};
    add_gzipped(&packed, text_bytes(blank));
    const gyre_slice parts[] = {text_bytes(blank), text_bytes(packed)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        gyre_sitemap *sitemap;
        expect_ok(gyre_sitemap_new(&sitemap, record_url, NULL));
        for (size_t size = 0; size < GYRE_SITEMAP_SIZE_MAX; size += PART)
            expect_ok(gyre_sitemap_feed(sitemap, parts[i].data, parts[i].size));
        struct text one_more = {0};
        (i ? add_gzipped : add)(&one_more, SLICE("\n"));
        expect(gyre_sitemap_feed(sitemap, one_more.data, one_more.size), -GYRE_ETOO_LARGE);
        gyre_sitemap_free(sitemap);
        free(one_more.data);
    }
    free(blank.data);
    free(packed.data);
}

TEST(sitemap_limits_what_xml_can_make_it_keep) {
    const struct {
        const char *before, *unit;
        size_t count;
        int result;
    } cases[] = {
        {"<urlset><!--", "12345678", 1 << 16, 0},
        {"<urlset><!--", "12345678", 1 << 19, -GYRE_ETOO_LARGE},
        {"<urlset>", "<a>", 1 << 19, -GYRE_ETOO_LARGE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct text file =
            repeated_between(cases[i].before, cases[i].unit, cases[i].count, "--></urlset>");
        expect_as_it_is(text_bytes(file), "", cases[i].result);
        free(file.data);
    }
}

static int refuse_url(void *calls, gyre_slice url, bool is_sitemap) {
    count_call(calls);
    return 7;
}

TEST(sitemap_stops_at_a_callbacks_result_or_a_failed_allocation) {
    struct text packed = {0};
    add_gzipped(&packed, SLICE("<urlset>" ENTRY("a") ENTRY("b") "</urlset>"));
    int calls = 0;
    for (size_t nth = 1; !calls; nth++) {
        fail_allocation(nth);
        int result = read_sitemap(text_bytes(packed), 5, refuse_url, &calls);
        fail_allocation(0);
        expect(result, calls ? 7 : -ENOMEM);
    }
    expect(calls, 1);
    free(packed.data);
}
