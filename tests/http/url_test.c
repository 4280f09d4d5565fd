#include "base/slice.h"
#include "base/util.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/url.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

/* Parses from a block of the exact size, so that a sanitizer sees any read past the end. */
static int parse(gyre_url **url, gyre_slice text, const gyre_url *base) {
    char *copy = malloc(text.size ?: 1);
    if (!copy) abort();
    slice_copy(copy, text);
    int error = gyre_url_parse(url, copy, text.size, base);
    free(copy);
    return error;
}

static gyre_url *parse_valid(const char *text, const gyre_url *base) {
    gyre_url *url;
    int error = parse(&url, slice_of(text), base);
    if (error) fail_msg("%.200s: %s", text, gyre_strerror(error));
    return url;
}

static void expect_href(const char *text, const gyre_url *base, const char *href) {
    gyre_url *url = parse_valid(text, base);
    assert_string_equal(url->href.data, href);
    gyre_url_free(url);
}

static void expect_error(gyre_slice text, int expected) {
    gyre_url *url;
    int error = parse(&url, text, NULL);
    if (error != -expected) fail_msg("%.200s: %s", text.data, gyre_strerror(error));
    assert_null(url);
}

static void expect_slice(gyre_slice found, gyre_slice expected) {
    if (!slice_equal(found, expected))
        fail_msg("\"%.*s\" is not \"%.*s\"", (int)found.size, found.data, (int)expected.size,
                 expected.data);
}

static void names_each_part(void **state) {
    gyre_url *url = parse_valid("https://me:pw@[::1]:8443/a/b?q=1#top", NULL);
    expect_slice(url->username, SLICE("me"));
    expect_slice(url->password, SLICE("pw"));
    expect_slice(url->authority, SLICE("[::1]:8443"));
    expect_slice(url->host, SLICE("[::1]"));
    expect_slice(url->target, SLICE("/a/b?q=1"));
    expect_slice(url->path, SLICE("/a/b"));
    expect_slice(url->query, SLICE("?q=1"));
    expect_slice(url->fragment, SLICE("#top"));
    assert_int_equal(url->port, 8443);
    assert_true(url->secure);
    gyre_url_free(url);
    gyre_url_free(NULL);
}

