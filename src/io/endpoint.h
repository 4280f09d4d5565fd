/* What connecting and listening share. */
#ifndef GYRE_IO_ENDPOINT_H
#define GYRE_IO_ENDPOINT_H

#include <gyre/net.h>
#include <gyre/park.h>
#include <netinet/tcp.h>

enum {
    HOST_TEXT_SIZE = 256
};

bool gyre__is_unix_endpoint(const char *text);

/* Splits "host:port". Returns 0 or -GYRE_EADDRESS. */
int gyre__split_endpoint(const char *text, char host[HOST_TEXT_SIZE], uint16_t *port);

/* The address at which to bind for an endpoint. Cancel point. */
int gyre__find_local_address(gyre_address *address, const char *endpoint);

/* Has the kernel take no more from a TCP connection that is accepted hereafter, while it holds
 * `size` bytes that it has yet to send. */
void gyre__listener_limit_unsent(gyre_listener *listener, int size);

static inline int enable_option(gyre_socket *socket, int level, int name) {
    return gyre_socket_set_option(socket, level, name, &(int){1}, sizeof(int));
}

/* Streams gather their own writes, so Nagle's delay would only add to it. Accepted connections
 * inherit the option. */
static inline int open_stream_socket(gyre_socket **socket, const gyre_address *address) {
    int err = gyre_socket_open(socket, address->any.sa_family, SOCK_STREAM);
    if (err) return err;
    if (address->any.sa_family != AF_UNIX) enable_option(*socket, IPPROTO_TCP, TCP_NODELAY);
    return 0;
}

/* The callback and the abort hook with which a task parks on a gyre_op. */
static inline void wake_with_result(void *wait, ssize_t result) {
    gyre_wake(wait, (int)result);
}

static inline gyre_abort cancel_op(void *op) {
    gyre_op_cancel(op);
    return GYRE_WAKE_LATER;
}

#endif
