/* An HTTP/2 server over TLS on the test's own loop.
 *
 *   /N         N bytes of the pattern     /upload   the size of the request's body, as text
 *   /refuse    refused every other time   /cut      a part, then a reset with NO_ERROR
 *   /drop      a part, then a hang-up     /silent   nothing
 *   /hints     103, then ten bytes        /early    413 before the body has been read
 */
#ifndef GYRE_TESTS_SUPPORT_HTTP2_SERVER_H
#define GYRE_TESTS_SUPPORT_HTTP2_SERVER_H

#include <gyre/tls.h>

#include "support/test.h"

struct http2_server {
    uint32_t max_streams; /* these two are set before the start; 0 is no limit */
    int requests_per_connection;
    bool draining; /* it sends GOAWAY at once */
    int connections, open_connections, requests, refusals, resets;
    size_t bytes_sent;
    char url[64];
    gyre_tls *tls;
    gyre_listener *listener;
    gyre_future *running;
};

void start_http2_server(struct http2_server *server);
void stop_http2_server(struct http2_server *server);

#endif
