#include "crawl/fetch/checksum.h"

#include <gyre/error.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

int gyre__checksum_init(struct checksum *self, gyre_slice wanted) {
    if (!wanted.size) return 0;
    if (wanted.size != 2 * sizeof self->wanted) return -GYRE_ELIST_SHA256;
    for (size_t i = 0; i < wanted.size; i++) {
        int digit = OPENSSL_hexchar2int((unsigned char)wanted.data[i]);
        if (digit < 0) return -GYRE_ELIST_SHA256;
        self->wanted[i / 2] = (unsigned char)(self->wanted[i / 2] << 4 | digit);
    }
    self->state = EVP_MD_CTX_new();
    return self->state && EVP_DigestInit_ex2(self->state, EVP_sha256(), NULL) ? 0 : -ENOMEM;
}

void gyre__checksum_free(struct checksum *self) {
    if (self->state) EVP_MD_CTX_free(self->state);
}

/* A failure in either of these shows as a mismatch. */
void gyre__checksum_restart(struct checksum *self) {
    if (self->state) EVP_DigestInit_ex2(self->state, NULL, NULL);
}

void gyre__checksum_add(struct checksum *self, gyre_slice bytes) {
    if (self->state) EVP_DigestUpdate(self->state, bytes.data, bytes.size);
}

bool gyre__checksum_matches(struct checksum *self) {
    unsigned char found[EVP_MAX_MD_SIZE];
    return !self->state || (EVP_DigestFinal_ex(self->state, found, NULL) &&
                            memcmp(found, self->wanted, sizeof self->wanted) == 0);
}
