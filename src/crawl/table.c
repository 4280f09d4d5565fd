#include "crawl/table.h"

#include <gyre/memory.h>

enum {
    FIRST_CAPACITY = 128
};

static struct slot *slot_for(const struct table *self, uint64_t key) {
    size_t mask = self->capacity - 1, index = key & mask;
    while (self->slots[index].key && self->slots[index].key != key)
        index = (index + 1) & mask;
    return &self->slots[index];
}

static bool grow(struct table *self) {
    struct table larger = {.capacity = 2 * self->capacity ?: FIRST_CAPACITY, .count = self->count};
    if (!(larger.slots = gyre_alloc_zeroed(larger.capacity * sizeof *larger.slots))) return false;
    for (size_t i = 0; i < self->capacity; i++)
        if (self->slots[i].key) *slot_for(&larger, self->slots[i].key) = self->slots[i];
    gyre_free(self->slots);
    *self = larger;
    return true;
}

uint64_t *gyre__table_find(const struct table *self, uint64_t key) {
    struct slot *slot = self->count ? slot_for(self, key) : NULL;
    return slot && slot->key ? &slot->value : NULL;
}

uint64_t *gyre__table_add(struct table *self, uint64_t key) {
    if (self->count >= self->capacity / 4 * 3 && !grow(self)) return NULL;
    struct slot *slot = slot_for(self, key);
    self->count += !slot->key;
    slot->key = key;
    return &slot->value;
}

void gyre__table_free(struct table *self) {
    gyre_free(self->slots);
    *self = (struct table){0};
}

void gyre__table_free_with(struct table *self, gyre_callback free_value) {
    for (size_t i = 0; i < self->capacity; i++)
        if (self->slots[i].value) free_value(pointer_in(self->slots[i].value));
    gyre__table_free(self);
}
