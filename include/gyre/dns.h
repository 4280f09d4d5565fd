/* Name resolution on the loop, through c-ares: the hosts file, then the servers of resolv.conf. */
#ifndef GYRE_DNS_H
#define GYRE_DNS_H

#include <gyre/address.h>

GYRE_BEGIN_DECLS

/* Finds up to `capacity` addresses, best first. IP addresses, "localhost" and names under it need
 * no lookup. Tasks share a lookup, and the loop keeps its answer, up to 8 addresses a family, for
 * the TTL. Cancel point. Returns how many, at least one, or an error: -GYRE_EDNS_*, or one that is
 * no fault of the name, such as -EMFILE. */
int gyre_resolve(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

/* Fixes a name's addresses for one port on this loop, as curl's --resolve does:
 * "HOST:PORT:ADDRESS[,ADDRESS]...", where HOST may be "*". The newest rule for the name wins,
 * and then the newest for "*". Returns 0, -GYRE_EADDRESS or -ENOMEM. */
int gyre_dns_override(const char *rule);

/* Makes this loop ask these servers instead: "127.0.0.1:5353,[::1]". Call it before any lookup.
 * Returns 0, -GYRE_EADDRESS or -ENOMEM. */
int gyre_dns_set_servers(const char *servers);

GYRE_END_DECLS

#endif
