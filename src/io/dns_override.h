#ifndef GYRE_IO_DNS_OVERRIDE_H
#define GYRE_IO_DNS_OVERRIDE_H

#include <gyre/address.h>

/* Copies the addresses that gyre_dns_override fixed for a name. Returns how many, or 0. */
int gyre__dns_overridden(const char *name, uint16_t port, gyre_address *addresses, size_t capacity);

#endif
