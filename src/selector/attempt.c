#include "selector/attempt.h"

#include <limits.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

#ifndef RWF_NOSIGNAL
#define RWF_NOSIGNAL 0x100 /* Linux 6.18 */
#endif

enum {
    CORKED_FROM = 512 * 1024
};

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

static int poll_now(const gyre_socket *socket, short events) {
    return poll(&(struct pollfd){.fd = socket->fd, .events = events}, 1, 0);
}

/* A shared descriptor has to stay blocking, so it is asked first. */
static bool may_block(const gyre_socket *socket, short event) {
    return socket->blocking && poll_now(socket, event) <= 0;
}

/* No listener is writable, so what is not one goes on to accept's own error. */
bool gyre__queue_is_empty(struct selector *selector, gyre_socket *listener) {
    selector->system_calls++;
    return poll_now(listener, POLLIN | POLLOUT) == 0;
}

static ssize_t receive(gyre_op *op, void *data, size_t size, bool *short_read) {
    const gyre_socket *socket = op->socket;
    ssize_t result = !socket->plain ? checked(recv(socket->fd, data, size, MSG_DONTWAIT))
                     : may_block(socket, POLLIN) ? -EAGAIN
                                                 : checked(read(socket->fd, data, size));
    *short_read = gyre__receive_end(op, result);
    return result;
}

/* A Unix listener that was shut down is ready for ever, yet says EAGAIN where TCP says EINVAL. */
static ssize_t accept_one(const gyre_socket *listener) {
    ssize_t fd = checked(accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
    return fd == -EAGAIN && poll_now(listener, POLLRDHUP) > 0 ? -EINVAL : fd;
}

static ssize_t send_file(gyre_op *op) {
    struct file_position *position = op->target;
    for (gyre_slice *lead = &position->lead; lead->size;) {
        ssize_t count = send(op->socket->fd, lead->data, lead->size, MSG_MORE | MSG_DONTWAIT);
        if (count < 0) return last_error();
        *lead = slice_skip(*lead, (size_t)count);
    }
    return checked(sendfile(op->socket->fd, position->file, &position->offset, op->size));
}

static int set_cork(int fd, int corked) {
    return setsockopt(fd, IPPROTO_TCP, TCP_CORK, &corked, sizeof corked);
}

static bool is_corked(int fd) {
    int corked = 0;
    getsockopt(fd, IPPROTO_TCP, TCP_CORK, &corked, &(socklen_t){sizeof corked});
    return corked;
}

/* A long file goes in fewer segments under a cork. Left in while we wait for room, that could hold
 * back the very bytes that keep the socket unwritable. */
static ssize_t send_file_corked(gyre_op *op) {
    int fd = op->socket->fd;
    bool corks =
        op->size >= CORKED_FROM && op->socket->tcp && !is_corked(fd) && set_cork(fd, 1) == 0;
    ssize_t result = send_file(op);
    if (corks) set_cork(fd, 0);
    return result;
}

/* A blocking pipe that has room is only sure to take PIPE_BUF. */
static ssize_t write_plainly(gyre_op *op) {
    struct iovec part = op_first_part(op);
    if (op->socket->blocking) part.iov_len = min_size(part.iov_len, PIPE_BUF);
    int flags = op->socket->raises_sigpipe ? 0 : RWF_NOSIGNAL;
    return checked(pwritev2(op->socket->fd, &part, 1, -1, flags));
}

/* For calls that have no MSG_NOSIGNAL: SIGPIPE is held back and then dropped. It can come with a
 * short count as well as with EPIPE. */
static ssize_t without_sigpipe(ssize_t (*send_bytes)(gyre_op *op), gyre_op *op) {
    sigset_t pipe_only, earlier, pending;
    sigemptyset(&pipe_only);
    sigaddset(&pipe_only, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_only, &earlier);
    bool someone_elses = sigismember(&earlier, SIGPIPE) && sigpending(&pending) == 0 &&
                         sigismember(&pending, SIGPIPE);
    ssize_t result = send_bytes(op);
    if (result != (ssize_t)op->size && result != -EAGAIN && !someone_elses)
        sigtimedwait(&pipe_only, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &earlier, NULL);
    return result;
}

static ssize_t write_without_signal(gyre_op *op) {
    if (may_block(op->socket, POLLOUT)) return -EAGAIN;
    ssize_t result = op->socket->raises_sigpipe ? -EOPNOTSUPP : write_plainly(op);
    if (result != -EOPNOTSUPP) return result;
    op->socket->raises_sigpipe = true;
    return without_sigpipe(write_plainly, op);
}

ssize_t gyre__attempt(gyre_op *op, bool *short_read) {
    int fd = op->socket->fd;
    if (op->socket->plain && (op->kind == OP_SEND || op->kind == OP_WRITEV))
        return write_without_signal(op);
    switch (op->kind) {
    case OP_RECV:
        return receive(op, op->target, op->size, short_read);
    case OP_RECV_BUFFER: {
        gyre_buffer *buffer = gyre__receive_begin(op);
        return buffer ? receive(op, buffer->data, buffer->capacity, short_read) : -ENOMEM;
    }
    case OP_RECVMSG:
        return checked(recvmsg(fd, op->target, MSG_CMSG_CLOEXEC | MSG_DONTWAIT));
    case OP_ACCEPT:
        return accept_one(op->socket);
    case OP_CONNECT: { /* asking again reports how the first call ended */
        const gyre_address *address = op->target;
        return checked(connect(fd, &address->any, address->size));
    }
    case OP_SEND:
        return checked(send(fd, op->target, op->size, MSG_NOSIGNAL | MSG_DONTWAIT));
    case OP_WRITEV:
    case OP_SENDMSG:
        return checked(sendmsg(fd, op->target, MSG_NOSIGNAL | MSG_DONTWAIT));
    case OP_SENDFILE:
        return without_sigpipe(send_file_corked, op);
    default:
        return -EINVAL;
    }
}

bool gyre__would_block(const gyre_op *op, ssize_t result) {
    /* From connect, EAGAIN is a Unix listener's full backlog, whose end no poll announces. */
    if (op->kind == OP_CONNECT) return result == -EINPROGRESS || result == -EALREADY;
    return result == -EAGAIN;
}
