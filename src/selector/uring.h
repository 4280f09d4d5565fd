/* What the files of the io_uring back end share. */
#ifndef GYRE_SELECTOR_URING_H
#define GYRE_SELECTOR_URING_H

#include <liburing.h>

#include "selector/attempt.h"

enum {
    RING_BUFFERS = 256,
    RING_BUFFER_SIZE = 4096,
    RING_BUFFER_STRIDE = RING_BUFFER_SIZE + 64, /* their first lines fall in different cache sets */
};

/* The low bits of a request's user_data say what its pointer is. */
enum uring_tag {
    TAG_IGNORE,
    TAG_OP,
    TAG_POLL,      /* a gyre_op that waits for readiness */
    TAG_MULTISHOT, /* a gyre_socket */
    TAG_MASK = 3,
};

struct uring_selector {
    struct selector base;
    struct io_uring ring;
    struct io_uring_buf_ring *buffer_ring; /* NULL without multishot receives */
    char *buffers;
    gyre_buffer *backlog;        /* requests that found the submission queue full, in order */
    struct io_uring_sqe discard; /* takes a request that not even the backlog could */
    int failure;                 /* why the ring no longer works */
};

extern const struct selector_ops gyre__uring_ops;

static inline uint64_t uring_tagged(const void *pointer, enum uring_tag tag) {
    return (uintptr_t)pointer | tag;
}

static inline char *uring_buffer(struct uring_selector *self, unsigned id) {
    return self->buffers + (size_t)id * RING_BUFFER_STRIDE;
}

static inline void uring_offer_buffer(struct uring_selector *self, unsigned id) {
    io_uring_buf_ring_add(self->buffer_ring, uring_buffer(self, id), RING_BUFFER_SIZE,
                          (unsigned short)id, RING_BUFFERS - 1, 0);
    io_uring_buf_ring_advance(self->buffer_ring, 1);
}

/* uring.c */
struct io_uring_sqe *gyre__uring_sqe(struct uring_selector *self);
void gyre__uring_cancel(struct uring_selector *self, uint64_t user_data);
void gyre__uring_submit_once(struct uring_selector *self, gyre_op *op);

/* uring_multishot.c */

/* `limit` ends the receive after that many bytes; 0 is none. */
void gyre__uring_prepare_multishot(struct io_uring_sqe *sqe, int fd, unsigned limit);

/* Returns false if the receive has to go on the ring by itself. */
bool gyre__uring_receive_ahead(struct uring_selector *self, gyre_op *op);
void gyre__uring_multishot_event(struct uring_selector *self, gyre_socket *socket, int result,
                                 unsigned flags);
void gyre__uring_forget(struct selector *base, gyre_socket *socket);

/* uring_setup.c */
void gyre__uring_destroy(struct selector *base);

#endif
