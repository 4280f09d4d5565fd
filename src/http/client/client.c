/* A client's life. */
#include "http/client/client.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <stdlib.h>

#include "base/slice.h"

int gyre__client_tls(gyre_http_client *client, gyre_tls **tls) {
    static const char *const protocols[] = {"h2", "http/1.1", NULL};
    client->options.tls.protocols = protocols + client->options.http1_only;
    int err = client->tls ? 0 : gyre_tls_client_new(&client->tls, &client->options.tls);
    *tls = client->tls;
    return err;
}

int gyre_http_client_new(gyre_http_client **client, const gyre_http_client_options *options) {
    gyre_http_client_options settled = options ? *options : (gyre_http_client_options){0};
    settled.per_host = settled.per_host ?: 64;
    settled.max_idle = settled.max_idle ?: 256;
    settled.idle_limit = settled.idle_limit ?: GYRE_SEC(60);
    settled.inactivity_limit = settled.inactivity_limit ?: GYRE_SEC(30);
    gyre_slice user_agent = slice_of(settled.user_agent ?: "gyre/" GYRE_VERSION);
    gyre_slice no_proxy = slice_of(secure_getenv("no_proxy") ?: secure_getenv("NO_PROXY") ?: "");
    if (!gyre_http_is_value(user_agent) || settled.idle_limit < 0 || settled.inactivity_limit < 0)
        return -EINVAL;

    gyre_http_client *self = gyre_alloc_zeroed(sizeof *self + user_agent.size + no_proxy.size + 1);
    if (!self) return -ENOMEM;
    self->options = settled;
    self->holders = 1;
    self->user_agent = slice_between(self->text, slice_copy(self->text, user_agent));
    self->no_proxy = memcpy(self->text + user_agent.size, no_proxy.data, no_proxy.size);
    gyre_timer_unref(&self->idle_timer);
    int err = gyre__proxies_init(self, settled.proxy);
    if (!err && (settled.tls.ca_file || settled.tls.certificate_file || settled.tls.key_file))
        err = gyre__client_tls(self, &(gyre_tls *){NULL});
    if (err)
        gyre__client_release(self);
    else
        *client = self;
    return err;
}

void gyre__client_release(gyre_http_client *client) {
    if (--client->holders) return;
    gyre__proxies_free(client);
    gyre_tls_free(client->tls);
    gyre_free(client);
}

void gyre_http_client_free(gyre_http_client *client) {
    if (!client) return;
    client->closed = true;
    client->options.cookies = NULL;
    gyre__pool_close(client);
    gyre__client_release(client);
}
