/* Name resolution on the loop, through c-ares: the hosts file, then the servers of resolv.conf. */
#ifndef GYRE_DNS_H
#define GYRE_DNS_H

#include <gyre/address.h>

GYRE_BEGIN_DECLS

/* Finds up to `capacity` addresses, best first. IP addresses, "localhost" and names under it need
 * no lookup. Cancel point. Returns how many, at least one, or an error, such as -GYRE_EDNS_*. */
int gyre_resolve(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

/* Fixes a name's addresses for one port on this loop, as curl's --resolve does:
 * "HOST:PORT:ADDRESS[,ADDRESS]...", where HOST may be "*". Returns 0, -GYRE_EADDRESS or -ENOMEM. */
int gyre_dns_override(const char *rule);

/* Makes this loop ask these servers instead: "127.0.0.1:5353,[::1]". Call it before any lookup.
 * Returns 0, -GYRE_EADDRESS or -ENOMEM. */
int gyre_dns_set_servers(const char *servers);

GYRE_END_DECLS

#endif
