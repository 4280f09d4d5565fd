/* Arguments and failure, for programs that have nothing better to do with an error than to stop. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The exit status for "this kernel cannot run me", which the driver reports as missing. */
enum {
    EXIT_UNSUPPORTED = 77
};

static inline _Noreturn void fail(const char *what, const char *why) {
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

static inline void expect(bool holds, const char *what) {
    if (!holds) fail("expected", what);
}

/* Passes on the result of a call that sets errno, unless it failed. */
static inline int must(long result, const char *call) {
    if (result < 0) fail(call, strerror(errno));
    return (int)result;
}

static inline void *allocate(size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) fail("calloc", strerror(errno));
    return memory;
}

static inline void usage_unless(bool correct, const char *usage) {
    if (!correct) fail("usage", usage);
}

static inline size_t parse_count(const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count <= 0) fail(text, "not a positive number");
    return (size_t)count;
}

/* Whether `word` is `second`. It must be one of the two. */
static inline bool parse_choice(const char *word, const char *first, const char *second) {
    if (strcmp(word, first) != 0 && strcmp(word, second) != 0) fail(word, "not a choice");
    return strcmp(word, second) == 0;
}

/* Stands still while the driver looks at this process's memory. */
static inline void pause_for_driver(void) {
    puts("paused");
    fflush(stdout);
    expect(getchar() == '\n', "a line from the driver");
}

#endif
