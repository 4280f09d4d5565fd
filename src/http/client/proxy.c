/* HTTP proxies, and the variables that name them. */
#include <gyre/error.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/client/client.h"

static int parse_proxy(struct proxy *self, const char *text) {
    if (!text || !*text) return 0;
    gyre_buffer *whole = NULL;
    int err = strstr(text, "://") ? 0 : gyre_buffer_append(&whole, "http://", strlen("http://"));
    if (!err) err = gyre_buffer_append(&whole, text, strlen(text));
    if (!err) err = gyre_url_parse(&self->url, whole->data, whole->end, NULL);
    gyre_buffer_free(whole);
    if (err == -ENOMEM) return err;
    if (!err && !self->url->secure)
        return gyre__basic_authorization(&self->authorization, self->url, NULL);
    self->error = -GYRE_EPROXY_URL;
    return 0;
}

static const char *variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

/* HTTP_PROXY is not read: under CGI a client's "Proxy" header sets it. */
int gyre__proxies_init(gyre_http_client *client, const char *given) {
    const char *for_all = variable("all_proxy") ?: variable("ALL_PROXY");
    int err = parse_proxy(&client->proxies[false], given ?: variable("http_proxy") ?: for_all)
                  ?: parse_proxy(&client->proxies[true], given ?: variable("https_proxy") ?: variable("HTTPS_PROXY") ?: for_all);
    return err || !given ? err : client->proxies[false].error;
}

void gyre__proxies_free(gyre_http_client *client) {
    for (size_t i = 0; i < COUNT_OF(client->proxies); i++) {
        gyre_url_free(client->proxies[i].url);
        gyre_buffer_free(client->proxies[i].authorization);
    }
}

static bool parse_ip(gyre_address *address, gyre_slice text) {
    char ip[GYRE_ADDRESS_TEXT_SIZE];
    if (text.size >= sizeof ip) return false;
    *slice_copy(ip, text) = '\0';
    return gyre_address_from_ip(address, ip, 0) == 0;
}

/* `rule` is an address, with or without "/bits". */
static bool network_holds(gyre_slice rule, const gyre_address *address) {
    const char *slash = memchr(rule.data, '/', rule.size);
    const char *digits = slash ? slash + 1 : NULL;
    if (slash &&
        (digits == slice_end(rule) || digits + strspn(digits, "0123456789") != slice_end(rule)))
        return false;
    gyre_address network;
    if (!parse_ip(&network, slice_between(rule.data, slash ?: slice_end(rule))) ||
        network.size != address->size)
        return false;
    bool is_ipv4 = address->any.sa_family == AF_INET;
    const uint8_t *a =
        is_ipv4 ? (const uint8_t *)&network.ipv4.sin_addr : network.ipv6.sin6_addr.s6_addr;
    const uint8_t *b =
        is_ipv4 ? (const uint8_t *)&address->ipv4.sin_addr : address->ipv6.sin6_addr.s6_addr;
    size_t bits = min_size(slash ? strtoul(digits, NULL, 10) : SIZE_MAX, is_ipv4 ? 32 : 128);
    return memcmp(a, b, bits / 8) == 0 &&
           (bits % 8 == 0 || (a[bits / 8] ^ b[bits / 8]) >> (8 - bits % 8) == 0);
}

static bool domain_holds(gyre_slice rule, gyre_slice host) {
    while (rule.size && (rule.data[0] == '.' || rule.data[0] == '*'))
        rule = slice_skip(rule, 1);
    rule.size -= slice_ends_with(rule, SLICE("."));
    host.size -= slice_ends_with(host, SLICE("."));
    if (host.size < rule.size ||
        (host.size > rule.size && host.data[host.size - rule.size - 1] != '.'))
        return false;
    return slice_equal_any_case(slice_skip(host, host.size - rule.size), rule);
}

static bool is_exempt(const char *rules, const gyre_url *url) {
    gyre_address address;
    bool is_ip = *rules && parse_ip(&address, url->host);
    while (*(rules += strspn(rules, ", "))) {
        gyre_slice rule = {rules, strcspn(rules, ", ")};
        if (slice_equal(rule, SLICE("*")) || slice_equal_any_case(rule, url->authority) ||
            (is_ip ? network_holds(rule, &address) : domain_holds(rule, url->host)))
            return true;
        rules += rule.size;
    }
    return false;
}

const struct proxy *gyre__proxy_for(const gyre_http_client *client, const gyre_url *url) {
    const struct proxy *proxy = &client->proxies[url->secure];
    return (proxy->url || proxy->error) && !is_exempt(client->no_proxy, url) ? proxy : NULL;
}

int gyre__proxy_tunnel(gyre_http_client *client, const struct proxy *proxy, gyre_stream *stream,
                       const gyre_url *url) {
    gyre_slice secret = gyre_buffer_bytes(proxy->authorization), agent = client->user_agent;
    int host_size = (int)url->host.size;
    int err = gyre_printf(
        stream, "CONNECT %.*s:%u HTTP/1.1\r\nHost: %.*s:%u\r\nUser-Agent: %.*s\r\n%s%.*s%s\r\n",
        host_size, url->host.data, url->port, host_size, url->host.data, url->port, (int)agent.size,
        agent.data, secret.size ? "Proxy-Authorization: " : "", (int)secret.size, secret.data,
        secret.size ? "\r\n" : "");
    gyre_http1_head head;
    gyre_slice bytes;
    if (err || (err = gyre__http1_read_head(stream, true, &head, &bytes))) return err;
    gyre_consume(stream, bytes.size);
    return head.status / 100 == 2                     ? 0
           : head.status == 407 || head.status == 401 ? -GYRE_EPROXY_AUTH
                                                      : -GYRE_EPROXY_REFUSED;
}
