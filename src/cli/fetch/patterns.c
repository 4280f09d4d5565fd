#include "cli/fetch/patterns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* glibc would take it for the letter, and so match the wrong URLs without a word. */
static bool has_perl_digit(const char *text) {
    for (; (text = strchr(text, '\\')) && text[1]; text += 2)
        if (text[1] == 'd' || text[1] == 'D') return true;
    return false;
}

static int compile_list(struct patterns *self, const char *option, const struct text_list *list,
                        FILE *name) {
    for (size_t i = 0; i < list->count; i++) {
        const char *text = list->items[i];
        char reason[128] = "write [0-9] for \\d";
        regex_t *pattern = &self->compiled[self->count];
        int status = has_perl_digit(text) ? -1 : regcomp(pattern, text, REG_EXTENDED | REG_NOSUB);
        if (status > 0) regerror(status, pattern, reason, sizeof reason);
        if (status)
            return complain("%s takes a POSIX extended regular expression, not '%s': %s", option,
                            text, reason);
        self->count++;
        fprintf(name, "%s %s\n", option, text);
    }
    return 0;
}

int patterns_compile(struct patterns *self) {
    size_t size;
    self->compiled =
        calloc(self->included.count + self->excluded.count + 1, sizeof *self->compiled);
    FILE *name = self->compiled ? open_memstream(&self->name, &size) : NULL;
    if (!name) return complain("cannot start: %s", gyre_strerror(-ENOMEM));
    int status = compile_list(self, "--include", &self->included, name)
                     ?: compile_list(self, "--exclude", &self->excluded, name);
    fclose(name);
    return status;
}

static bool any_matches(const regex_t *first, size_t count, const gyre_url *url) {
    regmatch_t without_fragment = {0, (regoff_t)(url->href.size - url->fragment.size)};
    for (size_t i = 0; i < count; i++)
        if (regexec(&first[i], url->href.data, 0, &without_fragment, REG_STARTEND) == 0)
            return true;
    return false;
}

bool patterns_allow(const struct patterns *self, const gyre_crawl_link *link) {
    size_t included = self->included.count;
    return (link->role != GYRE_ROLE_PAGE || !included ||
            any_matches(self->compiled, included, link->url)) &&
           !any_matches(self->compiled + included, self->excluded.count, link->url);
}

void patterns_free(struct patterns *self) {
    for (size_t i = 0; i < self->count; i++)
        regfree(&self->compiled[i]);
    free(self->compiled);
    free(self->name);
    free(self->included.items);
    free(self->excluded.items);
}