static void normalises(void **state) {
    static const char *const cases[][2] = {
        {" HTTP://Example.TEST:80\r\n", "http://example.test/"},
        {"https:h:0443", "https://h/"},
        {"http://h:/?#", "http://h/?#"},
        {"ht\ttp:\\\\h\\a\n/b", "http://h/a/b"},
        {"http://:@h", "http://h/"},
        {"http://a@b:c:d@h/@", "http://a%40b:c%3Ad@h/@"},
        {"http://h/a b/\u00e9?'\u00e9#`'", "http://h/a%20b/%C3%A9?%27%C3%A9#%60'"},
        {"http://h/a%27b%zz?s=x%2Fy/z", "http://h/a%27b%zz?s=x%2Fy/z"},
        {"http://h/a/./b/%2E%2e/c//../.../..", "http://h/a/c/"},
        {"http://0x7f.1", "http://127.0.0.1/"},
        {"http://0300.0250.0.01.", "http://192.168.0.1/"},
        {"http://4294967295", "http://255.255.255.255/"},
        {"http://[0:0:1:0:0:0:A:0]", "http://[0:0:1::a:0]/"},
        {"http://[::ffff:1.2.3.4]", "http://[::ffff:102:304]/"},
        {"http://[1:2:3:4:5:6:7::]", "http://[1:2:3:4:5:6:7:0]/"},
        {"http://B%C3%BCcher.test", "http://xn--bcher-kva.test/"},
        {"http://fa\u00df.test", "http://xn--fa-hia.test/"},
        {"http://\u2665.test", "http://xn--g6h.test/"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_href(cases[i][0], NULL, cases[i][1]);
}

static void resolves_against_a_base(void **state) {
    static const char *const cases[][2] = {
        {"", "http://u@h:1/a/b?q"},      {"#g", "http://u@h:1/a/b?q#g"},
        {"?r", "http://u@h:1/a/b?r"},    {"c", "http://u@h:1/a/c"},
        {"../../c", "http://u@h:1/c"},   {"/c d", "http://u@h:1/c%20d"},
        {"//other/x", "http://other/x"}, {"http:c", "http://u@h:1/a/c"},
        {"https:c", "https://c/"},       {"1:c", "http://u@h:1/a/1:c"},
    };
    gyre_url *base = parse_valid("http://u@h:1/a/b?q#f", NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect_href(cases[i][0], base, cases[i][1]);
    gyre_url_free(base);
}

static void names_the_faulty_part(void **state) {
    static const struct {
        int error;
        const char *texts[16];
    } cases[] = {
        {GYRE_EURL_RELATIVE, {"", "example.test/a", "//h/", "http"}},
        {GYRE_EURL_SCHEME, {"ftp://h/", "httpss://h/", "mailto:a@h"}},
        {GYRE_EURL_HOST,
         {"http://", "http://u@", "http://a b/", "http://a%2fb", "http://%ff", "http://1.2.3.256",
          "http://1.2.3.4.5", "http://a.09", "http://4294967296", "http://[", "http://[]",
          "http://[::1]x", "http://\u00e9%00.test", "http://\u00ad"}},
        {GYRE_EURL_PORT, {"http://h:65536", "http://h:8a", "http://h:-1", "http://h:4294967376"}},
        {GYRE_EURL_ENCODING,
         {"http://h/\xe9", "http://h/\x80", "http://h/\xc0\xaf", "http://h/\xed\xa0\x80",
          "http://h/\xf4\x90\x80\x80", "http://h/\xe2\x82", "http://h/\xc3\n\xa9"}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (const char *const *text = cases[i].texts; *text; text++)
            expect_error(slice_of(*text), cases[i].error);
    expect_error(SLICE("http://[::1\0]"), GYRE_EURL_HOST);
}

static void never_swaps_one_international_name_for_another(void **state) {
    gyre_url *url;
    if (parse(&url, SLICE("http://\u2665.fa\u00df.test"), NULL)) return;
    expect_slice(url->host, SLICE("xn--g6h.xn--fa-hia.test"));
    gyre_url_free(url);
}

/* "http://h" and then `unit` over and over, in storage that the next call reuses. */
static gyre_slice long_url(gyre_slice unit, size_t size) {
    static char text[GYRE_URL_MAX + 2];
    char *end = slice_copy(text, SLICE("http://h"));
    while (end + unit.size <= text + size)
        end = slice_copy(end, unit);
    *end = '\0';
    return slice_between(text, end);
}

static void bounds_the_input_and_the_href(void **state) {
    gyre_url_free(parse_valid(long_url(SLICE("/"), GYRE_URL_MAX).data, NULL));
    expect_href(long_url(SLICE("/.."), GYRE_URL_MAX).data, NULL, "http://h/");
    expect_error(long_url(SLICE("/"), GYRE_URL_MAX + 1), GYRE_EURL_TOO_LONG);
    expect_error(long_url(SLICE("/\u00e9"), GYRE_URL_MAX), GYRE_EURL_TOO_LONG);
    expect_error(long_url(SLICE(".\u00e9"), GYRE_URL_MAX), GYRE_EURL_HOST);
}

static int allocations, allocations_allowed;

static void *rationed_allocator(void *memory, size_t size) {
    if (size) return ++allocations <= allocations_allowed ? realloc(memory, size) : NULL;
    free(memory);
    return NULL;
}

static void allocates_once(void **state) {
    gyre_set_allocator(rationed_allocator);
    allocations_allowed = 1;
    gyre_url_free(parse_valid("http://u:p@\u00e9.test/a\tb/\u00e9", NULL));
    assert_int_equal(allocations, 1);
    expect_error(SLICE("http://h/"), ENOMEM);
    gyre_set_allocator(NULL);
}

static void decodes_only_valid_escapes(void **state) {
    char out[32];
    size_t size = gyre_percent_decode(out, SLICE("a%2Fb%00%zz%%41+%4"));
    expect_slice((gyre_slice){out, size}, SLICE("a/b\0%zz%A+%4"));
}

static size_t random_below(size_t bound) {
    static uint64_t seed = 1;
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(seed >> 33) % bound;
}

static gyre_slice random_text(char text[static 256]) {
    static const char *const starts[] = {"", "http://", "https://h", "http:", "//", "http://[::"};
    static const char *const pieces[] = {
        "/",  "/", "\\", ".", "..", "%2e",  "%", "%41", "?",      "#",      "@",
        ":",  "[", "]",  "a", "Z",  "0",    "1", "0x",  "255",    "80",     " ",
        "\t", "'", "=",  "^", "`",  "xn--", "|", "::",  "\u00e9", "\u3002", "\u3316",
    };
    char *end = slice_copy(text, slice_of(starts[random_below(COUNT_OF(starts))]));
    for (size_t count = random_below(16); count; count--)
        end = slice_copy(end, slice_of(pieces[random_below(COUNT_OF(pieces))]));
    if (end > text && random_below(4) == 0)
        text[random_below((size_t)(end - text))] = (char)random_below(256);
    return slice_between(text, end);
}

static void expect_same_part(const gyre_url *url, gyre_slice part, gyre_slice again) {
    assert_true(part.data >= url->href.data && slice_end(part) <= slice_end(url->href));
    expect_slice(part, again);
}

static void expect_reparses_to_itself(const gyre_url *url) {
    for (size_t i = 0; i < url->href.size; i++)
        assert_true(url->href.data[i] > ' ' && url->href.data[i] < 0x7f);
    gyre_url *again = parse_valid(url->href.data, NULL);
    expect_same_part(url, url->href, again->href);
    expect_same_part(url, url->username, again->username);
    expect_same_part(url, url->password, again->password);
    expect_same_part(url, url->authority, again->authority);
    expect_same_part(url, url->host, again->host);
    expect_same_part(url, url->target, again->target);
    expect_same_part(url, url->path, again->path);
    expect_same_part(url, url->query, again->query);
    expect_same_part(url, url->fragment, again->fragment);
    assert_true(url->port == again->port && url->secure == again->secure);
    gyre_url_free(again);
}

/* Each URL that parses is the base of the next. */
static void any_input_fails_or_reparses_to_itself(void **state) {
    enum {
        ROUNDS = 100000
    };
    gyre_url *base = NULL, *url;
    int parsed = 0;
    for (int round = 0; round < ROUNDS; round++) {
        char text[256];
        if (parse(&url, random_text(text), random_below(4) ? base : NULL)) continue;
        gyre_url_free(base);
        expect_reparses_to_itself(url);
        base = url;
        parsed++;
    }
    gyre_url_free(base);
    assert_true(parsed > ROUNDS / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_each_part),
        cmocka_unit_test(normalises),
        cmocka_unit_test(resolves_against_a_base),
        cmocka_unit_test(names_the_faulty_part),
        cmocka_unit_test(never_swaps_one_international_name_for_another),
        cmocka_unit_test(bounds_the_input_and_the_href),
        cmocka_unit_test(allocates_once),
        cmocka_unit_test(decodes_only_valid_escapes),
        cmocka_unit_test(any_input_fails_or_reparses_to_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
