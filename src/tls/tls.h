#ifndef GYRE_TLS_TLS_H
#define GYRE_TLS_TLS_H

#include <gyre/buffer.h>
#include <gyre/tls.h>
#include <openssl/ssl.h>

struct gyre_tls {
    SSL_CTX *context;
    BIO_METHOD *wire_method;
    size_t users;
    bool is_server;
    struct remembered_session *sessions; /* the oldest first */
    unsigned protocols_size;
    unsigned char protocols[256]; /* as ALPN has them: each behind its length */
};

/* OpenSSL never parks: it reads what the wire holds already, and writes to `outgoing`. */
struct tls_stream {
    gyre_stream base;
    gyre_tls *tls;
    SSL *ssl;
    gyre_stream *wire; /* NULL once closed */
    gyre_buffer *input, *outgoing;
    int read_error, write_error; /* both final */
    bool at_end, shut_down;
    bool writing;         /* a task is parked with records on their way to the wire */
    gyre_callback reader; /* of when_readable */
    void *reader_arg;
    size_t reader_has; /* so much input is no news to it */
    unsigned reader_flags;
    bool watching_wire, announcing, destroyed;
    char session_key[]; /* a client's */
};

/* bio.c: the BIO's data is its tls_stream. */
BIO_METHOD *gyre__tls_wire_method(void);

/* sessions.c */
int gyre__tls_remember(SSL *ssl, SSL_SESSION *session);
SSL_SESSION *gyre__tls_recall(gyre_tls *tls, const char *key);
void gyre__tls_forget_all(gyre_tls *tls);

/* stream.c */

/* Owns `wire`, on failure too. */
int gyre__tls_stream_new(struct tls_stream **stream, gyre_tls *tls, gyre_stream *wire,
                         const char *session_key);

/* Cancel points. Waiting gives -GYRE_ETLS_TRUNCATED at the wire's end. */
int gyre__tls_send_outgoing(struct tls_stream *self);
int gyre__tls_await_wire(struct tls_stream *self);

/* handshake.c: the error behind an SSL_ERROR_SSL. It empties OpenSSL's error queue. */
int gyre__tls_failure(const struct tls_stream *self);

#endif
