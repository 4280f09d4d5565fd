/* From options to an OpenSSL context. */
#include <dirent.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <openssl/err.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"
#include "tls/tls.h"

static int pack_protocols(gyre_tls *self, const char *const *protocols) {
    for (; protocols && *protocols; protocols++) {
        size_t size = strlen(*protocols);
        if (!size || self->protocols_size + 1 + size > sizeof self->protocols) return -EINVAL;
        self->protocols[self->protocols_size] = (unsigned char)size;
        memcpy(self->protocols + self->protocols_size + 1, *protocols, size);
        self->protocols_size += 1 + (unsigned)size;
    }
    return 0;
}

/* OpenSSL would ask for a key's password on the terminal. */
static int no_password(char *password, int size, int writing, void *unused) {
    return -1;
}

static int file_error(const char *path) {
    return access(path, R_OK) != 0 ? last_error() : -GYRE_ETLS_FILE;
}

static int load_identity(SSL_CTX *context, const gyre_tls_options *options) {
    const char *certificate = options->certificate_file, *key = options->key_file ?: certificate;
    if (!certificate) return key ? -EINVAL : 0;
    SSL_CTX_set_default_passwd_cb(context, no_password);
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return file_error(certificate);
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1) return file_error(key);
    return SSL_CTX_check_private_key(context) == 1 ? 0 : -GYRE_ETLS_FILE;
}

static bool has_hashed_certificates(const char *path) {
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = slice_ends_with(slice_of(entry->d_name), SLICE(".0"));
    if (folder) closedir(folder);
    return found;
}

/* Loading the bundle takes 16 ms or more. A hashed folder is read a certificate at a time. */
static int trust_the_system(SSL_CTX *context) {
    const char *file = secure_getenv(X509_get_default_cert_file_env());
    const char *folder = secure_getenv(X509_get_default_cert_dir_env());
    if (file && *file && SSL_CTX_load_verify_file(context, file) != 1) return -GYRE_ETLS_FILE;
    if (file && *file && !folder) return 0;
    bool folder_will_do = folder || has_hashed_certificates(X509_get_default_cert_dir());
    return (folder_will_do ? SSL_CTX_set_default_verify_dir
                           : SSL_CTX_set_default_verify_paths)(context) == 1
               ? 0
               : -ENOMEM;
}

static int trust(SSL_CTX *context, const char *ca_file, int mode) {
    SSL_CTX_set_verify(context, mode, NULL);
    if (!ca_file) return trust_the_system(context);
    /* Naming an intermediate or a server's own certificate pins it, as it does for curl. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return SSL_CTX_load_verify_file(context, ca_file) == 1 ? 0 : file_error(ca_file);
}

static int set_up_client(gyre_tls *self, const gyre_tls_options *options) {
    SSL_CTX_set_session_cache_mode(self->context,
                                   SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(self->context, gyre__tls_remember);
    if (SSL_CTX_set_alpn_protos(self->context, self->protocols, self->protocols_size) != 0)
        return -ENOMEM;
    return options->insecure ? 0 : trust(self->context, options->ca_file, SSL_VERIFY_PEER);
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *arg) {
    const gyre_tls *self = arg;
    int found = SSL_select_next_proto((unsigned char **)chosen, chosen_size, self->protocols,
                                      self->protocols_size, offered, offered_size);
    return found == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static int set_up_server(gyre_tls *self, const gyre_tls_options *options) {
    if (!options->certificate_file) return -EINVAL;
    SSL_CTX_set_session_id_context(self->context, (const unsigned char *)"gyre", 4);
    if (self->protocols_size) SSL_CTX_set_alpn_select_cb(self->context, choose_protocol, self);
    if (!options->ca_file) return 0;
    return trust(self->context, options->ca_file,
                 SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT);
}

static int set_up(gyre_tls *self, const gyre_tls_options *options) {
    self->context = SSL_CTX_new(self->is_server ? TLS_server_method() : TLS_client_method());
    if (!self->context || !(self->wire_method = gyre__tls_wire_method())) return -ENOMEM;
    if (SSL_CTX_get_min_proto_version(self->context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(self->context, TLS1_2_VERSION);
    /* With no renegotiation, a write never needs to read. */
    SSL_CTX_set_options(self->context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(self->context, SSL_MODE_RELEASE_BUFFERS);
    return pack_protocols(self, options->protocols) ?: load_identity(self->context, options)
           ?: (self->is_server ? set_up_server : set_up_client)(self, options);
}

static int create(gyre_tls **tls, const gyre_tls_options *options, bool is_server) {
    gyre_tls *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->users = 1;
    self->is_server = is_server;
    int err = set_up(self, options ?: &(gyre_tls_options){0});
    ERR_clear_error();
    if (err)
        gyre_tls_free(self);
    else
        *tls = self;
    return err;
}

int gyre_tls_client_new(gyre_tls **tls, const gyre_tls_options *options) {
    return create(tls, options, false);
}

int gyre_tls_server_new(gyre_tls **tls, const gyre_tls_options *options) {
    return create(tls, options, true);
}

void gyre_tls_free(gyre_tls *tls) {
    if (!tls || --tls->users) return;
    gyre__tls_forget_all(tls);
    SSL_CTX_free(tls->context);
    BIO_meth_free(tls->wire_method);
    gyre_free(tls);
}
