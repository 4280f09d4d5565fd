/* One table for each subcommand both parses its options and prints its --help. */
#ifndef GYRE_CLI_OPTIONS_H
#define GYRE_CLI_OPTIONS_H

#include "cli/cli.h"

enum {
    MAX_OPTIONS = 64 /* of one command */
};

/* Beside each: the type of the option's `target`. */
enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *; may be given once */
    OPTION_ANY_TEXT, /* the same, and may be empty */
    OPTION_LIST,     /* struct text_list; may be given many times */
    OPTION_SIZE,     /* uint64_t, within `bounds` */
    OPTION_COUNT,    /* unsigned, likewise */
    OPTION_DURATION, /* int64_t */
    OPTION_BACKEND,  /* gyre_backend */
};

/* `items` is NULL or ends in NULL, and is the caller's to free. */
struct text_list {
    const char **items;
    size_t count;
};

/* Returns false without memory. */
bool text_list_add(struct text_list *list, const char *text);

struct bounds {
    uint64_t least, most;
};

#define BOUNDS(least, most) (&(const struct bounds){least, most})
#define COUNT_FROM(least) BOUNDS(least, 1000000)
#define SIZE_FROM(least) BOUNDS(least, (uint64_t)1000000 << 40)

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a table reads best
struct option_spec {
    char letter; /* or 0 */
    const char *name;
    enum option_type type;
    void *target;
    const char *value_name;
    const char *help;
    const struct bounds *bounds; /* or 0, for a type that has none */
};

struct command_spec {
    const char *usage;
    const struct option_spec *options;
    size_t option_count;
    const char *footer;
    /* Hears of each unknown flag, with no `value`, and of each letter that is given one. Returns
     * NULL, or advice, with which the call is refused. May be NULL. */
    const char *(*objection)(const char *flag, const char *value);
};

/* Returns the index in `argv` of the first operand. Exits after --help, and with EXIT_USAGE after
 * saying what is wrong. */
int parse_options(int argc, char **argv, const struct command_spec *command,
                  struct common_settings *common);

#endif
