/* Conditional and range requests, as RFC 9110 has them in sections 13 and 14. */
#ifndef GYRE_HTTP_STATIC_CONDITIONS_H
#define GYRE_HTTP_STATIC_CONDITIONS_H

#include <gyre/base.h>

enum {
    MAX_RANGES = 64
};

struct validators {
    gyre_slice tag;            /* strong, with its quotes */
    int64_t modified, changed; /* the file's mtime and ctime, in seconds since 1970 */
    uint64_t size;
};

struct byte_range {
    uint64_t start, size;
};

struct selection {
    size_t count;
    struct byte_range ranges[MAX_RANGES];
};

/* The status for a GET or HEAD with these header lines: 200, 206, 304, 412 or 416. For 200 and 206
 * it fills in what to send. */
int gyre__select_response(gyre_slice fields, bool is_get, const struct validators *file,
                          struct selection *selection);

#endif
