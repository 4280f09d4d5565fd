/* What the tools share. */
#ifndef GYRE_TASK_INSPECT_INSPECT_H
#define GYRE_TASK_INSPECT_INSPECT_H

#include <gyre/inspect.h>
#include <inttypes.h>

#include "task/scheduler.h"

enum {
    NAME_SIZE = 80,
    FRAMES_MAX = 32,
    KNOWN_PLACES = 509,
};

/* Safe between quotes, in JSON and on a terminal. */
static inline char *printable_name(char copy[NAME_SIZE], const char *name) {
    size_t size = 0;
    for (char c; size < NAME_SIZE - 1 && (c = name[size]); size++)
        copy[size] = (char)(c >= ' ' && c <= '~' && !strchr("\"'\\", c) ? c : '?');
    copy[size] = '\0';
    return copy;
}

static inline int flush_stream(FILE *out) {
    return or_error(fflush(out)) ?: ferror(out) ? -EIO : 0;
}

/* backtrace.c */
struct backtrace {
    size_t count;
    uintptr_t calls[FRAMES_MAX]; /* an address within each call, the innermost first */
};

/* Of a task that has started, or with NULL of the caller. Empty where the build cannot tell. */
void gyre__backtrace(struct backtrace *trace, const struct gyre_task *task);

/* symbols.c */
struct place {
    uintptr_t address;
    uintptr_t offset; /* in the file, as addr2line takes it */
    char function[NAME_SIZE], file[NAME_SIZE];
    bool is_gyres;
};

/* Takes the function, the file and the offset. */
#define PLACE_FORMAT "at %s (%s+0x%" PRIxPTR ")\n"

/* Allocates nothing, and takes no lock that the thread might hold itself. */
void gyre__locate(struct place *place, uintptr_t address);

/* Zeroed, it knows nothing. */
struct known_places {
    struct place places[KNOWN_PLACES];
};

const struct place *gyre__place_of(struct known_places *known, uintptr_t address);

/* frames.c: leaves the frames that are worth showing. With a NULL `known` it is safe in a signal
 * handler. */
void gyre__trim_backtrace(struct backtrace *trace, struct known_places *known);

/* dump.c: the caller frees the text with free. NULL for want of memory. */
char *gyre__dump_text(void);

#endif
