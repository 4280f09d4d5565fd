#include <gyre/address.h>

#include "support/test.h"

static void expect_privacy(const char *const *addresses, bool is_private) {
    for (; *addresses; addresses++) {
        gyre_address address;
        expect_ok(gyre_address_from_ip(&address, *addresses, 80));
        if (gyre_address_is_private(&address) != is_private) fail_msg("%s", *addresses);
    }
}

/* Each range from both sides. Nothing is connected to. */
TEST(private_addresses_are_told_from_public_ones) {
    expect_privacy((const char *const[]){"0.0.0.0",
                                         "0.255.255.255",
                                         "10.0.0.0",
                                         "10.255.255.255",
                                         "100.64.0.0",
                                         "100.127.255.255",
                                         "127.0.0.1",
                                         "127.255.255.255",
                                         "169.254.0.0",
                                         "169.254.255.255",
                                         "172.16.0.0",
                                         "172.31.255.255",
                                         "192.0.0.8",
                                         "192.168.0.0",
                                         "192.168.255.255",
                                         "198.18.0.0",
                                         "198.19.255.255",
                                         "224.0.0.0",
                                         "255.255.255.255",
                                         "::",
                                         "::1",
                                         "::127.0.0.1",
                                         "::ffff:10.0.0.1",
                                         "::ffff:0:10.0.0.1",
                                         "64:ff9b::10.0.0.1",
                                         "64:ff9b:1::1",
                                         "2002:c0a8:101::",
                                         "fc00::",
                                         "fdff::1",
                                         "fe80::1",
                                         "fec0::1",
                                         "ff02::1",
                                         NULL},
                   true);
    expect_privacy((const char *const[]){"1.0.0.0",
                                         "9.255.255.255",
                                         "11.0.0.0",
                                         "100.63.255.255",
                                         "100.128.0.0",
                                         "126.255.255.255",
                                         "128.0.0.0",
                                         "169.253.255.255",
                                         "169.255.0.0",
                                         "172.15.255.255",
                                         "172.32.0.0",
                                         "192.0.1.0",
                                         "192.167.255.255",
                                         "192.169.0.0",
                                         "198.17.255.255",
                                         "198.20.0.0",
                                         "223.255.255.255",
                                         "::ffff:203.0.113.1",
                                         "64:ff9b::203.0.113.1",
                                         "2002:cb00:7101::",
                                         "2001:db8::1",
                                         "fbff::1",
                                         NULL},
                   false);
}
