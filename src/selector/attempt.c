#include "selector/attempt.h"

#include <signal.h>
#include <sys/sendfile.h>

#include "base/util.h"

gyre_buffer *gyre__receive_begin(gyre_op *op) {
    return op->spare =
               gyre_buffer_new((size_t)1 << (op->socket->buffer_size ?: RECEIVE_SHIFT_FIRST));
}

/* Grows at once and shrinks slowly: a buffer too small costs a system call. */
static void learn_size(gyre_socket *socket, size_t received) {
    unsigned shift = socket->buffer_size ?: RECEIVE_SHIFT_FIRST;
    if (received >> shift)
        shift = RECEIVE_SHIFT_MAX;
    else if (!(received >> (shift - 3)) && shift > RECEIVE_SHIFT_MIN)
        shift--;
    socket->buffer_size = (uint8_t)shift;
}

bool gyre__receive_end(gyre_op *op, ssize_t result) {
    gyre_buffer *buffer = op->kind == OP_RECV_BUFFER ? op->spare : NULL;
    if (result <= 0) {
        gyre_buffer_free(buffer);
        return false;
    }
    learn_size(op->socket, (size_t)result);
    if (!buffer) return (size_t)result < op->size;
    buffer->end = (size_t)result;
    *(gyre_buffer **)op->target = buffer;
    return buffer->end < buffer->capacity;
}

static ssize_t checked(ssize_t result) {
    return result < 0 ? last_error() : result;
}

static ssize_t receive(gyre_op *op, void *data, size_t size, bool *short_read) {
    ssize_t result = checked(recv(op->socket->fd, data, size, 0));
    *short_read = gyre__receive_end(op, result);
    return result;
}

/* sendfile has no MSG_NOSIGNAL, so SIGPIPE is held back and then dropped. It can come with a short
 * count as well as with EPIPE. */
static ssize_t send_file_quietly(gyre_op *op) {
    sigset_t pipe_only, earlier, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &earlier);
    bool someone_elses = sigismember(&earlier, SIGPIPE) && sigpending(&pending) == 0 &&
                         sigismember(&pending, SIGPIPE);
    off_t offset = op->offset;
    ssize_t result = checked(sendfile(op->socket->fd, op->detail, &offset, op->size));
    if (result != (ssize_t)op->size && result != -EAGAIN && !someone_elses)
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return result;
}

ssize_t gyre__attempt(gyre_op *op, bool *short_read) {
    int fd = op->socket->fd;
    switch (op->kind) {
    case OP_RECV:
        return receive(op, op->target, op->size, short_read);
    case OP_RECV_BUFFER: {
        gyre_buffer *buffer = gyre__receive_begin(op);
        return buffer ? receive(op, buffer->data, buffer->capacity, short_read) : -ENOMEM;
    }
    case OP_RECVMSG:
        return checked(recvmsg(fd, op->target, MSG_CMSG_CLOEXEC));
    case OP_ACCEPT:
        return checked(accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    case OP_CONNECT: { /* asking again reports how the first call ended */
        const gyre_address *address = op->target;
        return checked(connect(fd, &address->any, address->size));
    }
    case OP_SEND:
        return checked(send(fd, op->target, op->size, MSG_NOSIGNAL));
    case OP_WRITEV:
    case OP_SENDMSG:
        return checked(sendmsg(fd, op->target, MSG_NOSIGNAL));
    case OP_SENDFILE:
        return send_file_quietly(op);
    default:
        return -EINVAL;
    }
}

bool gyre__would_block(const gyre_op *op, ssize_t result) {
    /* From connect, EAGAIN is a Unix listener's full backlog, whose end no poll announces. */
    if (op->kind == OP_CONNECT) return result == -EINPROGRESS || result == -EALREADY;
    return result == -EAGAIN;
}
