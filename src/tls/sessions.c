/* A client's sessions. Resuming skips the check of the host's name, so they are kept by host and
 * port, and within the one gyre_tls that verified them. */
#include "base/hash.h"
#include "tls/tls.h"

enum {
    SESSIONS_KEPT = 1024
};

struct remembered_session {
    UT_hash_handle hh;
    SSL_SESSION *session;
    char key[];
};

static struct remembered_session *find(gyre_tls *tls, const char *key) {
    struct remembered_session *found;
    HASH_FIND(hh, tls->sessions, key, (unsigned)strlen(key), found);
    return found;
}

static void forget(gyre_tls *tls, struct remembered_session *entry) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc,clang-analyzer-core.NullDereference): it is in the
    // table
    HASH_DELETE(hh, tls->sessions, entry);
    SSL_SESSION_free(entry->session);
    gyre_free(entry);
}

/* Returns 1 if it keeps the reference. */
int gyre__tls_remember(SSL *ssl, SSL_SESSION *session) {
    const struct tls_stream *stream = BIO_get_data(SSL_get_rbio(ssl));
    gyre_tls *tls = stream->tls;
    struct remembered_session *entry = find(tls, stream->session_key);
    if (entry || HASH_COUNT(tls->sessions) >= SESSIONS_KEPT) forget(tls, entry ?: tls->sessions);
    size_t size = strlen(stream->session_key);
    if (!(entry = gyre_alloc(sizeof *entry + size))) return 0;
    entry->session = session;
    memcpy(entry->key, stream->session_key, size);
    HASH_ADD(hh, tls->sessions, key, (unsigned)size, entry);
    if (entry->hh.tbl) return 1;
    gyre_free(entry);
    return 0;
}

SSL_SESSION *gyre__tls_recall(gyre_tls *tls, const char *key) {
    const struct remembered_session *found = find(tls, key);
    return found ? found->session : NULL;
}

void gyre__tls_forget_all(gyre_tls *tls) {
    while (tls->sessions)
        forget(tls, tls->sessions);
}
