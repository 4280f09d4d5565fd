/* From a URL to a connection: TCP, perhaps a proxy's tunnel, perhaps TLS, and a version of HTTP. */
#include <gyre/error.h>
#include <gyre/task.h>

#include "base/slice.h"
#include "http/client/client.h"

enum {
    HOST_SIZE = 256
};

static int copy_host(char host[HOST_SIZE], const gyre_url *url) {
    if (url->host.size >= HOST_SIZE) return -GYRE_EDNS_NOT_FOUND;
    *slice_copy(host, url->host) = '\0';
    return 0;
}

/* A proxy would take these for itself or its neighbours, and no lookup is needed to tell. */
static int ask_policy_for_proxy(gyre_http_client *client, const gyre_url *url) {
    char host[HOST_SIZE];
    if (!client->options.address_policy || copy_host(host, url)) return 0;
    gyre_slice name = {url->host.data, url->host.size - slice_ends_with(url->host, SLICE("."))};
    bool is_local =
        slice_equal(name, SLICE("localhost")) || slice_ends_with(name, SLICE(".localhost"));
    gyre_address address;
    if (gyre_address_from_ip(&address, is_local ? "127.0.0.1" : host, url->port) != 0) return 0;
    return client->options.address_policy(client->options.address_policy_arg, host, &address);
}

static int dial(gyre_http_client *client, const gyre_url *url, bool is_proxy,
                gyre_stream **stream) {
    char host[HOST_SIZE];
    const gyre_dial_options options = {
        .attempt_limit = client->options.inactivity_limit,
        .policy = is_proxy ? NULL : client->options.address_policy,
        .policy_arg = client->options.address_policy_arg,
    };
    int err = copy_host(host, url);
    while (!err) {
        err = gyre_dial(stream, host, url->port, &options);
        if ((err != -EMFILE && err != -ENFILE) || !gyre__pool_close_one_idle(client)) break;
        err = gyre_sleep(0); /* the descriptor is free after the next poll */
    }
    return err;
}

/* Owns `wire`, on failure too. */
static int secure(struct connection *self, gyre_stream *wire, const struct proxy *proxy,
                  const gyre_url *url) {
    char host[HOST_SIZE];
    gyre_tls *tls = NULL;
    int err = copy_host(host, url) ?: gyre__client_tls(self->client, &tls);
    if (!err && proxy) err = gyre__proxy_tunnel(self->client, proxy, wire, url);
    if (err) {
        gyre_close_now(wire);
        return err;
    }
    if ((err = gyre_tls_connect(&self->stream, tls, wire, host, url->port))) return err;
    if (slice_equal(gyre_tls_protocol(self->stream), SLICE("h2")) &&
        (err = gyre__http2_start(self)))
        gyre_close_now(self->stream);
    return err;
}

int gyre__connection_open(struct connection *self, const gyre_url *url) {
    const struct proxy *proxy = gyre__proxy_for(self->client, url);
    if (proxy && proxy->error) return proxy->error;
    gyre_stream *wire = NULL;
    int err = proxy ? ask_policy_for_proxy(self->client, url) : 0;
    if (!err) err = dial(self->client, proxy ? proxy->url : url, proxy, &wire);
    if (err) return err;
    gyre_stream_set_inactivity_limit(wire, self->client->options.inactivity_limit);
    self->socket = gyre_stream_socket(wire);
    self->stream = wire;
    self->protocol = &gyre__http1;
    self->capacity = 1;
    self->to_proxy = proxy && !url->secure;
    return url->secure ? secure(self, wire, proxy, url) : 0;
}
