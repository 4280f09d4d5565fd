/* Holds the HTML scanner to the start tags of html5lib's tokenizer tests, at every split. */
#include <gyre/html.h>
#include <jansson.h>
#include <unistr.h>

#include "conformance.h"

struct tally {
    int runs, tags, references, wrong;
};

static json_t *string_of(gyre_slice text) {
    return json_stringn_nocheck(text.data, text.size);
}

/* Writes the tag as the data does. */
static int add_tag(void *tags, const gyre_html_tag *tag) {
    json_t *attributes = json_object();
    for (const gyre_html_attribute *at = tag->attributes;
         at < tag->attributes + tag->attribute_count; at++)
        json_object_setn_new_nocheck(attributes, at->name.data, at->name.size,
                                     string_of(at->value));
    assert_int_equal(json_object_size(attributes), tag->attribute_count);
    json_t *token = json_pack("[soo]", "StartTag", string_of(tag->name), attributes);
    if (tag->self_closing) json_array_append_new(token, json_true());
    return json_array_append_new(tags, token);
}

static bool agrees_in_pieces(gyre_slice page, size_t first, size_t later, const json_t *expected) {
    json_t *tags = json_array();
    gyre_html *html;
    assert_int_equal(gyre_html_new(&html, add_tag, tags), 0);
    for (size_t size = first; page.size; page = slice_skip(page, size), size = later) {
        size = min_size(size, page.size);
        assert_int_equal(gyre_html_feed(html, page.data, size), 0);
    }
    gyre_html_free(html);
    bool same = json_equal(tags, expected);
    json_decref(tags);
    return same;
}

static bool agrees(const char *before, gyre_slice input, const char *after,
                   const json_t *expected) {
    enum {
        PADDING = 100
    }; /* with which a tag is read by the vector code */
    char text[2048];
    assert_true(input.size < sizeof text / 2);
    char *end = slice_copy(slice_copy(slice_copy(text, slice_of(before)), input), slice_of(after));
    memset(end, ' ', PADDING);
    gyre_slice page = slice_between(text, end);
    bool same = agrees_in_pieces(page, 1, 1, expected) &&
                agrees_in_pieces(slice_between(text, end + PADDING), SIZE_MAX, 0, expected);
    for (size_t first = 1; same && first <= page.size; first++)
        same = agrees_in_pieces(page, first, SIZE_MAX, expected);
    if (!same) print_error("wrong: %.*s\n", (int)page.size, page.data);
    return same;
}

/* Some inputs have a second layer of \uXXXX. A lone surrogate reaches a browser as U+FFFD. */
static gyre_slice unescape(char *start, gyre_slice text) {
    char *out = start;
    while (text.size) {
        bool escaped = slice_starts_with(text, SLICE("\\u"));
        if (escaped) {
            char digits[5] = "";
            memcpy(digits, text.data + 2, 4);
            ucs4_t c = (ucs4_t)strtoul(digits, NULL, 16);
            out += u8_uctomb((uint8_t *)out, c >= 0xd800 && c <= 0xdfff ? 0xfffd : c, 4);
        } else {
            *out++ = *text.data;
        }
        text = slice_skip(text, escaped ? 6 : 1);
    }
    return slice_between(start, out);
}

/* The element in which a document gets to a state. Only references tell RCDATA from RAWTEXT. */
static const char *element_for(const char *state, const char *last_start_tag) {
    if (strcmp(state, "Data state") == 0) return NULL;
    if (strcmp(state, "CDATA section state") == 0) return "svg";
    if (strcmp(state, "PLAINTEXT state") == 0) return "plaintext";
    if (last_start_tag) return last_start_tag;
    if (strcmp(state, "Script data state") == 0) return "script";
    return strcmp(state, "RCDATA state") == 0 ? "textarea" : "noembed";
}

static bool is_token(const json_t *token, const char *kind) {
    return strcmp(json_string_value(json_array_get(token, 0)), kind) == 0;
}

static void check_in_state(struct tally *tally, const json_t *test, gyre_slice input,
                           const char *state) {
    const char *element =
        element_for(state, json_string_value(json_object_get(test, "lastStartTag")));
    json_t *expected = json_array(), *token;
    char before[64] = "";
    if (element) {
        snprintf(before, sizeof before, "<%s>%s", element,
                 strcmp(element, "svg") == 0 ? "<![CDATA[" : "");
        json_array_append_new(expected, json_pack("[ss{}]", "StartTag", element));
    }
    size_t index;
    json_array_foreach (json_object_get(test, "output"), index, token) {
        if (!is_token(token, "StartTag")) continue;
        json_array_append(expected, token);
        tally->tags++;
    }
    tally->runs++;
    tally->wrong += !agrees(before, input, "", expected);
    json_decref(expected);
}

/* The data has its character references in text, where a whole one means what it does in a value.
 */
static void check_as_value(struct tally *tally, const json_t *test, gyre_slice input) {
    json_t *output = json_object_get(test, "output"), *token = json_array_get(output, 0);
    if (!slice_starts_with(input, SLICE("&#")) && !slice_ends_with(input, SLICE(";"))) return;
    assert_true(json_array_size(output) == 1 && is_token(token, "Character"));
    json_t *expected = json_pack("[[ss{sO}]]", "StartTag", "a", "b", json_array_get(token, 1));
    tally->references++;
    tally->wrong += !agrees("<a b=\"", input, "\">", expected);
    json_decref(expected);
}

static void check_file(struct tally *tally, const char *path) {
    json_error_t error;
    json_t *file = json_load_file(path, JSON_ALLOW_NUL, &error), *test, *state;
    if (!file) fail_msg("%s:%d: %s", path, error.line, error.text);
    size_t index, state_index;
    json_array_foreach (json_object_get(file, "tests"), index, test) {
        json_t *text = json_object_get(test, "input"),
               *states = json_object_get(test, "initialStates");
        gyre_slice input = {json_string_value(text), json_string_length(text)};
        char unescaped[1024];
        assert_true(input.size < sizeof unescaped);
        if (json_is_true(json_object_get(test, "doubleEscaped")))
            input = unescape(unescaped, input);
        if (!states) check_in_state(tally, test, input, "Data state");
        json_array_foreach (states, state_index, state)
            check_in_state(tally, test, input, json_string_value(state));
        if (slice_ends_with(slice_of(path), SLICE("Entities.test")))
            check_as_value(tally, test, input);
    }
    json_decref(file);
}

static void tokenizer_cases(void **state) {
    const glob_t *files = *state;
    struct tally tally = {0};
    for (size_t i = 0; i < files->gl_pathc; i++)
        check_file(&tally, files->gl_pathv[i]);
    print_message("%d runs with %d start tags, and %d references as values; %d wrong\n", tally.runs,
                  tally.tags, tally.references, tally.wrong);
    assert_true(tally.tags && tally.references);
    assert_int_equal(tally.wrong, 0);
}

int main(void) {
    return run_on_files("html5lib/tokenizer/*.test",
                        (struct CMUnitTest)cmocka_unit_test(tokenizer_cases));
}
