/* TLS 1.2 and 1.3 on OpenSSL, as a stream that wraps a stream.
 *
 * An end without close_notify reads as -GYRE_ETLS_TRUNCATED, after every byte that did arrive.
 * A write that fails in any way breaks the stream. Only a task that is not cancelled sends
 * close_notify, when it shuts down or closes. */
#ifndef GYRE_TLS_H
#define GYRE_TLS_H

#include <gyre/stream.h>

GYRE_BEGIN_DECLS

/* Settings and remembered sessions, for the connections of one loop. */
typedef struct gyre_tls gyre_tls;

/* Files are PEM. Zero means the default. */
typedef struct gyre_tls_options {
    /* A client trusts these and not the system's. A server demands a client certificate from them.
     */
    const char *ca_file;
    const char *certificate_file; /* our own, with its chain; a server needs one */
    const char *key_file;         /* if it is not in certificate_file */
    const char *const *protocols; /* for ALPN, best first, then NULL */
    bool insecure;                /* a client verifies nothing */
} gyre_tls_options;

/* These read their files at once. `options` may be NULL for a client.
 * They return 0, a file error, -GYRE_ETLS_FILE, -EINVAL or -ENOMEM. */
int gyre_tls_client_new(gyre_tls **tls, const gyre_tls_options *options);
int gyre_tls_server_new(gyre_tls **tls, const gyre_tls_options *options);

/* Streams that are open keep it alive. Takes NULL. */
void gyre_tls_free(gyre_tls *tls);

/* Shake hands over `wire`, which they own, on failure too, and whose inactivity limit they keep.
 * A client verifies the chain, and `host`, which is a name or an IP address; it resumes an earlier
 * session with that host and port if it can. Cancel points. Return 0, a -GYRE_ETLS_* that names the
 * cause, or the wire's error. */
int gyre_tls_connect(gyre_stream **stream, gyre_tls *tls, gyre_stream *wire, const char *host,
                     uint16_t port);
int gyre_tls_accept(gyre_stream **stream, gyre_tls *tls, gyre_stream *wire);

/* gyre_tls_accept as the `wrap` of <gyre/serve.h>, whose `wrap_arg` is a server's gyre_tls. */
int gyre_tls_wrap(gyre_stream **stream, gyre_stream *wire, void *tls);

/* Of a TLS stream: the protocol that ALPN chose, or empty; whether a session was resumed. */
gyre_slice gyre_tls_protocol(gyre_stream *stream);
bool gyre_tls_resumed(gyre_stream *stream);

/* The failure of TLS itself that reading has met, or 0. */
int gyre_tls_error(gyre_stream *stream);

GYRE_END_DECLS

#endif
