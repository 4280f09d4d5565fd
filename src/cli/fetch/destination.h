/* Where an output path leads. One place has many spellings: "-" and /dev/stdout, a and ./a. */
#ifndef GYRE_CLI_FETCH_DESTINATION_H
#define GYRE_CLI_FETCH_DESTINATION_H

#include <stdbool.h>

/* Returns standard output or standard error if `path` leads to it, or else -1. Opening it anew
 * would lose the shell's position in it, as after ">>". */
int standard_stream_at(const char *path);

/* Whether writing to both would mix two outputs. Neither need exist yet. */
bool destinations_clash(const char *one, const char *other);

#endif
