/* The seam between the loop and the kernel: submit, cancel, wait.
 *
 * A back end never runs a user's callback. It finishes an operation by putting the operation's
 * call on the loop's ready queue, so no handle is freed under it. */
#ifndef GYRE_SELECTOR_SELECTOR_H
#define GYRE_SELECTOR_SELECTOR_H

#include <gyre/socket.h>

#include "base/queue.h"

/* Beside each kind: what the gyre_op's private fields hold. */
enum op_kind {
    OP_RECV,        /* target, size */
    OP_RECV_BUFFER, /* target: where the buffer goes; spare: the buffer while the kernel has it */
    OP_RECVMSG,     /* target: the msghdr */
    OP_ACCEPT,      /* the result is a descriptor; target and spare are the loop's */
    OP_POLL,        /* events, as in poll(2); the result is those that are ready */
    OP_CONNECT,     /* target: the gyre_address */
    OP_SEND,        /* target, size */
    OP_WRITEV,      /* target: a msghdr */
    OP_SENDMSG,     /* target: the msghdr */
    OP_SENDFILE,    /* target: a file_position; size */
};

struct file_position {
    gyre_slice lead; /* what has yet to go before the file */
    int file;
    off_t offset;
};

enum op_state {
    OP_FINISHED,
    OP_WAITING,   /* for the socket, with none of its memory in the kernel's hands */
    OP_IN_KERNEL, /* on the ring */
    OP_POLLING,   /* a poll stands in for it on the ring */
};

enum side {
    SIDE_IN,
    SIDE_OUT
};

static inline enum side op_side(const gyre_op *op) {
    return op->kind >= OP_CONNECT ? SIDE_OUT : SIDE_IN;
}

/* A socket, or the descriptor under a watcher. */
struct gyre_socket {
    gyre_link link;
    gyre_op *ops[2]; /* by side, from their start until their callback */
    int fd;
    bool tcp : 1;
    bool plain : 1;      /* it takes read and write, not recv and send */
    bool blocking : 1;   /* it lacks O_NONBLOCK, as it is shared with other processes */
    bool file : 1;       /* it cannot be polled, so its operations never reach the selector */
    bool terminal : 1;   /* nor do its writes, which can block even after a poll */
    bool foreign : 1;    /* a watcher's: the descriptor is not ours to close */
    bool closing : 1;    /* the owner has let go */
    bool held : 1;       /* the back end has not */
    bool raises_sigpipe; /* the kernel has refused RWF_NOSIGNAL for it */
    uint8_t buffer_size; /* log2 of the next receive buffer; 0 before the first */
    union {
        struct {
            bool registered;
            bool blocked[2];    /* by side: nothing will work before the next edge */
            bool read_to_block; /* a short read no longer shows that the socket is drained */
            uint32_t watched;   /* a watcher's level-triggered events */
            int stand_in;       /* 1 more than the descriptor registered in place of `fd`, or 0 */
        } epoll;
        struct {
            gyre_buffer *inbox; /* received ahead of any operation */
            int16_t error;      /* what follows the inbox, if `ended`; 0 is the end of the stream */
            bool ended;
            bool lost;     /* bytes were dropped for want of memory */
            bool stopping; /* the multishot receive has been asked to end */
            bool bulk;     /* it outran its bound, so it receives one-shot */
            bool drained;  /* the last one-shot receive was short */
        } uring;
    };
};

static inline bool op_is_offloaded(const gyre_op *op) {
    return op->socket->file || (op->socket->terminal && op_side(op) == SIDE_OUT);
}

/* Starts loading the socket and its receive. */
static inline void socket_prefetch(const gyre_socket *socket) {
    __builtin_prefetch(&socket->uring.drained);
    const gyre_op *op = socket->ops[SIDE_IN];
    if (!op) return;
    __builtin_prefetch(&op->call);
    __builtin_prefetch(&op->state);
}

struct selector;

struct selector_ops {
    void (*submit)(struct selector *selector, gyre_op *op);
    /* Only for an operation that has not finished. */
    void (*cancel)(struct selector *selector, gyre_op *op);
    /* The socket is closing. If it stays `held`, the back end calls `released` later. */
    void (*forget)(struct selector *selector, gyre_socket *socket);
    /* Sleeps until something finishes or `timeout` passes; negative is for ever. */
    int (*wait)(struct selector *selector, int64_t timeout);
    /* Hands the kernel what has been submitted, without waiting. */
    void (*flush)(struct selector *selector);
    /* Only once no socket is left. */
    void (*destroy)(struct selector *selector);
    /* Whether an accept would surely find nobody. NULL if trying costs no more than asking. */
    bool (*queue_is_empty)(struct selector *selector, gyre_socket *listener);
};

struct selector {
    const struct selector_ops *ops;
    int fd; /* readable when a wait would find something */
    gyre_loop_info info;
    uint64_t system_calls;
    struct call_queue *ready;
    void (*released)(gyre_socket *socket);
};

/* The kernel moves less than 2 GiB a call, so the result fits. */
static inline void selector_finish(struct selector *selector, gyre_op *op, ssize_t result) {
    op->result = (int)result;
    op->state = OP_FINISHED;
    queue_push(selector->ready, &op->call);
}

/* Opens the back end that the options mean here, without the features that they disable.
 * The caller fills in `ready` and `released`. */
int gyre__selector_open(struct selector **selector, const gyre_loop_options *options);

int gyre__epoll_open(struct selector **selector, unsigned allowed);
int gyre__uring_open(struct selector **selector, unsigned allowed);
int gyre__sim_open(struct selector **selector, uint64_t seed);

#endif
