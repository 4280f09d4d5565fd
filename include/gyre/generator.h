/* A generator is a function on a stack of its own that hands out values one at a time.
 *
 * It runs as part of whoever resumes it. So it needs no loop, and inside a task it may make any
 * call that parks, under that task's scopes. It may not yield with a scope of its own open.
 * A cancel of that task shows inside it, and if it returns the error, it has failed for good. */
#ifndef GYRE_GENERATOR_H
#define GYRE_GENERATOR_H

#include <gyre/future.h>

GYRE_BEGIN_DECLS

typedef struct gyre_generator gyre_generator;

/* Returns an error, or anything else for success. */
typedef int (*gyre_generator_fn)(gyre_generator *self, void *arg);

/* Nothing runs until the first resume. Out of memory gives NULL, which every call accepts as a
 * generator that failed with -ENOMEM. It belongs to the calling thread. */
gyre_generator *gyre_generator_new_named(const char *name, gyre_generator_fn fn, void *arg);

/* gyre_generator_new(fn, arg): the same, named after its function. */
#define gyre_generator_new(fn, ...) gyre_generator_new_named(#fn, fn, __VA_ARGS__)

/* Each of these resumes the generator, and returns:
 *   1         it yielded `*value`;
 *   0         it has returned, now or earlier, and `*value` is its return value;
 *   an error  it has failed, now or earlier; or -EBUSY, it is running.
 * `value` may be NULL. What the first resume sends is lost, as no yield is there to get it. A throw
 * makes that yield return `error`, and fails a generator that has not started. */
int gyre_generator_next(gyre_generator *generator, void **value);
int gyre_generator_send(gyre_generator *generator, void *sent, void **value);
int gyre_generator_throw(gyre_generator *generator, int error, void **value);

/* Makes its yields return -ECANCELED until it returns, then frees it. One that has not started
 * never runs, so unlike a task it cannot own `arg`. Returns 0, any other error that it returns
 * meanwhile, or -EBUSY with nothing done. Takes NULL. */
int gyre_generator_close(gyre_generator *generator);

/* Inside a generator: hands `value` out. Returns 0 with what was sent in `*sent`, which may be
 * NULL, or the error that was thrown. */
int gyre_generator_yield(gyre_generator *self, void *value, void **sent);

/* Yields all that `inner` does, passing sent values and thrown errors in to it, then closes it.
 * Returns 0 with its return value in `*result`, which may be NULL, or its error. */
int gyre_generator_yield_from(gyre_generator *self, gyre_generator *inner, void **result);

/* Sets the return value, and returns 0, so: return gyre_generator_return(self, value);
 * A generator never frees a value, whether yielded, sent or returned. */
int gyre_generator_return(gyre_generator *self, void *value);

/* Runs from the loop a generator that yields futures, and closes it. Each future's reference is
 * taken over; its value is taken and sent in, or its error thrown. The result has the generator's
 * return value, with `destroy`. Cancelling it cancels each future that is yielded. The generator
 * runs as a callback, so it must not park. */
gyre_future *gyre_generator_drive(gyre_generator *generator, gyre_callback destroy);

GYRE_END_DECLS

#endif
