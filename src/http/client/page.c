/* A whole page in one call, or as a future. */
#include <errno.h>
#include <gyre/http_client.h>
#include <gyre/memory.h>

#include "base/slice.h"

static char *put(gyre_slice *kept, char *out, gyre_slice text) {
    *kept = (gyre_slice){out, text.size};
    *slice_copy(out, text) = '\0';
    return out + text.size + 1;
}

static int collect(gyre_http_response *response, size_t max, gyre_http_page **page) {
    gyre_slice body = {0};
    for (ssize_t count;
         (count = gyre_peek(response->body, body.size + 1, &body.data)) != (ssize_t)body.size;) {
        if (count < 0) return (int)count;
        if ((body.size = (size_t)count) > max) return -EMSGSIZE;
    }
    gyre_http_page *self =
        gyre_alloc(sizeof *self + response->url->href.size + response->fields.size + body.size + 3);
    if (!self) return -ENOMEM;
    self->status = response->status;
    put(&self->body,
        put(&self->fields, put(&self->url, (char *)(self + 1), response->url->href),
            response->fields),
        body);
    *page = self;
    return 0;
}

int gyre_http_get_page(gyre_http_client *client, const char *url, size_t max,
                       gyre_http_page **page) {
    gyre_http_client *own = NULL;
    gyre_http_response *response = NULL;
    int err = client ? 0 : gyre_http_client_new(&own, NULL);
    if (!err) err = gyre_http_get(client ?: own, url, &response);
    if (!err) err = collect(response, max, page);
    gyre_http_response_close(response);
    gyre_http_client_free(own);
    return err;
}

struct order {
    gyre_http_client *client;
    size_t max;
    char url[];
};

static int get_ordered_page(void *arg) {
    struct order *order = arg;
    gyre_http_page *page = NULL;
    int err = gyre_http_get_page(order->client, order->url, order->max, &page);
    gyre_free(order);
    return err ? err : gyre_result(page, gyre_free);
}

gyre_future *gyre_http_get_future(gyre_http_client *client, const char *url, size_t max) {
    size_t size = strlen(url) + 1;
    struct order *order = gyre_alloc(sizeof *order + size);
    if (!order) return NULL;
    order->client = client;
    order->max = max;
    memcpy(order->url, url, size);
    gyre_future *future = gyre_async(gyre_loop_scope(), get_ordered_page, order);
    if (gyre_future_done(future)) gyre_free(order); /* its task could not be spawned */
    return future;
}
