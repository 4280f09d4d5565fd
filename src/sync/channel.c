#include "sync/channel.h"

#include <gyre/memory.h>
#include <string.h>

#include "base/util.h"
#include "base/waiting.h"

enum {
    FIRST_SLOTS = 4,
    KEPT_BYTES = 64 * 1024
};

int gyre_channel_new(gyre_channel **channel, size_t item_size, size_t capacity) {
    gyre_channel *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->item_size = item_size;
    self->capacity = capacity;
    *channel = self;
    return 0;
}

void gyre_channel_free(gyre_channel *channel) {
    if (!channel) return;
    gyre_waitlist_wake_all(&channel->senders, -EBADF);
    gyre_waitlist_wake_all(&channel->receivers, -EBADF);
    gyre_waitlist_wake_all(&channel->joiners, -EBADF);
    gyre_free(channel->ring);
    gyre_free(channel);
}

static inline void copy_item(const gyre_channel *self, void *to, const void *from) {
    if (likely(self->item_size == sizeof(void *)))
        memcpy(to, from, sizeof(void *));
    else if (self->item_size == sizeof(int))
        memcpy(to, from, sizeof(int));
    else if (self->item_size)
        memcpy(to, from, self->item_size);
}

static inline char *slot(const gyre_channel *self, size_t age) {
    return self->ring + ((self->oldest + age) & (self->slots - 1)) * self->item_size;
}

static int resize(gyre_channel *self, size_t slots) {
    size_t bytes;
    char *ring = __builtin_mul_overflow(slots, self->item_size, &bytes) ? NULL : gyre_alloc(bytes);
    if (!ring) return -ENOMEM;
    for (size_t age = 0; age < self->count; age++)
        copy_item(self, ring + age * self->item_size, slot(self, age));
    gyre_free(self->ring);
    self->ring = ring;
    self->slots = slots;
    self->oldest = 0;
    return 0;
}

static inline int try_send(gyre_channel *self, const void *item) {
    if (unlikely(self->closed)) return -EPIPE;
    gyre_waiter *receiver = self->count ? NULL : gyre_waitlist_wake(&self->receivers, 0);
    if (receiver) {
        copy_item(self, receiver->item, item);
    } else if (self->count == self->capacity) {
        return -EAGAIN;
    } else if (unlikely(self->count == self->slots) &&
               resize(self, 2 * self->slots ?: FIRST_SLOTS)) {
        return -ENOMEM;
    } else {
        copy_item(self, slot(self, self->count++), item);
    }
    self->unfinished++;
    return 0;
}

static inline int try_recv(gyre_channel *self, void *item) {
    gyre_waiter *sender =
        self->count == self->capacity ? gyre_waitlist_wake(&self->senders, 0) : NULL;
    self->unfinished += sender != NULL;
    if (!self->count) {
        if (!sender) return self->closed ? -EPIPE : -EAGAIN;
        copy_item(self, item, sender->item);
        return 0;
    }
    copy_item(self, item, slot(self, 0));
    self->oldest++;
    self->count--;
    if (sender)
        copy_item(self, slot(self, self->count++), sender->item);
    else if (unlikely(self->count < self->slots / 8 && self->slots * self->item_size > KEPT_BYTES))
        resize(self, self->slots / 2); /* a spike's memory goes back, if it can */
    return 0;
}

int gyre_channel_try_send(gyre_channel *channel, const void *item) {
    return try_send(channel, item);
}

int gyre_channel_try_recv(gyre_channel *channel, void *item) {
    return try_recv(channel, item);
}

int gyre_channel_send(gyre_channel *channel, const void *item) {
    return refuse_if_cancelled()
               ?: done_or_park(try_send(channel, item), &channel->senders, (void *)item);
}

int gyre_channel_recv(gyre_channel *channel, void *item) {
    return refuse_if_cancelled()
               ?: done_or_park(try_recv(channel, item), &channel->receivers, item);
}

void gyre_channel_close(gyre_channel *channel) {
    channel->closed = true;
    gyre_waitlist_wake_all(&channel->senders, -EPIPE);
    gyre_waitlist_wake_all(&channel->receivers, -EPIPE);
}

size_t gyre_channel_count(const gyre_channel *channel) {
    return channel->count;
}

int gyre_channel_task_done(gyre_channel *channel) {
    if (channel->unfinished == channel->count) return -EINVAL;
    if (--channel->unfinished == 0) gyre_waitlist_wake_all(&channel->joiners, 0);
    return 0;
}

int gyre_channel_join(gyre_channel *channel) {
    return refuse_if_cancelled()
               ?: done_or_park(channel->unfinished ? -EAGAIN : 0, &channel->joiners, NULL);
}
