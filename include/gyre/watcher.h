/* Readiness of any descriptor, for code that makes its own system calls. */
#ifndef GYRE_WATCHER_H
#define GYRE_WATCHER_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

typedef struct gyre_watcher gyre_watcher;

/* The events, which may be combined. */
enum {
    GYRE_READABLE = 1,
    GYRE_WRITABLE = 2,
};

/* An error or a hang-up shows as every watched event, so that the next system call reports it.
 * Readiness may be gone by the time of the call, so keep the descriptor non-blocking. */
typedef void (*gyre_watcher_fn)(void *arg, int fd, unsigned events);

/* Calls `fn` again and again for as long as `fd` is ready. Regular files always are. The descriptor
 * stays the caller's, and must not be a gyre_socket's.
 * Returns 0, -EBADF, -EEXIST if `fd` has a watcher, -EINVAL or -ENOMEM. */
int gyre_watcher_start(gyre_watcher **watcher, int fd, unsigned events, gyre_watcher_fn fn,
                       void *arg);

/* Changes the events to watch; none pauses the watcher. Returns 0 or -EINVAL. */
int gyre_watcher_modify(gyre_watcher *watcher, unsigned events);

/* Frees the watcher, which never fires again. Call it before closing the descriptor. */
void gyre_watcher_stop(gyre_watcher *watcher);

/* From now on this watcher does not keep the loop running. */
void gyre_watcher_unref(gyre_watcher *watcher);

GYRE_END_DECLS

#endif
