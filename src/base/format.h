/* printf into memory that is allocated only if the text is long. */
#ifndef GYRE_BASE_FORMAT_H
#define GYRE_BASE_FORMAT_H

#include <gyre/memory.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

/* Returns the length, or an error. Unless `*text` is `small`, it is to be freed with gyre_free. */
__attribute__((format(printf, 4, 0))) static inline int
format_text(char **text, char *small, size_t room, const char *format, va_list args) {
    va_list first;
    va_copy(first, args);
    int size = or_error(vsnprintf(*text = small, room, format, first));
    va_end(first);
    if (size < 0 || (size_t)size < room) return size;
    if (!(*text = gyre_alloc((size_t)size + 1))) return -ENOMEM;
    vsnprintf(*text, (size_t)size + 1, format, args);
    return size;
}

#endif
