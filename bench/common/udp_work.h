/* The work of a UDP library: round trips between two connected sockets on one loop. */
#ifndef BENCH_UDP_WORK_H
#define BENCH_UDP_WORK_H

#include "meter.h"

enum {
    DATAGRAM_WORDS = 8 * 1024
};

/* Its first and last words hold the number of the trip. */
struct datagram {
    size_t words[DATAGRAM_WORDS];
};

struct udp_work {
    size_t size, trips;
};

static inline struct udp_work udp_work_of(int argc, char **argv) {
    usage_unless(argc == 3, "PROGRAM SIZE TRIPS");
    struct udp_work work = {parse_count(argv[1]), parse_count(argv[2])};
    expect(work.size % sizeof(size_t) == 0 && work.size <= sizeof(struct datagram), "whole words");
    return work;
}

static inline void stamp_datagram(struct datagram *datagram, size_t size, size_t trip) {
    datagram->words[0] = datagram->words[size / sizeof trip - 1] = trip;
}

static inline void check_datagram(const struct udp_work *work, const struct datagram *datagram,
                                  ssize_t size, size_t trip) {
    expect((size_t)size == work->size && datagram->words[0] == trip &&
               datagram->words[work->size / sizeof trip - 1] == trip,
           "the datagram that was sent");
}

#endif
