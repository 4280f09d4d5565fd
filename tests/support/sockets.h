/* Connected sockets on loopback. */
#ifndef GYRE_TESTS_SUPPORT_SOCKETS_H
#define GYRE_TESTS_SUPPORT_SOCKETS_H

#include "support/test.h"

#include "support/plain.h"

/* Blocking descriptors: a listener on a free port, and a client of any address. */
int listen_plainly(gyre_address *address);
int connect_plainly(const gyre_address *address);

/* A TCP connection, of which the far end is a blocking descriptor. */
gyre_socket *socket_with_peer(int *peer);
gyre_stream *stream_with_peer(int *peer);

/* socketpair(2) of Unix streams, which also works on the simulator. */
void unix_pair(int pair[2]);

void stream_pair(gyre_stream **near, gyre_stream **far);

void send_text(int fd, const char *text);

/* Sends the pattern from `offset` until the kernel takes no more. Returns how much it took. */
size_t flood(int fd, size_t offset);

/* Closes with a reset. */
void reset(int fd);

/* Writes small pieces until the stream pushes back. Returns how much it accepted. */
size_t fill_until_blocked(gyre_stream *stream);

/* A gyre_op_fn that records its calls. */
struct outcome {
    int calls;
    ssize_t result;
};

void record_outcome(void *outcome, ssize_t result);

/* Runs the loop until the operation has completed once, and clears the outcome for another. */
ssize_t await_outcome(struct outcome *outcome);

#endif
