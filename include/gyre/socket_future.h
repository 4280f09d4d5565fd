/* Socket operations as futures. Cancelling one cancels its operation. */
#ifndef GYRE_SOCKET_FUTURE_H
#define GYRE_SOCKET_FUTURE_H

#include <gyre/future.h>
#include <gyre/socket.h>

GYRE_BEGIN_DECLS

/* Resolves with NULL. The address is copied. */
gyre_future *gyre_future_connect(gyre_socket *socket, const gyre_address *address);

/* Resolves with the new gyre_socket, which is closed if nobody takes it. */
gyre_future *gyre_future_accept(gyre_socket *listener);

/* Resolves with a gyre_buffer of what has arrived, or with NULL at the end of the stream.
 * Whoever takes it frees it with gyre_buffer_free. */
gyre_future *gyre_future_recv(gyre_socket *socket);

/* Resolves with NULL once all is sent. `data` must last until the future is settled. */
gyre_future *gyre_future_send(gyre_socket *socket, const void *data, size_t size);

GYRE_END_DECLS

#endif
