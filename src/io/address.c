#include <arpa/inet.h>
#include <gyre/error.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"
#include "io/endpoint.h"

enum {
    PATH_OFFSET = offsetof(struct sockaddr_un, sun_path)
};

bool gyre__is_unix_endpoint(const char *text) {
    return slice_starts_with(slice_of(text), SLICE("unix:"));
}

int gyre__split_endpoint(const char *text, char host[HOST_TEXT_SIZE], uint16_t *port) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon - text >= HOST_TEXT_SIZE) return -GYRE_EADDRESS;
    gyre_slice name = slice_between(text, colon), digits = slice_of(colon + 1);
    if (text[0] != '[' && memchr(name.data, ':', name.size)) return -GYRE_EADDRESS;
    if (!digits.size || digits.size > 5 || strspn(digits.data, "0123456789") != digits.size)
        return -GYRE_EADDRESS;
    unsigned long number = strtoul(digits.data, NULL, 10);
    if (number > UINT16_MAX) return -GYRE_EADDRESS;
    *slice_copy(host, name) = '\0';
    *port = (uint16_t)number;
    return 0;
}

static int from_ipv6(gyre_address *address, gyre_slice text, uint16_t port) {
    char ip[INET6_ADDRSTRLEN + IF_NAMESIZE];
    if (text.size >= sizeof ip) return -GYRE_EADDRESS;
    *slice_copy(ip, text) = '\0';
    address->ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
    address->size = sizeof address->ipv6;
    char *zone = strchr(ip, '%');
    if (zone) {
        *zone++ = '\0';
        address->ipv6.sin6_scope_id = if_nametoindex(zone) ?: (uint32_t)strtoul(zone, NULL, 10);
        if (!address->ipv6.sin6_scope_id) return -GYRE_EADDRESS;
    }
    return inet_pton(AF_INET6, ip, &address->ipv6.sin6_addr) == 1 ? 0 : -GYRE_EADDRESS;
}

int gyre_address_from_ip(gyre_address *address, const char *ip, uint16_t port) {
    *address = (gyre_address){
        .size = sizeof address->ipv4,
        .ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)},
    };
    if (inet_pton(AF_INET, ip, &address->ipv4.sin_addr) == 1) return 0;
    gyre_slice text = slice_of(ip);
    if (ip[0] == '[' && slice_ends_with(text, SLICE("]")))
        text = (gyre_slice){ip + 1, text.size - 2};
    return from_ipv6(address, text, port);
}

static int from_path(gyre_address *address, gyre_slice path) {
    if (!path.size || path.size >= sizeof address->local.sun_path) return -GYRE_EADDRESS;
    bool abstract = path.data[0] == '@';
    *address = (gyre_address){
        .size = (socklen_t)(PATH_OFFSET + path.size + !abstract),
        .local.sun_family = AF_UNIX,
    };
    slice_copy(address->local.sun_path, path);
    if (abstract) address->local.sun_path[0] = '\0';
    return 0;
}

int gyre_address_parse(gyre_address *address, const char *text) {
    if (gyre__is_unix_endpoint(text)) return from_path(address, slice_of(strchr(text, ':') + 1));
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    int err = gyre__split_endpoint(text, host, &port);
    return err ? err : gyre_address_from_ip(address, host, port);
}

char *gyre_address_format(const gyre_address *address, char text[GYRE_ADDRESS_TEXT_SIZE]) {
    const size_t size = GYRE_ADDRESS_TEXT_SIZE;
    char ip[INET6_ADDRSTRLEN], zone[12] = "";
    unsigned port = gyre_address_port(address);
    if (address->any.sa_family == AF_INET) {
        snprintf(text, size, "%s:%u", inet_ntop(AF_INET, &address->ipv4.sin_addr, ip, sizeof ip),
                 port);
    } else if (address->any.sa_family == AF_INET6) {
        if (address->ipv6.sin6_scope_id)
            snprintf(zone, sizeof zone, "%%%u", address->ipv6.sin6_scope_id);
        inet_ntop(AF_INET6, &address->ipv6.sin6_addr, ip, sizeof ip);
        snprintf(text, size, "[%s%s]:%u", ip, zone, port);
    } else {
        const char *path = address->local.sun_path;
        int length = address->size > PATH_OFFSET ? (int)address->size - PATH_OFFSET : 0;
        bool abstract = length && !path[0];
        snprintf(text, size, "unix:%s%.*s", abstract ? "@" : "", length - abstract,
                 path + abstract);
    }
    return text;
}

uint16_t gyre_address_port(const gyre_address *address) {
    if (address->any.sa_family == AF_INET) return ntohs(address->ipv4.sin_port);
    return address->any.sa_family == AF_INET6 ? ntohs(address->ipv6.sin6_port) : 0;
}
