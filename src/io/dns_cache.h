#ifndef GYRE_IO_DNS_CACHE_H
#define GYRE_IO_DNS_CACHE_H

#include <gyre/address.h>

/* gyre_resolve, for a name that takes a lookup. */
int gyre__dns_look_up(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

#endif
