#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include "../common/program.h"

#include <gyre.h>

/* Stops the program if a Gyre call failed. */
static inline void check(ssize_t result, const char *call) {
    if (result < 0) fail(call, gyre_strerror((int)result));
}

#endif
