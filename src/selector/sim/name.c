/* Addresses, to and from the one form in which the simulator keeps them. */
#include <arpa/inet.h>

#include "selector/sim/network.h"

static struct in6_addr mapped(struct in_addr ipv4) {
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), ipv4.s_addr}};
}

bool gyre__ip_parse(struct in6_addr *ip, const char *text) {
    struct in_addr ipv4;
    if (inet_pton(AF_INET, text, &ipv4) != 1) return inet_pton(AF_INET6, text, ip) == 1;
    *ip = mapped(ipv4);
    return true;
}

bool gyre__ip_is_wildcard(const struct in6_addr *ip) {
    return IN6_IS_ADDR_V4MAPPED(ip) ? !ip->s6_addr32[3] : IN6_IS_ADDR_UNSPECIFIED(ip);
}

bool gyre__ip_is_loopback(const struct in6_addr *ip) {
    return IN6_IS_ADDR_V4MAPPED(ip) ? ip->s6_addr[12] == 127 : IN6_IS_ADDR_LOOPBACK(ip);
}

int gyre__name_read(struct name *name, int family, const struct sockaddr *address, socklen_t size) {
    const size_t path_start = offsetof(struct sockaddr_un, sun_path);
    gyre_address copy = {0};
    if (size < (family == AF_INET    ? sizeof copy.ipv4
                : family == AF_INET6 ? sizeof copy.ipv6
                                     : path_start + 1))
        return -EINVAL;
    size = (socklen_t)min_size(size, sizeof copy.local);
    memcpy(&copy.local, address, size);
    if (copy.any.sa_family != family) return -EAFNOSUPPORT;
    *name = (struct name){0};
    if (family == AF_UNIX) {
        const char *path = copy.local.sun_path;
        name->path_size = (uint8_t)(*path ? strnlen(path, size - path_start) : size - path_start);
        memcpy(name->path, path, name->path_size);
    } else {
        name->ip = family == AF_INET ? mapped(copy.ipv4.sin_addr) : copy.ipv6.sin6_addr;
        name->port = ntohs(family == AF_INET ? copy.ipv4.sin_port : copy.ipv6.sin6_port);
    }
    return 0;
}

void gyre__name_write(const struct name *name, int family, struct sockaddr *address,
                      socklen_t *size) {
    if (!address) return;
    gyre_address out = {0};
    if (family == AF_INET) {
        out.ipv4.sin_port = htons(name->port);
        out.ipv4.sin_addr.s_addr = name->ip.s6_addr32[3];
        out.size = sizeof out.ipv4;
    } else if (family == AF_INET6) {
        out.ipv6.sin6_port = htons(name->port);
        out.ipv6.sin6_addr = name->ip;
        out.size = sizeof out.ipv6;
    } else {
        memcpy(out.local.sun_path, name->path, name->path_size);
        size_t used = offsetof(struct sockaddr_un, sun_path) + name->path_size + !!name->path[0];
        out.size = (socklen_t)min_size(used, sizeof out.local);
    }
    out.any.sa_family = (sa_family_t)family;
    memcpy(address, &out.local, min_size(*size, out.size));
    *size = out.size;
}
