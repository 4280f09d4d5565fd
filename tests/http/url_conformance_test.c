/* Holds the URL parser to the web-platform-tests data in $GYRE_CONFORMANCE_DIR/wpt-url. */
#include "base/slice.h"
#include "base/util.h"

#include <gyre/error.h>
#include <gyre/url.h>
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include <cmocka.h>

enum {
    EXIT_SKIPPED = 77
};

#define DIGITS_50 "01234567890123456789012345678901234567890123456789"

/* The names of toascii.json on which libidn2 may differ from browsers. */
static const struct {
    const char *reason;
    const char *inputs[8];
} known_differences[] = {
    {"libidn2 always checks where hyphens stand",
     {"a\u2020--", "-\u2020", "-x.\u00df", "x-.\u00df", "ab--c.\u00df"}},
    {"libidn2 refuses names that are too long for DNS",
     {"x" DIGITS_50 "012345678901\u2020", "x" DIGITS_50 "012345678901x.\u00df",
      DIGITS_50 "." DIGITS_50 "." DIGITS_50 "." DIGITS_50
                ".0123456789012345678901234567890123456789012345678.\u00df"}},
    {"libidn2 skips the bidi rule in the only mode that allows symbols", {"look\u05beout.net"}},
    {"the mapping changed in a later Unicode version than some libidn2 releases have",
     {"look\u180eout.net", "look\u206bout.net", "\u04c0.com", "\U0002f868.com", "\u2183.com",
      "\u1e9e.com", "\u1e9e.foo.com"}},
};

static const char *data_directory;

static bool is_surrogate_escape(const char *text, const char *second_digits) {
    return strncasecmp(text, "\\ud", 3) == 0 && text[3] && strchr(second_digits, text[3]) &&
           strnlen(text, 6) == 6;
}

/* jansson refuses lone surrogates. A browser's URL parser is handed U+FFFD for them. */
static void replace_lone_surrogates(char *json) {
    const char *high = "89abAB", *low = "cdefCDEF";
    for (char *at = json; (at = strchr(at, '\\')) && at[1]; at += 2) {
        if (is_surrogate_escape(at, high) && is_surrogate_escape(at + 6, low))
            at += 6;
        else if (is_surrogate_escape(at, high) || is_surrogate_escape(at, low))
            slice_copy(at, SLICE("\\ufffd"));
    }
}

static json_t *load_cases(const char *name) {
    char path[4096], *text = NULL;
    snprintf(path, sizeof path, "%s/wpt-url/%s", data_directory, name);
    FILE *file = fopen(path, "r");
    size_t capacity = 0;
    if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    fclose(file);
    replace_lone_surrogates(text);
    json_error_t error;
    json_t *cases = json_loads(text, JSON_ALLOW_NUL, &error);
    free(text);
    if (!cases) fail_msg("%s:%d: %s", path, error.line, error.text);
    return cases;
}

/* Has no data if the member is missing or null. */
static gyre_slice member(const json_t *test, const char *key) {
    const json_t *value = json_object_get(test, key);
    return (gyre_slice){json_string_value(value), json_string_length(value)};
}

static bool is_http(gyre_slice href) {
    return slice_starts_with(href, SLICE("http:")) || slice_starts_with(href, SLICE("https:"));
}

static bool part_matches(const json_t *test, const char *key, gyre_slice found) {
    if (slice_equal(found, member(test, key))) return true;
    print_error("%s is \"%.*s\", not \"%s\"\n", key, (int)found.size, found.data,
                member(test, key).data);
    return false;
}

/* The data, like JavaScript, shows a lone '?' or '#' as nothing. */
static gyre_slice unless_lone_mark(gyre_slice part) {
    return part.size == 1 ? SLICE("") : part;
}

