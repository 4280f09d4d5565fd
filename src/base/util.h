/* Small things that C lacks. */
#ifndef GYRE_BASE_UTIL_H
#define GYRE_BASE_UTIL_H

#include <errno.h>
#include <sys/types.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Keeps a rare path, and the registers that it needs, out of its caller. */
#define NOINLINE __attribute__((noinline))

/* Reached without a call into the dynamic loader, in the shared library too. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

/* By this symbol a backtrace tells Gyre's static functions from the program's. */
static const char gyre__own_file __attribute__((used));

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

/* The error of the libc call that has just failed, negative as Gyre's are. */
static inline int last_error(void) {
    int error = -errno;
    return error < 0 ? error : -EIO;
}

/* A libc call's result, with -1 turned into its error. */
static inline int or_error(int result) {
    return result < 0 ? last_error() : result;
}

#endif
