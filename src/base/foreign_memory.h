/* Gyre's allocator, in the forms that compression libraries take. */
#ifndef GYRE_BASE_FOREIGN_MEMORY_H
#define GYRE_BASE_FOREIGN_MEMORY_H

#include <gyre/memory.h>

static inline void *foreign_alloc(void *unused, size_t size) {
    return gyre_alloc(size);
}

static inline void *foreign_alloc_array(void *unused, unsigned count, unsigned size) {
    return gyre_alloc((size_t)count * size);
}

static inline void foreign_free(void *unused, void *memory) {
    gyre_free(memory);
}

#endif
