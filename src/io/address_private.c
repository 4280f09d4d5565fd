/* Which addresses are no public server's. */
#include <gyre/address.h>
#include <string.h>

#include "base/util.h"

struct network {
    uint8_t start[16];
    unsigned bits;
    unsigned ipv4_at; /* where an IPv4 address lies within it, which decides; or 0 */
};

static const struct network private_ipv4[] = {
    {{0}, 8, 0},         {{10}, 8, 0},       {{100, 64}, 10, 0},   {{127}, 8, 0},
    {{169, 254}, 16, 0}, {{172, 16}, 12, 0}, {{192, 0, 0}, 24, 0}, {{192, 168}, 16, 0},
    {{198, 18}, 15, 0},  {{224}, 3, 0}, /* multicast, reserved and broadcast */
};

static const struct network private_ipv6[] = {
    {{[10] = 0xff, 0xff}, 96, 12},   /* mapped */
    {{0, 0x64, 0xff, 0x9b}, 96, 12}, /* NAT64 */
    {{0x20, 0x02}, 16, 2},           /* 6to4 */
    {{0}, 8, 0},                     /* loopback, local NAT64, and other forms of IPv4 */
    {{0xfc}, 6, 0},                  /* unique local, link-local, site-local and multicast */
};

static const struct network *network_of(const uint8_t *address, const struct network *networks,
                                        size_t count) {
    for (const struct network *each = networks; each < networks + count; each++) {
        unsigned bytes = each->bits / 8, bits = each->bits % 8;
        if (memcmp(address, each->start, bytes) == 0 &&
            (!bits || (address[bytes] ^ each->start[bytes]) >> (8 - bits) == 0))
            return each;
    }
    return NULL;
}

bool gyre_address_is_private(const gyre_address *address) {
    const uint8_t *bytes = (const uint8_t *)&address->ipv4.sin_addr;
    if (address->any.sa_family == AF_INET6) {
        bytes = address->ipv6.sin6_addr.s6_addr;
        const struct network *network = network_of(bytes, private_ipv6, COUNT_OF(private_ipv6));
        if (!network || !network->ipv4_at) return network;
        bytes += network->ipv4_at;
    } else if (address->any.sa_family != AF_INET) {
        return true;
    }
    return network_of(bytes, private_ipv4, COUNT_OF(private_ipv4));
}
