/* A body's bytes on their way to the disk, in a chain of buffers that grow with the body. */
#ifndef GYRE_CRAWL_GATHERING_H
#define GYRE_CRAWL_GATHERING_H

#include <gyre/buffer.h>

/* Zeroed, it is empty. */
struct gathering {
    gyre_buffer *first, *last;
    size_t size, capacity; /* of the chain */
    size_t total;          /* of the body so far */
};

/* Appends all of the bytes, or returns -ENOMEM. `*held` counts the memory of a sink's chains. */
int gyre__gathering_add(struct gathering *gathering, gyre_slice bytes, size_t *held);

/* Gives up the chain, which still counts as held. The body may go on. */
gyre_buffer *gyre__gathering_take(struct gathering *gathering);

void gyre__chain_free(gyre_buffer *chain, size_t *held);

#endif
