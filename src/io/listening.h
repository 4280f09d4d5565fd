/* Listening sockets as bare descriptors, which can outlast a loop and cross a fork. */
#ifndef GYRE_IO_LISTENING_H
#define GYRE_IO_LISTENING_H

#include <gyre/address.h>

enum port_sharing {
    PORT_UNSHARED,
    PORT_SHARED,
    /* Others may join, but it does not itself join another server and take half of its clients. */
    PORT_SHARED_FIRST,
};

/* These return the descriptor or an error. The second is a cancel point: it looks the name up, and
 * waits a little for a port that is in use. Sharing does not apply to a Unix socket. */
int gyre__listening_open(const gyre_address *address, enum port_sharing sharing);
int gyre__listening_open_at(const char *endpoint, enum port_sharing sharing);

/* Returns 0 for a stream socket that is listening, and else -ENOTSOCK, -EINVAL or -EBADF. */
int gyre__listening_check(int fd);

int gyre__listening_address(int fd, gyre_address *address);

/* Does nothing unless the address is a Unix path. */
void gyre__listening_remove_path(const gyre_address *address);

#endif
