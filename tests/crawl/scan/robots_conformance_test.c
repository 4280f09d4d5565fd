/* Holds the robots.txt matcher to the standard cases of Google's robotstxt-spec-test. */
#include <ctype.h>
#include <gyre/robots.h>

#include "conformance.h"

struct string {
    char data[8192];
    size_t size;
};

struct reading {
    struct string file, url, agent, ignored;
    bool has_outcome, allowed, google_specific;
    int standard, wrong, specific, specific_alike;
};

/* Adds a quoted string of protobuf's text format, and returns its end. */
static const char *add_quoted(struct string *string, const char *at) {
    for (at++; *at != '"'; at++) {
        char c = *at;
        if (c == '\\' && *++at == 'x') {
            c = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else if (c == '\\') {
            c = (char)(*at == 'n' ? '\n' : *at == 'r' ? '\r' : *at);
        }
        assert_true(*at && string->size + 1 < sizeof string->data);
        string->data[string->size++] = c;
    }
    string->data[string->size] = '\0';
    return at + 1;
}

/* The data leaves the URL's encoding to the caller, so it must not go through the URL parser. */
static gyre_slice target_of(const char *url) {
    const char *host = strstr(url, "://");
    const char *path = host ? host + 3 + strcspn(host + 3, "/") : url;
    return (gyre_slice){path, strcspn(path, "#")};
}

static void check_expectation(struct reading *self) {
    gyre_robots *robots;
    assert_int_equal(gyre_robots_parse(&robots, self->file.data, self->file.size, self->agent.data),
                     0);
    bool alike = gyre_robots_allows(robots, target_of(self->url.data)) == self->allowed;
    gyre_robots_free(robots);
    if (self->google_specific) {
        self->specific++;
        self->specific_alike += alike;
    } else {
        self->standard++;
        self->wrong += !alike;
        if (!alike)
            print_error("wrong for %s at %s:\n%s\n", self->agent.data, self->url.data,
                        self->file.data);
    }
    self->has_outcome = self->google_specific = false;
}

/* Returns where the strings after the word belong. */
static struct string *read_word(struct reading *self, gyre_slice word) {
    if (slice_equal(word, SLICE("robotstxt"))) return &self->file;
    if (slice_equal(word, SLICE("testurl"))) return &self->url;
    if (slice_equal(word, SLICE("useragent"))) return &self->agent;
    if (slice_equal(word, SLICE("GOOGLE_SPECIFIC"))) self->google_specific = true;
    if (slice_ends_with(word, SLICE("ALLOWED"))) {
        self->has_outcome = true;
        self->allowed = slice_equal(word, SLICE("ALLOWED"));
    }
    return &self->ignored;
}

static void read_cases(struct reading *self, const char *at) {
    struct string *string = &self->ignored;
    while (*at) {
        const char *start = at;
        if (*at == '"') {
            at = add_quoted(string, at);
        } else if (*at == '#') {
            at = strchrnul(at, '\n');
        } else if (isalpha((unsigned char)*at)) {
            while (isalpha((unsigned char)*at) || *at == '_')
                at++;
            string = read_word(self, slice_between(start, at));
            string->size = 0;
        } else if (*at++ == '}' && self->has_outcome) {
            check_expectation(self);
        }
    }
}

static void specification_cases(void **state) {
    const glob_t *files = *state;
    static struct reading reading;
    for (size_t i = 0; i < files->gl_pathc; i++) {
        char *text = NULL;
        size_t capacity = 0;
        FILE *file = fopen(files->gl_pathv[i], "r");
        if (!file || getdelim(&text, &capacity, '\0', file) < 0) {
            perror(files->gl_pathv[i]);
            exit(EXIT_FAILURE);
        }
        fclose(file);
        read_cases(&reading, text);
        free(text);
    }
    print_message("%d standard cases, %d wrong; of %d that are Google's own, %d alike\n",
                  reading.standard, reading.wrong, reading.specific, reading.specific_alike);
    assert_true(reading.standard > 0);
    assert_int_equal(reading.wrong, 0);
}

int main(void) {
    return run_on_files("robotstxt/*.textproto",
                        (struct CMUnitTest)cmocka_unit_test(specification_cases));
}
