/* The allocator behind everything that Gyre allocates, stacks aside. */
#ifndef GYRE_MEMORY_H
#define GYRE_MEMORY_H

#include <gyre/base.h>

GYRE_BEGIN_DECLS

/* Acts as realloc does, and frees when `size` is 0. Any thread may call it. */
typedef void *(*gyre_allocator)(void *memory, size_t size);

/* Replaces the process's allocator; NULL restores libc's. Call it while Gyre holds no memory. */
void gyre_set_allocator(gyre_allocator allocator);

/* As malloc, calloc of one item, realloc and free. */
void *gyre_alloc(size_t size);
void *gyre_alloc_zeroed(size_t size);
void *gyre_realloc(void *memory, size_t size);
void gyre_free(void *memory);

GYRE_END_DECLS

#endif
