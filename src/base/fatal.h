#ifndef GYRE_BASE_FATAL_H
#define GYRE_BASE_FATAL_H

/* Prints the strings, up to a NULL, as one line, and aborts. Safe in a signal handler.
 * Only for misuse that would otherwise corrupt memory. */
_Noreturn void gyre__fatal(const char *first, ...) __attribute__((sentinel, cold));

#endif
