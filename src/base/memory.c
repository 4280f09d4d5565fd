#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static gyre_allocator replacement;

void gyre_set_allocator(gyre_allocator allocator) {
    replacement = allocator;
}

gyre_allocator gyre__swap_allocator(gyre_allocator allocator) {
    gyre_allocator earlier = replacement;
    replacement = allocator;
    return earlier;
}

void *gyre__allocate_with(gyre_allocator allocator, void *memory, size_t size) {
    if (allocator || size) return (allocator ?: realloc)(memory, size);
    free(memory);
    return NULL;
}

void *gyre_alloc(size_t size) {
    return replacement ? replacement(NULL, size ?: 1) : malloc(size ?: 1);
}

void *gyre_alloc_zeroed(size_t size) {
    void *memory = gyre_alloc(size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *gyre_realloc(void *memory, size_t size) {
    return (replacement ?: realloc)(memory, size ?: 1);
}

void gyre_free(void *memory) {
    if (!replacement)
        free(memory);
    else if (memory)
        replacement(memory, 0);
}
