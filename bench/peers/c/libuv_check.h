#ifndef BENCH_LIBUV_CHECK_H
#define BENCH_LIBUV_CHECK_H

#include "../../common/program.h"

#include <uv.h>

/* Stops the program if a libuv call failed. */
static inline void check(ssize_t result, const char *call) {
    if (result < 0) fail(call, uv_strerror((int)result));
}

#endif
