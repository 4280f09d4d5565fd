/* Socket operations: what they mean on every back end. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <limits.h>

#include "base/budget.h"
#include "loop/loop.h"

/* An OP_WRITEV's message. The kernel takes only IOV_MAX parts at a time. */
struct vector {
    struct msghdr message;
    struct iovec *end;
};

static bool advance_vector(struct vector *vector, size_t size) {
    struct iovec *part = vector->message.msg_iov;
    for (; part < vector->end && size >= part->iov_len; part++)
        size -= part->iov_len;
    if (part == vector->end) return false;
    *part = (struct iovec){(char *)part->iov_base + size, part->iov_len - size};
    vector->message.msg_iov = part;
    vector->message.msg_iovlen = min_size((size_t)(vector->end - part), IOV_MAX);
    return true;
}

/* Accounts for `size` bytes sent, and returns whether more remain. */
static bool advance_send(gyre_op *op, size_t size) {
    op->sent += size;
    if (op->kind == OP_WRITEV) return advance_vector(op->target, size);
    if (op->kind == OP_SENDMSG || size == op->size) return false;
    op->size -= size;
    if (op->kind == OP_SEND) op->target = (char *)op->target + size;
    return true;
}

static ssize_t finish_accept(gyre_op *op, ssize_t fd) {
    gyre_socket *accepted = op->spare;
    if (fd < 0) {
        gyre_free(accepted);
        return fd;
    }
    accepted->tcp = op->socket->tcp;
    gyre__socket_init(accepted, (int)fd);
    *(gyre_socket **)op->target = accepted;
    return 0;
}

static void submit(gyre_loop *loop, gyre_op *op) {
    if (unlikely(op_is_offloaded(op)))
        gyre__file_op_submit(op);
    else
        loop->selector->ops->submit(loop->selector, op);
}

static void deliver(void *arg) {
    gyre_loop *loop = gyre__loop;
    gyre_op *op = arg;
    gyre_socket *socket = op->socket;
    ssize_t result = op->result;
    if (result >= BYTES_PER_BUDGET && op->kind != OP_ACCEPT && op->kind != OP_POLL)
        loop->budget -= (int)(result / BYTES_PER_BUDGET);

    if (op->kind >= OP_SEND && result >= 0) {
        if (!advance_send(op, (size_t)result)) {
            result = (ssize_t)op->sent;
        } else if (op->cancelled || !result) {
            result = result ? -ECANCELED : -GYRE_EEOF;
        } else {
            submit(loop, op);
            return;
        }
    }
    if (op->kind == OP_WRITEV || op->kind == OP_SENDFILE) gyre_free(op->target);
    if (op->kind == OP_ACCEPT) result = finish_accept(op, result);
    if (op->kind == OP_CONNECT && result == -EISCONN) result = 0;

    socket->ops[op_side(op)] = NULL;
    op->socket = NULL;
    loop->owed--;
    loop->references -= !op->unreferenced;
    if (unlikely(socket->closing)) {
        if (result == -ECANCELED) result = -EBADF;
        bool callback_lives_in_socket = socket->foreign;
        gyre__socket_settle(socket);
        if (callback_lives_in_socket) return;
    }
    CALLEE(op->fn)(op->arg, result);
}

/* Checked before `op` is touched, as the caller may be reusing one that is in flight. */
static int admit(gyre_socket *socket, enum side side) {
    if (unlikely(this_loop()->closing)) return -ECANCELED;
    return socket->ops[side] ? -EBUSY : 0;
}

int gyre__op_start(gyre_socket *socket, gyre_op *op, gyre_op_fn fn, void *arg) {
    gyre_loop *loop = gyre__loop;
    op->sent = 0;
    op->call.fn = deliver;
    op->call.arg = op;
    op->fn = fn;
    op->arg = arg;
    op->socket = socket;
    op->cancelled = op->unreferenced = false;
    socket->ops[op_side(op)] = op;
    loop->owed++;
    loop->references++;
    submit(loop, op);
    return 0;
}

