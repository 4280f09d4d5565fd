/* For wrapping the process's allocator. NULL stands for libc's. */
#ifndef GYRE_BASE_MEMORY_H
#define GYRE_BASE_MEMORY_H

#include <gyre/memory.h>

/* Returns the one that was in use. Memory may be held, if one passes its calls on to the other. */
gyre_allocator gyre__swap_allocator(gyre_allocator allocator);

void *gyre__allocate_with(gyre_allocator allocator, void *memory, size_t size);

#endif
