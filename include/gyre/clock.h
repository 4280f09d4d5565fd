/* Time is int64_t nanoseconds. A deadline is a point on the monotonic clock. */
#ifndef GYRE_CLOCK_H
#define GYRE_CLOCK_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Durations, from a whole or fractional number of units. */
#define GYRE_USEC(n) ((int64_t)((n) * (int64_t)1000))
#define GYRE_MSEC(n) ((int64_t)((n) * (int64_t)1000000))
#define GYRE_SEC(n) ((int64_t)((n) * (int64_t)1000000000))

/* The deadline that never comes. */
#define GYRE_NEVER INT64_MAX

/* Reads the monotonic clock. */
int64_t gyre_now(void);

/* The deadline `duration` from a fresh reading of the clock. Saturates at GYRE_NEVER. */
int64_t gyre_after(int64_t duration);

/* Nanoseconds since 1970. */
int64_t gyre_wall_time(void);

GYRE_END_DECLS

#endif
