/* Where a load goes, and the bytes that it sends again and again. */
#ifndef GYRE_HTTP_LOAD_REQUEST_H
#define GYRE_HTTP_LOAD_REQUEST_H

#include <gyre/http_client.h>
#include <gyre/load.h>

struct load_request {
    gyre_url *url;
    gyre_buffer *host;        /* NUL-terminated */
    gyre_http_client *client; /* sends nothing: it knows the headers, and owns `tls` */
    gyre_tls *tls;            /* or NULL */
    gyre_buffer *batch;       /* the request, `copies` times over, for one write */
    size_t size, copies;
    bool echo, is_head, asks_to_close;
};

/* Takes it zeroed. Returns as gyre_load_new does; free it after a failure too. */
int gyre__load_request_init(struct load_request *request, const gyre_load_options *options);
void gyre__load_request_free(struct load_request *request);

#endif
