#include "cli/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    FIRST_LONG_CODE = 256,
    MOST_DAYS = 10000
};

static bool parse_duration(const char *text, int64_t *duration) {
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"h", 3600},  {"d", 86400}};
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.")) return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double seconds = number * units[i].seconds;
        if (strcmp(end, units[i].suffix) != 0 || seconds > MOST_DAYS * 86400.0) continue;
        *duration = GYRE_SEC(seconds) ?: seconds > 0;
        return true;
    }
    return false;
}

static bool parse_size(const char *text, const struct bounds *bounds, uint64_t *size) {
    static const char units[] = "kmgt";
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.")) return false;
    const char *unit = *end ? strchr(units, ascii_lower(*end)) : NULL;
    if (unit) number *= (double)(1ULL << 10 * (unit - units + 1));
    if (end[unit != NULL] || number < (double)bounds->least || number > (double)bounds->most)
        return false;
    *size = (uint64_t)number;
    return true;
}

bool text_list_add(struct text_list *list, const char *text) {
    const char **items = reallocarray(list->items, list->count + 2, sizeof *items);
    if (!items) return false;
    items[list->count++] = text;
    items[list->count] = NULL;
    list->items = items;
    return true;
}

static bool parse_count(const char *text, const struct bounds *bounds, unsigned *count) {
    unsigned long long number = strtoull(text, NULL, 10);
    *count = (unsigned)number;
    return *text && !text[strspn(text, "0123456789")] && number >= bounds->least &&
           number <= bounds->most;
}

static int store(const struct option_spec *option, const char *value) {
    char shown[64];
    if (option->letter)
        snprintf(shown, sizeof shown, "-%c (--%s)", option->letter, option->name);
    else
        snprintf(shown, sizeof shown, "--%s", option->name);
    switch (option->type) {
    case OPTION_FLAG:
        *(bool *)option->target = true;
        return 0;
    case OPTION_TEXT:
    case OPTION_ANY_TEXT:
        if (*(const char **)option->target) return complain("%s may be given only once", shown);
        *(const char **)option->target = value;
        if (*value || option->type == OPTION_ANY_TEXT) return 0;
        return complain("%s needs a value that is not empty", shown);
    case OPTION_LIST:
        return text_list_add(option->target, value) ? 0 : complain("%s", gyre_strerror(-ENOMEM));
    case OPTION_SIZE:
        if (parse_size(value, option->bounds, option->target)) return 0;
        return complain("%s takes a size such as 500, 64K or 10M, from %" PRIu64 " to %" PRIu64
                        "T, not '%s'",
                        shown, option->bounds->least, option->bounds->most >> 40, value);
    case OPTION_COUNT:
        if (parse_count(value, option->bounds, option->target)) return 0;
        return complain("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", shown,
                        option->bounds->least, option->bounds->most, value);
    case OPTION_DURATION:
        if (parse_duration(value, option->target)) return 0;
        return complain("%s takes a time such as 30, 250ms or 5m, up to %dd, not '%s'", shown,
                        MOST_DAYS, value);
    default:
        if (gyre_backend_parse(option->target, value) != 0)
            return complain("%s takes auto, epoll, uring or sim, not '%s'", shown, value);
        unsetenv("GYRE_BACKEND"); /* so that "auto" overrides it too */
        return 0;
    }
}

static void print_help(const struct command_spec *command, const struct option_spec *options,
                       size_t count) {
    printf("Usage: %s\n\n", command->usage);
    for (const struct option_spec *option = options; option < options + count; option++) {
        char letter[] = {'-', option->letter, ',', '\0'}, name[64];
        snprintf(name, sizeof name, "--%s %s", option->name, option->value_name ?: "");
        printf("  %3s %-24s%s\n", option->letter ? letter : "", name, option->help);
    }
    if (command->footer) printf("\n%s\n", command->footer);
}

static int code_of(const struct option_spec *options, size_t index) {
    return options[index].letter ?: FIRST_LONG_CODE + (int)index;
}

static int refuse(int code, char **argv) {
    char letter[] = {'-', (char)optopt, '\0'};
    const char *word = argv[optind - 1];
    if (optopt > 0 && optopt < FIRST_LONG_CODE && strncmp(word, "--", 2) != 0) word = letter;
    if (code == ':') return complain("%s needs a value", word);
    int name_size = (int)strcspn(word, "="); /* the value may be a password */
    return complain("unknown or ambiguous option '%.*s'; see gyre %s --help", name_size, word,
                    argv[0]);
}

int parse_options(int argc, char **argv, const struct command_spec *command,
                  struct common_settings *common) {
    bool help = false;
    const struct option_spec shared[] = {
        {0, "backend", OPTION_BACKEND, &common->backend, "NAME",
         "auto (default), epoll, uring or sim; also GYRE_BACKEND", 0},
        {'q', "quiet", OPTION_FLAG, &common->quiet, NULL, "print nothing but failures", 0},
        {'v', "verbose", OPTION_FLAG, &common->verbose, NULL, "print more", 0},
        {'h', "help", OPTION_FLAG, &help, NULL, "show this", 0},
    };
    struct option_spec options[MAX_OPTIONS];
    struct option long_options[MAX_OPTIONS + 1] = {0};
    char letters[2 * MAX_OPTIONS + 2] = ":", *letter = letters + 1;
    size_t count = min_size(command->option_count + COUNT_OF(shared), MAX_OPTIONS);
    for (size_t i = 0; i < count; i++) {
        options[i] =
            i < command->option_count ? command->options[i] : shared[i - command->option_count];
        bool has_value = options[i].type != OPTION_FLAG;
        long_options[i] = (struct option){options[i].name, has_value, NULL, code_of(options, i)};
        if (options[i].letter) *letter++ = options[i].letter;
        if (options[i].letter && has_value) *letter++ = ':';
    }

    for (int code; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;) {
        size_t i = 0;
        while (i < count && code_of(options, i) != code)
            i++;
        int status = i < count ? store(&options[i], optarg) : refuse(code, argv);
        if (status) exit(status);
    }
    if (!help) return optind;
    print_help(command, options, count);
    exit(0);
}
