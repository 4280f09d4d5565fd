/* Sockets in callback style: the selector's operations, one to one. Tasks will prefer <gyre/net.h>.
 *
 * Starting an operation returns 0, or an error with nothing started. A socket runs one operation
 * in each direction; a second gets -EBUSY. The gyre_op and all that it was given stay in use until
 * its callback starts. No operation raises SIGPIPE. */
#ifndef GYRE_SOCKET_H
#define GYRE_SOCKET_H

#include <gyre/address.h>
#include <gyre/buffer.h>
#include <gyre/loop.h>
#include <sys/uio.h>

GYRE_BEGIN_DECLS

typedef struct gyre_socket gyre_socket;

/* `result` is a count of bytes, 0, or an error. */
typedef void (*gyre_op_fn)(void *arg, ssize_t result);

/* An operation in flight. It needs no initialising. */
typedef struct gyre_op {
    union {
        size_t sent;           /* bytes that a send has moved, even if it then failed */
        gyre_buffer *received; /* a place that may be given to gyre_socket_recv_buffer */
    };
    gyre_call call; /* this and the rest are private */
    gyre_op_fn fn;
    void *arg;
    gyre_socket *socket;
    void *target;
    union {
        size_t size;
        void *spare;
        int events;
    };
    int result;
    uint8_t kind, state;
    bool cancelled, unreferenced;
} gyre_op;

/* Opens a socket; `family` and `type` are socket(2)'s. */
int gyre_socket_open(gyre_socket **socket, int family, int type);

/* Takes over an open socket and makes it non-blocking. On failure `fd` stays the caller's. */
int gyre_socket_adopt(gyre_socket **socket, int fd);

/* Takes over a descriptor of any kind, such as a pipe, a terminal or a file, and leaves its flags
 * alone. Only recv, recv_buffer, send and writev are sure to work; a file's use the offload pool,
 * but for reads that the page cache can answer.
 */
int gyre_socket_adopt_any(gyre_socket **socket, int fd);

/* False if that call gave it a blocking socket, or something other than a socket. */
bool gyre_socket_can_sendfile(const gyre_socket *socket);

/* Frees the socket. Its operations still complete, with -EBADF unless the kernel finished first,
 * and the descriptor closes after the last. Takes NULL. */
void gyre_socket_close(gyre_socket *socket);

/* These act at once, as the system calls do. They return 0 or an error. Shutting down the
 * sending side gives -EBUSY until a send has called back, as it could overtake the bytes. */
int gyre_socket_bind(gyre_socket *socket, const gyre_address *address);
int gyre_socket_listen(gyre_socket *socket, int backlog);
int gyre_socket_shutdown(gyre_socket *socket, int how);
int gyre_socket_set_option(gyre_socket *socket, int level, int name, const void *value,
                           socklen_t size);
int gyre_socket_get_option(gyre_socket *socket, int level, int name, void *value, socklen_t *size);
int gyre_socket_local_address(gyre_socket *socket, gyre_address *address);
int gyre_socket_peer_address(gyre_socket *socket, gyre_address *address);

/* Takes a connection that is queued already, or returns -EAGAIN. */
int gyre_socket_try_accept(gyre_socket *socket, gyre_socket **accepted);

/* Completes with 0. After a failure or a cancel the socket is only good for closing. */
int gyre_socket_connect(gyre_socket *socket, gyre_op *op, const gyre_address *address,
                        gyre_op_fn fn, void *arg);

/* Completes with 0 and the new connection in `*accepted`. After -EMFILE the client is still
 * queued; wait before trying again. */
int gyre_socket_accept(gyre_socket *socket, gyre_op *op, gyre_socket **accepted, gyre_op_fn fn,
                       void *arg);

/* Completes with the count received, or 0 at the end of the stream. */
int gyre_socket_recv(gyre_socket *socket, gyre_op *op, void *data, size_t size, gyre_op_fn fn,
                     void *arg);

/* The same without holding memory while it waits. After a positive result `*buffer` holds the
 * bytes and is the caller's to free. */
int gyre_socket_recv_buffer(gyre_socket *socket, gyre_op *op, gyre_buffer **buffer, gyre_op_fn fn,
                            void *arg);

/* These complete with the whole count once every byte is with the kernel, or with an error.
 * writev uses up `parts`, changing them. */
int gyre_socket_send(gyre_socket *socket, gyre_op *op, const void *data, size_t size, gyre_op_fn fn,
                     void *arg);
int gyre_socket_writev(gyre_socket *socket, gyre_op *op, struct iovec *parts, size_t count,
                       gyre_op_fn fn, void *arg);

/* The same with `size` bytes of a file. `lead`, which may be empty, goes first, shares a packet
 * with the file's start, and is not counted. Completes with -GYRE_EEOF if the file is too short. */
int gyre_socket_sendfile(gyre_socket *socket, gyre_op *op, gyre_slice lead, int file, off_t offset,
                         size_t size, gyre_op_fn fn, void *arg);

/* One sendmsg(2) or recvmsg(2), for datagrams and ancillary data. The count may be short. */
int gyre_socket_sendmsg(gyre_socket *socket, gyre_op *op, const struct msghdr *message,
                        gyre_op_fn fn, void *arg);
int gyre_socket_recvmsg(gyre_socket *socket, gyre_op *op, struct msghdr *message, gyre_op_fn fn,
                        void *arg);

/* Asks an operation to end early. It completes with -ECANCELED, having received or accepted
 * nothing, or with its result if the kernel finished first. Harmless once it has completed. */
void gyre_op_cancel(gyre_op *op);

/* This operation does not keep the loop running. */
void gyre_op_unref(gyre_op *op);

GYRE_END_DECLS

#endif
