/* An HTTP/1.1 and HTTP/2 client, with a pool of connections.
 *
 *     gyre_http_response *response;
 *     int err = gyre_http_get(client, url, &response);
 *     if (err) return err;
 *
 *     char *page;
 *     ssize_t size = gyre_read_all(response->body, &page, 10 << 20);
 *
 *     gyre_http_response_close(response);
 */
#ifndef GYRE_HTTP_CLIENT_H
#define GYRE_HTTP_CLIENT_H

#include <gyre/cookies.h>
#include <gyre/decode.h>
#include <gyre/future.h>
#include <gyre/http1.h>
#include <gyre/net.h>
#include <gyre/tls.h>
#include <gyre/url.h>

GYRE_BEGIN_DECLS

typedef struct gyre_http_client gyre_http_client;

/* Zero means the default. */
typedef struct gyre_http_client_options {
    size_t per_host;          /* connections to one origin, beyond which requests wait: 64 */
    size_t max_idle;          /* connections kept for reuse, in all: 256 */
    int64_t idle_limit;       /* how long one is kept: 60 s */
    int64_t inactivity_limit; /* the longest wait for a server: 30 s; GYRE_NEVER for no limit */
    const char *user_agent;   /* "gyre/VERSION" */
    gyre_tls_options tls;     /* its `protocols` are the client's to choose */
    bool http1_only;
    /* "[http://][user:password@]host[:port]", or "" for none: what http_proxy, https_proxy and
     * all_proxy say. no_proxy applies either way. */
    const char *proxy;
    gyre_cookies *cookies; /* must outlive the client: none are kept */
    gyre_decode_limits decode_limits;
    /* Asked before each connect to a server. A proxy resolves names itself, so then it is asked
     * only about IP addresses and localhost. */
    gyre_address_policy address_policy;
    void *address_policy_arg;
} gyre_http_client_options;

typedef struct gyre_http_request {
    const char *method; /* NULL means GET */
    const gyre_url *url;
    /* "Name: value" lines, then NULL; or NULL. They replace the client's own of the same name;
     * "Name:" only removes one, and "Name;" sends it empty. With an Accept-Encoding of yours, the
     * body is not decoded. */
    const char *const *headers;          /* go only to the origin of `url` */
    const char *const *portable_headers; /* go wherever redirects lead */
    const char *credentials; /* "user:password" for that origin; a URL's own come first */
    gyre_slice body;
    /* Instead of `body`: read to its end, and not closed. Such a request is never sent twice. */
    gyre_stream *body_stream;
    uint64_t body_stream_size; /* if it is known and not 0 */
    bool no_redirects;         /* a redirect is the response, even one to another scheme */
    /* Decides on each redirect that could be followed: 1 follows it, 0 makes it the response, and
     * an error fails. */
    int (*on_redirect)(void *arg, const gyre_url *next);
    void *on_redirect_arg;
} gyre_http_request;

/* Valid until closed. */
typedef struct gyre_http_response {
    int status;
    int version; /* 10, 11 or 20 */
    gyre_slice reason;
    gyre_slice fields;   /* every header as it was sent, for gyre_http1_next_header */
    const gyre_url *url; /* that answered; without a redirect, the request's own */
    bool decoded;        /* `body` has had its Content-Encoding undone */
    int64_t length;      /* of `body`, or -1 if only its end will tell */
    gyre_stream *body;   /* a body cut short ends in -GYRE_EHTTP_TRUNCATED, never in 0 */
} gyre_http_response;

/* `options` may be NULL. Certificates are loaded for the first https request, unless files are
 * named. Returns 0, -EINVAL for a user agent that cannot be sent, -GYRE_EPROXY_URL, an error of
 * gyre_tls_client_new, or -ENOMEM. */
int gyre_http_client_new(gyre_http_client **client, const gyre_http_client_options *options);

/* Closes the pool; requests that wait for a connection get -EBADF. Responses that are open stay
 * usable. Call it before the loop is freed. Takes NULL. */
void gyre_http_client_free(gyre_http_client *client);

/* Sends a request, follows up to 20 redirects, and parks until the head of the final response,
 * whatever its status. A request is sent again if the server refused it unread, or if it is
 * idempotent and a reused connection turns out closed. Cancel point.
 * Returns 0, -EINVAL for a method or header that cannot be sent (the client frames the body
 * itself), or a URL, DNS, socket, proxy, TLS or HTTP error. */
int gyre_http_send(gyre_http_client *client, const gyre_http_request *request,
                   gyre_http_response **response);
int gyre_http_get(gyre_http_client *client, const char *url, gyre_http_response **response);

/* Whether gyre_http_send would take this "Name: value" line. */
bool gyre_http_is_sendable_header(const char *line);

/* The first header of that name, in any case. Its `data` is NULL if there is none. */
gyre_slice gyre_http_response_header(const gyre_http_response *response, const char *name);

/* Frees the response, as closing its body would. An HTTP/1 connection is kept if the rest of the
 * body has arrived. It waits for nothing. Takes NULL. */
void gyre_http_response_close(gyre_http_response *response);

/* A whole response, in one block to be freed with gyre_free. */
typedef struct gyre_http_page {
    int status;
    gyre_slice url, fields, body; /* each is NUL-terminated too */
} gyre_http_page;

/* GETs a page of at most `max` bytes in one call, whatever its status. With a NULL client it makes
 * one for the purpose. Cancel point. Returns as gyre_http_send does, or -EMSGSIZE. */
int gyre_http_get_page(gyre_http_client *client, const char *url, size_t max,
                       gyre_http_page **page);

/* The same for callbacks: resolves with the page. `url` is copied; `client` must outlast it. */
gyre_future *gyre_http_get_future(gyre_http_client *client, const char *url, size_t max);

GYRE_END_DECLS

#endif