static bool parts_match(const json_t *test, const gyre_url *url) {
    char port[8] = "";
    if (url->port != (url->secure ? 443 : 80)) snprintf(port, sizeof port, "%d", url->port);
    return part_matches(test, "href", url->href) &&
           part_matches(test, "protocol", url->secure ? SLICE("https:") : SLICE("http:")) &&
           part_matches(test, "username", url->username) &&
           part_matches(test, "password", url->password) &&
           part_matches(test, "host", url->authority) &&
           part_matches(test, "hostname", url->host) &&
           part_matches(test, "port", slice_of(port)) &&
           part_matches(test, "pathname", url->path) &&
           part_matches(test, "search", unless_lone_mark(url->query)) &&
           part_matches(test, "hash", unless_lone_mark(url->fragment));
}

/* A base of another scheme is left out, as an http(s) URL takes nothing from it. */
static int parse_case(gyre_url **url, const json_t *test, bool *foreign_base) {
    gyre_slice input = member(test, "input"), base_text = member(test, "base");
    gyre_url *base = NULL;
    *foreign_base = base_text.data && gyre_url_parse(&base, base_text.data, base_text.size, NULL);
    int error = gyre_url_parse(url, input.data, input.size, base);
    gyre_url_free(base);
    return error;
}

static void url_cases(void **state) {
    json_t *cases = load_cases("urltestdata.json"), *test;
    size_t index;
    int valid = 0, invalid = 0, foreign = 0, wrong = 0;
    json_array_foreach (cases, index, test) {
        if (!json_is_object(test)) continue;
        gyre_url *url;
        bool foreign_base, right;
        int error = parse_case(&url, test, &foreign_base);
        if (json_is_true(json_object_get(test, "failure"))) {
            invalid++;
            right = error < 0;
        } else if (is_http(member(test, "href"))) {
            valid++;
            right = !error && parts_match(test, url);
        } else {
            foreign++;
            right = error == -GYRE_EURL_SCHEME || (foreign_base && error == -GYRE_EURL_RELATIVE);
        }
        if (!right) print_error("%s: %s\n", member(test, "input").data, gyre_strerror(error));
        wrong += !right;
        gyre_url_free(url);
    }
    json_decref(cases);
    print_message("%d valid, %d invalid, %d of other schemes; %d wrong\n", valid, invalid, foreign,
                  wrong);
    assert_true(valid && invalid && foreign);
    assert_int_equal(wrong, 0);
}

static const char *reason_to_differ(const char *input) {
    for (size_t i = 0; i < COUNT_OF(known_differences); i++)
        for (const char *const *known = known_differences[i].inputs; *known; known++)
            if (strcmp(*known, input) == 0) return known_differences[i].reason;
    return NULL;
}

static bool host_matches(gyre_slice input, gyre_slice expected) {
    char text[1024];
    assert_true(input.size < sizeof text - sizeof "https:///x");
    char *end = slice_copy(slice_copy(slice_copy(text, SLICE("https://")), input), SLICE("/x"));
    gyre_url *url;
    if (gyre_url_parse(&url, text, (size_t)(end - text), NULL)) return !expected.data;
    bool matches = expected.data && slice_equal(url->host, expected);
    gyre_url_free(url);
    return matches;
}

static void idn_cases(void **state) {
    json_t *cases = load_cases("toascii.json"), *test;
    size_t index;
    int right = 0, known = 0, wrong = 0;
    json_array_foreach (cases, index, test) {
        gyre_slice input = member(test, "input");
        if (!input.data) continue;
        if (host_matches(input, member(test, "output"))) {
            right++;
            continue;
        }
        const char *reason = reason_to_differ(input.data);
        print_message("%s: %s\n", input.data, reason ?: "WRONG");
        known += reason != NULL;
        wrong += reason == NULL;
    }
    json_decref(cases);
    print_message("%d right, %d known to differ, %d wrong\n", right, known, wrong);
    assert_true(right > 0);
    assert_int_equal(wrong, 0);
}

int main(void) {
    data_directory = getenv("GYRE_CONFORMANCE_DIR");
    if (!data_directory || !*data_directory) {
        puts("Skipped: GYRE_CONFORMANCE_DIR does not name the folder that holds wpt-url/.");
        return EXIT_SKIPPED;
    }
    const struct CMUnitTest tests[] = {cmocka_unit_test(url_cases), cmocka_unit_test(idn_cases)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
