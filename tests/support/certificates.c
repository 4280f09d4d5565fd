#include "support/certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "support/test.h"

#define LOCAL_NAMES "DNS:localhost,IP:127.0.0.1"

struct identity {
    X509 *certificate;
    EVP_PKEY *key;
};

static char paths[CERTIFICATES][64];

static void extend(X509 *certificate, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, NULL, kind, value);
    require(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

/* With no `names` it is an authority; with no `issuer` it signs itself. */
static struct identity issue(const char *subject, const char *names, long seconds_left,
                             const struct identity *issuer) {
    bool steady = strcmp(subject, "steady") == 0;
    struct identity self = {X509_new(), steady ? EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")
                                               : EVP_EC_gen("P-256")};
    X509_set_version(self.certificate, X509_VERSION_3);
    X509_gmtime_adj(X509_getm_notBefore(self.certificate), -86400);
    X509_gmtime_adj(X509_getm_notAfter(self.certificate), seconds_left);
    X509_NAME_add_entry_by_txt(X509_get_subject_name(self.certificate), "O", MBSTRING_ASC,
                               (const unsigned char *)subject, -1, -1, 0);
    X509_set_issuer_name(self.certificate, X509_get_subject_name((issuer ?: &self)->certificate));
    X509_set_pubkey(self.certificate, self.key);
    extend(self.certificate, names ? NID_subject_alt_name : NID_basic_constraints,
           names ?: "critical,CA:TRUE");
    require(X509_sign(self.certificate, (issuer ?: &self)->key, steady ? NULL : EVP_sha256()));
    return self;
}

static void discard(struct identity identity) {
    X509_free(identity.certificate);
    EVP_PKEY_free(identity.key);
}

static void save(enum certificate which, struct identity identity) {
    snprintf(paths[which], sizeof paths[which], "/tmp/gyre-test-XXXXXX");
    FILE *file = fdopen(mkstemp(paths[which]), "w");
    require(file && PEM_write_X509(file, identity.certificate));
    require(PEM_write_PrivateKey(file, identity.key, NULL, NULL, 0, NULL, NULL));
    fclose(file);
    discard(identity);
}

static void remove_files(void) {
    for (size_t i = 0; i < CERTIFICATES; i++)
        unlink(paths[i]);
}

const char *certificate_file(enum certificate which) {
    if (paths[which][0]) return paths[which];
    struct identity authority = issue("authority", NULL, 86400, NULL),
                    other = issue("other authority", NULL, 86400, NULL);
    save(VALID, issue("valid", LOCAL_NAMES, 86400, &authority));
    save(EXPIRED, issue("expired", LOCAL_NAMES, -3600, &authority));
    save(OTHER_NAME, issue("other name", "DNS:other.test", 86400, &authority));
    save(STRANGER, issue("stranger", LOCAL_NAMES, 86400, &other));
    save(SELF_SIGNED, issue("self-signed", LOCAL_NAMES, 86400, NULL));
    save(STEADY, issue("steady", "DNS:a.test,DNS:b.test,IP:127.0.0.1", 86400, NULL));
    save(AUTHORITY, authority);
    discard(other);
    atexit(remove_files);
    return paths[which];
}
