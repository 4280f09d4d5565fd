#ifndef GYRE_SYNC_CHANNEL_H
#define GYRE_SYNC_CHANNEL_H

#include <gyre/channel.h>

/* A waiter's item is the memory to copy from or to. Whoever wakes it does the copying, so a waiter
 * never touches the channel again. */
struct gyre_channel {
    gyre_waitlist senders, receivers, joiners;
    size_t item_size, capacity;
    size_t count, unfinished;
    char *ring; /* grows as needed */
    size_t slots, oldest;
    bool closed;
};

#endif
