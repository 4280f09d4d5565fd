/* uthash, on xxHash and our allocator. An item whose hh.tbl is NULL after adding was not added. */
#ifndef GYRE_BASE_HASH_H
#define GYRE_BASE_HASH_H

#include <gyre/memory.h>
#include <xxhash.h>

#define HASH_NONFATAL_OOM 1
#define HASH_FUNCTION(key, size, hash) ((hash) = (unsigned)XXH3_64bits(key, size))
#define uthash_malloc(size) gyre_alloc(size)
#define uthash_free(memory, size) gyre_free(memory)

#include <uthash.h>

#endif
