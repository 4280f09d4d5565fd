/* A hash table from 64-bit hashes to 64-bit values, for sets of millions of URLs: an entry takes 21
 * to 43 bytes, where uthash would take over 70 and the text. Nothing is ever removed. */
#ifndef GYRE_CRAWL_TABLE_H
#define GYRE_CRAWL_TABLE_H

#include <gyre/base.h>
#include <xxhash.h>

struct slot {
    uint64_t key, value; /* a key of 0 marks it free */
};

/* Zeroed, it is empty. */
struct table {
    struct slot *slots;
    size_t capacity, count;
};

/* With a random seed, no site can choose URLs that collide. */
static inline uint64_t key_of(gyre_slice text, uint64_t seed) {
    return XXH3_64bits_withSeed(text.data, text.size, seed) ?: 1;
}

/* These give the key's value, which stays where it is until the next add. A new one is 0. They
 * return NULL if it is missing, or without memory. */
uint64_t *gyre__table_find(const struct table *table, uint64_t key);
uint64_t *gyre__table_add(struct table *table, uint64_t key);

static inline void *pointer_in(uint64_t value) {
    return (void *)(uintptr_t)value;
}

/* These leave it empty. The second is for values that are pointers, or 0. */
void gyre__table_free(struct table *table);
void gyre__table_free_with(struct table *table, gyre_callback free_value);

#endif
