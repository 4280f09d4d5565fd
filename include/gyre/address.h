/* Socket addresses, written "127.0.0.1:80", "[::1]:80", "unix:/run/app.sock" or "unix:@name". */
#ifndef GYRE_ADDRESS_H
#define GYRE_ADDRESS_H

#include <gyre/base.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

GYRE_BEGIN_DECLS

/* Any of them, with the size that socket calls take. It may be copied. */
typedef struct gyre_address {
    socklen_t size;
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    };
} gyre_address;

/* Enough for any address as text, with its NUL. */
#define GYRE_ADDRESS_TEXT_SIZE 120

/* Parses a numeric address; names are for gyre_resolve. Returns 0 or -GYRE_EADDRESS. */
int gyre_address_parse(gyre_address *address, const char *text);

/* The same from an IP address, with or without brackets, and a port. */
int gyre_address_from_ip(gyre_address *address, const char *ip, uint16_t port);

/* Writes the address in the form that gyre_address_parse reads, and returns `text`. */
char *gyre_address_format(const gyre_address *address, char text[GYRE_ADDRESS_TEXT_SIZE]);

/* The port, or 0 for a Unix address. */
uint16_t gyre_address_port(const gyre_address *address);

/* Whether it is loopback, private, link-local or otherwise no public server's, or is an IPv6 form
 * of such an IPv4 address. */
bool gyre_address_is_private(const gyre_address *address);

GYRE_END_DECLS

#endif
