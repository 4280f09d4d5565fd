/* Awaiting signals from a task. A task that waits here keeps the loop running. */
#ifndef GYRE_SIGNAL_QUEUE_H
#define GYRE_SIGNAL_QUEUE_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

typedef struct gyre_signal_queue gyre_signal_queue;

/* Catches these signals until it is closed, so that none is missed between two waits.
 * Returns as gyre_signal_start does. */
int gyre_signal_queue_open(gyre_signal_queue **queue, const int *numbers, size_t count);

/* Returns the number of the signal that came first, parking until there is one. A signal that comes
 * again before it is taken counts once. Cancel point. */
int gyre_signal_queue_next(gyre_signal_queue *queue);

/* Tasks parked on it wake with -EBADF. Takes NULL. */
void gyre_signal_queue_close(gyre_signal_queue *queue);

/* Parks until the signal arrives, catching it only meanwhile. Cancel point. Returns 0 or an error.
 */
int gyre_wait_signal(int number);

GYRE_END_DECLS

#endif
