#ifndef GYRE_IO_SPAWN_H
#define GYRE_IO_SPAWN_H

#include <gyre/process.h>

/* Starts the program. `ends` gets our end of each pipe that was asked for, non-blocking, and -1 for
 * the others. Cancel point. */
int gyre__spawn(const gyre_process_options *options, pid_t *pid, int ends[3]);

#endif
