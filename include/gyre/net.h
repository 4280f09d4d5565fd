/* TCP and Unix connections for tasks. An endpoint is an address as in <gyre/address.h>, or a name
 * with a port, such as "localhost:8000". TCP connections have TCP_NODELAY set. */
#ifndef GYRE_NET_H
#define GYRE_NET_H

#include <gyre/socket.h>
#include <gyre/stream.h>

GYRE_BEGIN_DECLS

typedef struct gyre_listener gyre_listener;

/* Connects. Up to 8 of a name's addresses are tried, IPv6 and IPv4 by turns, each 250 ms after the
 * last or as soon as one fails; the first to answer wins. Cancel point. */
int gyre_connect(gyre_stream **stream, const char *endpoint);
int gyre_connect_address(gyre_stream **stream, const gyre_address *address);

/* Returns 0 to allow connecting to `address`, or the error with which to refuse. */
typedef int (*gyre_address_policy)(void *arg, const char *host, const gyre_address *address);

/* Zero means none. */
typedef struct gyre_dial_options {
    int64_t attempt_limit; /* time allowed for the lookup, and for each address */
    gyre_address_policy policy;
    void *policy_arg;
} gyre_dial_options;

/* gyre_connect in parts. `options` may be NULL. Returns 0 or the last address's error; but
 * -EMFILE, -ENFILE or -ENOMEM if any address went untried for that reason. */
int gyre_dial(gyre_stream **stream, const char *host, uint16_t port,
              const gyre_dial_options *options);

/* Listens; port 0 picks a free one. A Unix path must not exist, and is removed again on close.
 * gyre_listen is a cancel point, as it may look up a name; gyre_listen_address needs no task. */
int gyre_listen(gyre_listener **listener, const char *endpoint);
int gyre_listen_address(gyre_listener **listener, const gyre_address *address);

/* The same with SO_REUSEPORT: each process or thread that listens this way on one TCP address gets
 * a share of the connections. */
int gyre_listen_shared(gyre_listener **listener, const gyre_address *address);

/* Takes over a stream socket that is listening already, such as an inherited one. Its Unix path is
 * never removed. Returns 0, -ENOTSOCK, or -EINVAL for another kind; `fd` then stays the caller's.
 */
int gyre_listener_from_fd(gyre_listener **listener, int fd);

/* Where it listens, with the port that was picked. It lasts as long as the listener. */
const gyre_address *gyre_listener_address(const gyre_listener *listener);

/* Takes the next connection. Cancel point. One task accepts at a time; a second gets -EBUSY.
 * Out of descriptors it returns -EMFILE or -ENFILE and clients stay queued; the next call then
 * begins with a pause, so a loop that just tries again does not spin. */
int gyre_accept(gyre_listener *listener, gyre_stream **stream);

/* Takes a connection that is queued already, or returns -EAGAIN. It needs no task. */
int gyre_try_accept(gyre_listener *listener, gyre_stream **stream);

/* Frees the listener. A task parked in gyre_accept wakes with -EBADF, and must not touch it again;
 * the usual way to stop a server is to cancel that task's scope, and let it close. Takes NULL. */
void gyre_listener_close(gyre_listener *listener);

/* Makes a stream of a connected socket, which it then owns, on failure too. */
int gyre_stream_from_socket(gyre_stream **stream, gyre_socket *socket);

/* The socket under a stream, for its addresses and options. It looks through streams that wrap
 * another, as TLS does. NULL if there is none. */
gyre_socket *gyre_stream_socket(gyre_stream *stream);

/* Who is at the other end of that socket, or was before a reset. */
int gyre_stream_peer_address(gyre_stream *stream, gyre_address *address);

GYRE_END_DECLS

#endif
