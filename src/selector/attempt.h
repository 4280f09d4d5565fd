/* Operations as plain non-blocking system calls, and the buffers that receives use. */
#ifndef GYRE_SELECTOR_ATTEMPT_H
#define GYRE_SELECTOR_ATTEMPT_H

#include "selector/selector.h"

enum {
    RECEIVE_SHIFT_MIN = 11,
    RECEIVE_SHIFT_FIRST = 14,
    RECEIVE_SHIFT_MAX = 16,
};

/* What an OP_SEND or OP_WRITEV would send first. */
static inline struct iovec op_first_part(const gyre_op *op) {
    if (op->kind == OP_SEND) return (struct iovec){op->target, op->size};
    const struct msghdr *message = op->target;
    return message->msg_iovlen ? message->msg_iov[0] : (struct iovec){0};
}

/* Tries the operation once. Sets `*short_read` if a receive had room to spare. */
ssize_t gyre__attempt(gyre_op *op, bool *short_read);

/* Whether the result means "try again when the socket is ready". */
bool gyre__would_block(const gyre_op *op, ssize_t result);

/* Gives an OP_RECV_BUFFER a buffer sized by the socket's recent traffic, or returns NULL. */
gyre_buffer *gyre__receive_begin(gyre_op *op);

/* Ends an OP_RECV or OP_RECV_BUFFER: hands over or frees any buffer.
 * Returns whether the receive had room to spare. */
bool gyre__receive_end(gyre_op *op, ssize_t result);

/* A listener is asked first, as an accept that finds nobody still makes and destroys a socket. */
bool gyre__queue_is_empty(struct selector *selector, gyre_socket *listener);

#endif
