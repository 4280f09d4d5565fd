/* Buffers come in powers of two, with a bounded free list for each size. */
#include "base/buffer_pool.h"

#include <gyre/memory.h>
#include <string.h>

#include "base/checkers.h"
#include "base/util.h"

enum {
    SMALLEST_SHIFT = 8,
    SIZE_CLASSES = 10,
    KEPT_BYTES_PER_CLASS = 2 << 20,
    /* malloc hands large ones back to the kernel, and each page then faults in again. */
    LEAST_KEPT_PER_CLASS = 96,
};

struct size_class {
    gyre_buffer *free;
    size_t room; /* how many more may be kept */
};

static THREAD_LOCAL struct size_class *classes;
static THREAD_LOCAL struct size_class storage[SIZE_CLASSES];

static size_t class_capacity(unsigned index) {
    return (size_t)1 << (index + SMALLEST_SHIFT);
}

static unsigned class_for(size_t size) {
    if (size <= class_capacity(0)) return 0;
    return (unsigned)(64 - __builtin_clzll(size - 1) - SMALLEST_SHIFT);
}

void gyre__buffer_pool_open(void) {
    if (WITH_ASAN) return; /* reuse would hide a use after free */
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        storage[i] = (struct size_class){
            NULL, max_size(KEPT_BYTES_PER_CLASS / class_capacity(i), LEAST_KEPT_PER_CLASS)};
    classes = storage;
}

void gyre__buffer_pool_close(void) {
    classes = NULL;
    for (unsigned i = 0; i < SIZE_CLASSES; i++) {
        for (gyre_buffer *buffer; (buffer = storage[i].free);) {
            storage[i].free = buffer->next;
            gyre_free(buffer);
        }
    }
}

gyre_buffer *gyre_buffer_new(size_t size) {
    if (size > SIZE_MAX / 4) return NULL;
    unsigned index = class_for(size);
    gyre_buffer *buffer = classes && index < SIZE_CLASSES ? classes[index].free : NULL;
    if (likely(buffer)) {
        classes[index].free = buffer->next;
        classes[index].room++;
    } else if (!(buffer = gyre_alloc(sizeof *buffer + class_capacity(index)))) {
        return NULL;
    }
    *buffer = (gyre_buffer){.data = (char *)(buffer + 1), .capacity = class_capacity(index)};
    return buffer;
}

void gyre_buffer_free(gyre_buffer *buffer) {
    if (!buffer) return;
    unsigned index = class_for(buffer->capacity);
    if (!classes || index >= SIZE_CLASSES || !classes[index].room) {
        gyre_free(buffer);
        return;
    }
    buffer->next = classes[index].free;
    classes[index].free = buffer;
    classes[index].room--;
}

/* The allocator can grow a large block with no copy, and with no new faults for its pages. */
static gyre_buffer *enlarged(gyre_buffer *old, size_t room) {
    size_t capacity = class_capacity(class_for(old->end + room));
    gyre_buffer *buffer = gyre_realloc(old, sizeof *buffer + capacity);
    if (!buffer) return NULL;
    buffer->data = (char *)(buffer + 1);
    buffer->capacity = capacity;
    return buffer;
}

/* Slides the contents down only when that frees as much as it moves, so appending stays linear. */
static gyre_buffer *with_room(gyre_buffer *old, size_t room) {
    gyre_slice held = gyre_buffer_bytes(old);
    if (room > SIZE_MAX / 4) return NULL;
    if (old && !old->start && class_for(old->capacity) >= SIZE_CLASSES) return enlarged(old, room);
    bool slide = old && old->start >= held.size && held.size + room <= old->capacity;
    gyre_buffer *buffer = slide ? old : gyre_buffer_new(held.size + max_size(room, held.size / 2));
    if (!buffer || !old) return buffer;
    memcpy(buffer->data, held.data, held.size);
    buffer->start = 0;
    buffer->end = held.size;
    buffer->next = old->next;
    if (!slide) gyre_buffer_free(old);
    return buffer;
}

int gyre_buffer_append(gyre_buffer **buffer, const void *data, size_t size) {
    if (!size) return 0;
    gyre_buffer *target = *buffer;
    if (!target || target->capacity - target->end < size) {
        if (!(target = with_room(target, size))) return -ENOMEM;
        *buffer = target;
    }
    memcpy(target->data + target->end, data, size);
    target->end += size;
    return 0;
}

void gyre_buffer_consume(gyre_buffer **buffer, size_t size) {
    gyre_buffer *target = *buffer;
    if (!target) return;
    target->start += min_size(size, target->end - target->start);
    if (target->start < target->end) return;
    gyre_buffer_free(target);
    *buffer = NULL;
}

char *gyre__buffer_into_text(gyre_buffer *buffer) {
    gyre_slice held = gyre_buffer_bytes(buffer);
    char *text = memmove(buffer, held.data, held.size);
    text[held.size] = '\0';
    return gyre_realloc(text, held.size + 1) ?: text;
}
