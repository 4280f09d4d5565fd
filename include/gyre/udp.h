/* Datagrams for tasks. Several tasks may send and receive at once, and are served in order. */
#ifndef GYRE_UDP_H
#define GYRE_UDP_H

#include <gyre/socket.h>

GYRE_BEGIN_DECLS

typedef struct gyre_udp gyre_udp;

/* Binds to an endpoint as in <gyre/net.h>; port 0 picks a free one. Cancel point. */
int gyre_udp_open(gyre_udp **udp, const char *endpoint);

/* Where it is bound, with the port that was picked. It lasts as long as `udp`. */
const gyre_address *gyre_udp_address(const gyre_udp *udp);

/* For its options, such as SO_BROADCAST. */
gyre_socket *gyre_udp_socket(gyre_udp *udp);

/* From now on only `peer` is heard, sends may leave `to` NULL, and a peer that is not there shows
 * as -ECONNREFUSED. Cancel point. */
int gyre_udp_connect(gyre_udp *udp, const gyre_address *peer);

/* Sends one datagram. Cancel point. */
int gyre_udp_send(gyre_udp *udp, const void *data, size_t size, const gyre_address *to);

/* Receives one datagram and returns its size. `from` may be NULL. Cancel point.
 * One that does not fit gives -EMSGSIZE, with its start in `data` and the rest lost. */
ssize_t gyre_udp_recv(gyre_udp *udp, void *data, size_t size, gyre_address *from);

/* Frees it. Tasks parked on it wake with -EBADF. Takes NULL. */
void gyre_udp_close(gyre_udp *udp);

GYRE_END_DECLS

#endif
