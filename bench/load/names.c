/* A name server on loopback. A name that begins "nN." has one address, 127.0.0.0 + N. */
#include "../common/loopback.h"

enum {
    HEADER_SIZE = 12,
    QUERY_LIMIT = 512,
    TYPE_A = 1,
};

/* Turns the query into its answer, in place, and returns the size. */
static size_t answer(unsigned char *packet) {
    uint32_t address =
        htonl(0x7f000000 + (uint32_t)strtoul((char *)packet + HEADER_SIZE + 2, NULL, 10));
    unsigned char *type = packet + HEADER_SIZE + strlen((char *)packet + HEADER_SIZE) + 1;
    bool has_address = type[0] == 0 && type[1] == TYPE_A;
    const unsigned char flags_and_counts[] = {0x85, 0x80, 0, 1, 0, has_address, 0, 0, 0, 0};
    const unsigned char record[] = {0xc0, HEADER_SIZE, 0, TYPE_A, 0, 1,
                                    0,    0,           0, 60,     0, sizeof address};
    unsigned char *end = type + 4;
    memcpy(packet + 2, flags_and_counts, sizeof flags_and_counts);
    if (has_address) end = mempcpy(mempcpy(end, record, sizeof record), &address, sizeof address);
    return (size_t)(end - packet);
}

int main(void) {
    int fd = must(socket(AF_INET, SOCK_DGRAM, 0), "socket");
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    must(bind(fd, (struct sockaddr *)&address, size), "bind");
    must(getsockname(fd, (struct sockaddr *)&address, &size), "getsockname");
    announce_port(ntohs(address.sin_port));
    for (;;) {
        unsigned char packet[2 * QUERY_LIMIT] = {0};
        must(recvfrom(fd, packet, QUERY_LIMIT, 0, (struct sockaddr *)&address, &size), "recvfrom");
        must(sendto(fd, packet, answer(packet), 0, (struct sockaddr *)&address, size), "sendto");
    }
}
