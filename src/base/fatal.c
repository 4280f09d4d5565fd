#include "base/fatal.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

void gyre__fatal(const char *first, ...) {
    char line[512];
    char *end = slice_copy(line, SLICE("gyre: "));
    va_list rest;
    va_start(rest, first);
    for (const char *part = first; part; part = va_arg(rest, const char *)) {
        size_t room = sizeof line - 1 - (size_t)(end - line);
        end = slice_copy(end, (gyre_slice){part, min_size(strlen(part), room)});
    }
    va_end(rest);
    *end++ = '\n';
    ssize_t written = write(STDERR_FILENO, line, (size_t)(end - line));
    (void)written;
    abort();
}
