#ifndef GYRE_CRAWL_FETCH_READ_BACK_H
#define GYRE_CRAWL_FETCH_READ_BACK_H

#include <gyre/sink.h>

typedef int (*gyre_take_fn)(void *arg, gyre_slice bytes);

/* Gives the copy's bytes to `take` in pieces, stopping at its first error. Cancel point.
 * Returns 0, that error, a file error, or -GYRE_EEOF if the file has shrunk. */
int gyre__read_back(const gyre_sink_copy *copy, gyre_take_fn take, void *arg);

#endif