static int start(gyre_socket *socket, gyre_op *op, enum op_kind kind, const void *target,
                 size_t size, gyre_op_fn fn, void *arg) {
    int err = admit(socket, kind >= OP_CONNECT ? SIDE_OUT : SIDE_IN);
    if (err) return err;
    op->kind = (uint8_t)kind;
    op->target = (void *)target;
    op->size = size;
    return gyre__op_start(socket, op, fn, arg);
}

int gyre_socket_connect(gyre_socket *socket, gyre_op *op, const gyre_address *address,
                        gyre_op_fn fn, void *arg) {
    return start(socket, op, OP_CONNECT, address, 0, fn, arg);
}

/* The handle comes first, so that no connection is accepted only to be dropped. */
int gyre_socket_accept(gyre_socket *socket, gyre_op *op, gyre_socket **accepted, gyre_op_fn fn,
                       void *arg) {
    int err = admit(socket, SIDE_IN);
    if (err) return err;
    if (!(op->spare = gyre_alloc_zeroed(sizeof(gyre_socket)))) return -ENOMEM;
    op->kind = OP_ACCEPT;
    op->target = accepted;
    return gyre__op_start(socket, op, fn, arg);
}

int gyre_socket_recv(gyre_socket *socket, gyre_op *op, void *data, size_t size, gyre_op_fn fn,
                     void *arg) {
    return size ? start(socket, op, OP_RECV, data, size, fn, arg) : -EINVAL;
}

int gyre_socket_recv_buffer(gyre_socket *socket, gyre_op *op, gyre_buffer **buffer, gyre_op_fn fn,
                            void *arg) {
    return start(socket, op, OP_RECV_BUFFER, buffer, 0, fn, arg);
}

int gyre_socket_recvmsg(gyre_socket *socket, gyre_op *op, struct msghdr *message, gyre_op_fn fn,
                        void *arg) {
    return start(socket, op, OP_RECVMSG, message, 0, fn, arg);
}

int gyre_socket_send(gyre_socket *socket, gyre_op *op, const void *data, size_t size, gyre_op_fn fn,
                     void *arg) {
    return start(socket, op, OP_SEND, data, size, fn, arg);
}

int gyre_socket_sendmsg(gyre_socket *socket, gyre_op *op, const struct msghdr *message,
                        gyre_op_fn fn, void *arg) {
    return start(socket, op, OP_SENDMSG, message, 0, fn, arg);
}

int gyre_socket_writev(gyre_socket *socket, gyre_op *op, struct iovec *parts, size_t count,
                       gyre_op_fn fn, void *arg) {
    struct vector *vector = gyre_alloc(sizeof *vector);
    if (!vector) return -ENOMEM;
    *vector = (struct vector){.message.msg_iov = parts, .end = parts + count};
    advance_vector(vector, 0);
    int err = start(socket, op, OP_WRITEV, vector, 0, fn, arg);
    if (err) gyre_free(vector);
    return err;
}

int gyre_socket_sendfile(gyre_socket *socket, gyre_op *op, gyre_slice lead, int file, off_t offset,
                         size_t size, gyre_op_fn fn, void *arg) {
    struct file_position *position = gyre_alloc(sizeof *position);
    if (!position) return -ENOMEM;
    *position = (struct file_position){lead, file, offset};
    int err = start(socket, op, OP_SENDFILE, position, size, fn, arg);
    if (err) gyre_free(position);
    return err;
}

void gyre_op_cancel(gyre_op *op) {
    if (!op->socket || op->cancelled) return;
    op->cancelled = true;
    struct selector *selector = this_loop()->selector;
    if (op->state == OP_FINISHED) return;
    if (op_is_offloaded(op))
        gyre__file_op_cancel(op);
    else
        selector->ops->cancel(selector, op);
}

void gyre_op_unref(gyre_op *op) {
    if (!op->socket || op->unreferenced) return;
    op->unreferenced = true;
    this_loop()->references--;
}
