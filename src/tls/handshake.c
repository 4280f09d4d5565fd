#include <gyre/address.h>
#include <gyre/error.h>
#include <gyre/task.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdio.h>

#include "base/slice.h"
#include "tls/tls.h"

enum {
    HOST_SIZE = 256
};

static int verification_error(long result) {
    switch (result) {
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
        return -GYRE_ETLS_EXPIRED;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
        return -GYRE_ETLS_SELF_SIGNED;
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
        return -GYRE_ETLS_UNTRUSTED;
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
        return -GYRE_ETLS_WRONG_NAME;
    default:
        return -GYRE_ETLS_CERTIFICATE;
    }
}

int gyre__tls_failure(const struct tls_stream *self) {
    int error = -GYRE_ETLS_PROTOCOL;
    for (unsigned long entry; (entry = ERR_get_error());) {
        int reason = ERR_GET_LIB(entry) == ERR_LIB_SSL ? ERR_GET_REASON(entry) : 0;
        if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED)
            error = verification_error(SSL_get_verify_result(self->ssl));
        else if (reason == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE)
            error = -GYRE_ETLS_CERTIFICATE;
        else if (reason > SSL_AD_REASON_OFFSET && reason < SSL_AD_REASON_OFFSET + 256)
            error = -GYRE_ETLS_REFUSED;
    }
    return error;
}

static int shake_hands(struct tls_stream *self) {
    for (;;) {
        ERR_clear_error();
        int status = SSL_get_error(self->ssl, SSL_do_handshake(self->ssl));
        int failure =
            status == SSL_ERROR_NONE || status == SSL_ERROR_WANT_READ ? 0 : gyre__tls_failure(self);
        int err = gyre__tls_send_outgoing(self); /* after a failure, the alert that says why */
        if (failure || err || status == SSL_ERROR_NONE) return failure ?: err;
        if ((err = gyre__tls_await_wire(self))) return err;
    }
}

static int finish(gyre_stream **stream, struct tls_stream *self, int err) {
    if (!err) err = gyre_checkpoint() ?: shake_hands(self);
    if (!err) {
        *stream = &self->base;
        return 0;
    }
    ERR_clear_error();
    self->write_error = err;
    gyre_close(&self->base);
    return err;
}

/* To OpenSSL an empty name turns the check off, a leading dot is a wildcard, and a trailing dot is
 * a mismatch. */
static int normalise(char name[HOST_SIZE], gyre_slice host) {
    if (slice_starts_with(host, SLICE("[")) && slice_ends_with(host, SLICE("]")))
        host = (gyre_slice){host.data + 1, host.size - 2};
    if (slice_ends_with(host, SLICE("."))) host.size--;
    if (!host.size || host.size >= HOST_SIZE || host.data[0] == '.') return -GYRE_ETLS_WRONG_NAME;
    for (size_t i = 0; i < host.size; i++)
        name[i] = ascii_lower(host.data[i]);
    name[host.size] = '\0';
    return 0;
}

static int expect_host(SSL *ssl, const char *name) {
    X509_VERIFY_PARAM *check = SSL_get0_param(ssl);
    if (gyre_address_from_ip(&(gyre_address){0}, name, 0) == 0)
        return X509_VERIFY_PARAM_set1_ip_asc(check, name) ? 0 : -GYRE_ETLS_WRONG_NAME;
    X509_VERIFY_PARAM_set_hostflags(check, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_host(check, name, 0) && SSL_set_tlsext_host_name(ssl, name)
               ? 0
               : -ENOMEM;
}

int gyre_tls_connect(gyre_stream **stream, gyre_tls *tls, gyre_stream *wire, const char *host,
                     uint16_t port) {
    char name[HOST_SIZE] = "", key[HOST_SIZE + 8];
    int refusal = tls->is_server ? -EINVAL : normalise(name, slice_of(host));
    snprintf(key, sizeof key, "%s %u", name, port);
    struct tls_stream *self;
    int err = gyre__tls_stream_new(&self, tls, wire, key);
    if (err) return err;
    SSL_set_connect_state(self->ssl);
    SSL_SESSION *earlier = gyre__tls_recall(tls, key);
    if (earlier) SSL_set_session(self->ssl, earlier);
    return finish(stream, self, refusal ?: expect_host(self->ssl, name));
}

int gyre_tls_accept(gyre_stream **stream, gyre_tls *tls, gyre_stream *wire) {
    struct tls_stream *self;
    int err = gyre__tls_stream_new(&self, tls, wire, "");
    if (err) return err;
    SSL_set_accept_state(self->ssl);
    return finish(stream, self, tls->is_server ? 0 : -EINVAL);
}

int gyre_tls_wrap(gyre_stream **stream, gyre_stream *wire, void *tls) {
    return gyre_tls_accept(stream, tls, wire);
}

gyre_slice gyre_tls_protocol(gyre_stream *stream) {
    const unsigned char *name;
    unsigned size;
    SSL_get0_alpn_selected(((struct tls_stream *)stream)->ssl, &name, &size);
    return (gyre_slice){size ? (const char *)name : "", size};
}

bool gyre_tls_resumed(gyre_stream *stream) {
    return SSL_session_reused(((struct tls_stream *)stream)->ssl);
}

int gyre_tls_error(gyre_stream *stream) {
    return ((struct tls_stream *)stream)->read_error;
}
