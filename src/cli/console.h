/* Standard error during a run: messages, under which a terminal shows one live line. */
#ifndef GYRE_CLI_CONSOLE_H
#define GYRE_CLI_CONSOLE_H

#include "cli/outlet.h"

struct console {
    struct outlet outlet;
    bool live;    /* there is a terminal to draw on */
    bool showing; /* the cursor is at the end of the live line */
};

void console_init(struct console *console, bool wants_live_line);

/* Prints a line, made safe for a terminal. */
void console_say(struct console *console, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Replaces the live line with `text`, which is ASCII, or removes it if that is empty. */
void console_show(struct console *console, const char *text);

#endif
