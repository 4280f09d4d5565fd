#include "crawl/gathering.h"

#include "base/slice.h"
#include "base/util.h"

enum {
    LARGEST_BUFFER = 64 * 1024
};

static int extend(struct gathering *self, size_t wanted, size_t *held) {
    gyre_buffer *added = gyre_buffer_new(min_size(max_size(wanted, self->total), LARGEST_BUFFER));
    if (!added) return -ENOMEM;
    *held += added->capacity;
    self->capacity += added->capacity;
    *(self->last ? &self->last->next : &self->first) = added;
    self->last = added;
    return 0;
}

int gyre__gathering_add(struct gathering *self, gyre_slice bytes, size_t *held) {
    while (bytes.size) {
        if (self->size == self->capacity && extend(self, bytes.size, held) != 0) return -ENOMEM;
        size_t size = min_size(bytes.size, self->capacity - self->size);
        memcpy(self->last->data + self->last->end, bytes.data, size);
        self->last->end += size;
        self->size += size;
        self->total += size;
        bytes = slice_skip(bytes, size);
    }
    return 0;
}

gyre_buffer *gyre__gathering_take(struct gathering *self) {
    gyre_buffer *chain = self->first;
    *self = (struct gathering){.total = self->total};
    return chain;
}

void gyre__chain_free(gyre_buffer *chain, size_t *held) {
    for (gyre_buffer *next; chain; chain = next) {
        next = chain->next;
        *held -= chain->capacity;
        gyre_buffer_free(chain);
    }
}
