/* The work of a UDP library: round trips between two connected sockets on one loop. */
#ifndef BENCH_UDP_WORK_H
#define BENCH_UDP_WORK_H

#include "meter.h"

struct datagram {
    size_t trip;
    char padding[64 - sizeof(size_t)];
};

static inline void check_datagram(const struct datagram *datagram, ssize_t size, size_t trip) {
    struct datagram wanted = {.trip = trip};
    expect(size == sizeof wanted && memcmp(datagram, &wanted, sizeof wanted) == 0,
           "the datagram that was sent");
}

#endif
