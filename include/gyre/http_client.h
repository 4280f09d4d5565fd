/* An HTTP/1.1 client for tasks, with a pool of keep-alive connections.
 *
 *     gyre_http_response *response;
 *     int err = gyre_http_get(client, "http://localhost/", &response);
 *     if (err) return err;
 *     ssize_t size = gyre_read_all(response->body, &text, 1 << 20);
 *     gyre_http_response_close(response);
 */
#ifndef GYRE_HTTP_CLIENT_H
#define GYRE_HTTP_CLIENT_H

#include <gyre/http1.h>
#include <gyre/net.h>
#include <gyre/url.h>

GYRE_BEGIN_DECLS

typedef struct gyre_http_client gyre_http_client;

/* Zero means the default. */
typedef struct gyre_http_client_options {
    size_t per_host;        /* connections to one origin, beyond which requests wait: 64 */
    size_t max_idle;        /* connections kept for reuse, in all: 256 */
    int64_t idle_limit;     /* how long one is kept: 60 s */
    int64_t silence_limit;  /* the longest wait for a server: 30 s; GYRE_NEVER for no limit */
    const char *user_agent; /* "gyre/VERSION" */
    gyre_address_policy address_policy; /* asked before each connect */
    void *address_policy_arg;
} gyre_http_client_options;

typedef struct gyre_http_request {
    const char *method; /* NULL means GET */
    const gyre_url *url;
    const char *const *headers; /* "Name: value" lines, then NULL; or NULL */
    gyre_slice body;
} gyre_http_request;

/* Valid until closed. */
typedef struct gyre_http_response {
    int status;
    gyre_slice reason;
    gyre_slice fields; /* every header, for gyre_http1_next_header */
    int64_t length;    /* of the body, or -1 if only its end will tell */
    gyre_stream *body; /* a body cut short ends in -GYRE_EHTTP_TRUNCATED, never in 0 */
} gyre_http_response;

/* `options` may be NULL. Returns 0, -EINVAL for a user agent that cannot be sent, or -ENOMEM. */
int gyre_http_client_new(gyre_http_client **client, const gyre_http_client_options *options);

/* Closes the pool; requests that wait for a connection get -EBADF. Responses that are open stay
 * usable. Call it before the loop is freed. Takes NULL. */
void gyre_http_client_free(gyre_http_client *client);

/* Sends a request and parks until the head of the final response, whatever its status. If a reused
 * connection turns out closed, an idempotent request is sent again on a new one. Cancel point.
 * Returns 0, -EINVAL for a method or header that cannot be sent (the client frames the body
 * itself), or a URL, DNS, socket or HTTP error. */
int gyre_http_send(gyre_http_client *client, const gyre_http_request *request,
                   gyre_http_response **response);
int gyre_http_get(gyre_http_client *client, const char *url, gyre_http_response **response);

/* The first header of that name, in any case. Its `data` is NULL if there is none. */
gyre_slice gyre_http_response_header(const gyre_http_response *response, const char *name);

/* Frees the response, as closing its body would. The connection is kept if the rest of the body
 * has arrived. It waits for nothing. Takes NULL. */
void gyre_http_response_close(gyre_http_response *response);

GYRE_END_DECLS

#endif
