#include "cli/console.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"
#include "cli/text.h"

void console_init(struct console *self, bool wants_live_line) {
    *self = (struct console){
        .outlet.fd = STDERR_FILENO,
        .live =
            wants_live_line && isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "", "dumb") != 0,
    };
}

void console_show(struct console *self, const char *text) {
    if (!self->live || (!self->showing && !*text)) return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t width =
        window.ws_col ? window.ws_col - 1U : 79; /* a line that wraps cannot be redrawn */
    outlet_put(&self->outlet, SLICE("\r"));
    outlet_put(&self->outlet, (gyre_slice){text, min_size(strlen(text), width)});
    outlet_put(&self->outlet, SLICE("\033[K"));
    self->showing = *text;
}

void console_say(struct console *self, const char *format, ...) {
    char message[4096], safe[sizeof message];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    console_show(self, "");
    outlet_put(&self->outlet, slice_of(make_printable(safe, sizeof safe, slice_of(message))));
    outlet_put(&self->outlet, SLICE("\n"));
}
