/* A line that gets printed even if the process dies, or hangs. */
#ifndef GYRE_SIM_LAST_WORDS_H
#define GYRE_SIM_LAST_WORDS_H

#include <stdint.h>

/* Between these two, a fatal signal, a sanitizer's report or an exit prints the last `line`. */
int gyre__last_words_begin(void);
void gyre__last_words_end(void);

/* `line` must last. Aborts unless it is called again within `patience`, which may be GYRE_NEVER. */
void gyre__last_words_set(const char *line, int64_t patience);

#endif
