#include "cli/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    LONG_CODE = 256,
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

static void print_help(const struct command_spec *command) {
    printf("Usage: %s\n\n", command->usage);
    const struct option_spec *end = command->options + command->option_count;
    for (const struct option_spec *option = command->options; option < end; option++) {
        char letter[] = {'-', option->letter, ',', '\0'}, name[64];
        snprintf(name, sizeof name, "--%s %s", option->name, option->value_name ?: "");
        printf("  %3s %-24s%s\n", option->letter ? letter : "", name, option->help);
    }
    if (command->footer) printf("\n%s\n", command->footer);
}

static const char *objection_to(const struct command_spec *command, const char *flag,
                                const char *value) {
    return command->objection ? command->objection(flag, value) : NULL;
}

/* `word` is the argument that `letter`, if not 0, was found in. */
static int refuse_unknown(const struct command_spec *command, const char *name, const char *word,
                          char letter) {
    char flag[64];
    snprintf(flag, sizeof flag, "%.*s", (int)strcspn(word, "="), word); /* a value may be secret */
    const char *advice = objection_to(command, flag, NULL);
    if (!advice && letter) {
        snprintf(flag, sizeof flag, "-%c", letter);
        advice = objection_to(command, flag, NULL);
    }
    return advice ? complain("unknown option '%s': %s", flag, advice)
                  : complain("unknown option '%s'; see gyre %s --help", flag, name);
}

/* getopt would take an abbreviation, whose meaning a new option could change. */
static const struct option_spec *find_option(const struct command_spec *command, const char *word,
                                             char letter) {
    gyre_slice name = {word + 2, strcspn(word + 2, "=")};
    const struct option_spec *end = command->options + command->option_count;
    for (const struct option_spec *option = command->options; option < end; option++)
        if (letter ? option->letter == letter : slice_equal(slice_of(option->name), name))
            return option;
    return NULL;
}

/* The argument that getopt will read next. It steps over operands. */
static const char *next_word(char **argv) {
    char **word = argv + optind;
    while (*word && ((*word)[0] != '-' || !(*word)[1]))
        word++;
    return *word;
}

/* Acts on what getopt has found in `word`. */
static int take_option(const struct command_spec *command, const char *name, const char *word,
                       int code) {
    bool failed = code == '?' || code == ':';
    char letter = (char)(word[1] == '-' ? 0 : failed ? optopt : code);
    const char flag[] = {'-', letter, '\0'};
    const struct option_spec *option = find_option(command, word, letter);
    if (!option) return refuse_unknown(command, name, word, letter);
    if (code == ':') return complain("%s needs a value", letter ? flag : word);
    if (failed) return complain("--%s takes no value", option->name);
    const char *advice =
        letter && option->type != OPTION_FLAG ? objection_to(command, flag, optarg) : NULL;
    return advice ? complain("%s %s", flag, advice) : store(option, optarg);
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
        long_options[i] = (struct option){options[i].name, has_value, NULL, LONG_CODE};
        if (options[i].letter) *letter++ = options[i].letter;
        if (options[i].letter && has_value) *letter++ = ':';
    }

    struct command_spec whole = *command;
    whole.options = options;
    whole.option_count = count;
    for (;;) {
        const char *word = next_word(argv);
        int code = getopt_long(argc, argv, letters, long_options, NULL);
        if (code == -1) break;
        int status = take_option(&whole, argv[0], word, code);
        if (status) exit(status);
    }
    if (!help) return optind;
    print_help(&whole);
    exit(0);
}
