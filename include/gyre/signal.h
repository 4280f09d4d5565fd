/* Signals as ordinary callbacks. A signal watcher does not keep the loop running. */
#ifndef GYRE_SIGNAL_H
#define GYRE_SIGNAL_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

typedef struct gyre_signal gyre_signal;

/* Runs on the loop, and not in a signal handler, so it may call whatever a callback may. */
typedef void (*gyre_signal_fn)(void *arg, int number);

/* Calls `fn` on the loop after each arrival; arrivals close together may merge. A signal may have
 * several watchers, all on one loop. Returns 0, -EINVAL, -EBUSY or -ENOMEM. */
int gyre_signal_start(gyre_signal **watcher, int number, gyre_signal_fn fn, void *arg);

/* Frees the watcher, which never fires again. The last one restores the earlier disposition. */
void gyre_signal_stop(gyre_signal *watcher);

GYRE_END_DECLS

#endif
