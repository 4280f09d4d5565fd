/* Text for people. A call that fills a buffer returns it. */
#ifndef GYRE_CLI_TEXT_H
#define GYRE_CLI_TEXT_H

#include <gyre/base.h>

enum {
    QUANTITY_SIZE = 24
};

/* Writes control characters and invalid bytes as \xNN, and "..." for what does not fit. */
char *make_printable(char *out, size_t size, gyre_slice text);

/* Copies a URL with its password as "***". `out` needs url.size + 3 bytes. In a URL that is not
 * `valid`, a password may run to the last "@": a "/", "?" or "#" in it is a common fault. */
gyre_slice hide_password(char *out, gyre_slice url, bool valid);

/* What follows gyre_strerror's text where an option or a command helps; else "". */
const char *advice_for(int error);

/* "1.5 MB" */
char *format_bytes(char out[QUANTITY_SIZE], double bytes);

/* "0.25 s", "3m 07s" */
char *format_duration(char out[QUANTITY_SIZE], double seconds);

#endif
