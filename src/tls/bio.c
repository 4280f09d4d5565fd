/* OpenSSL's view of the wire. It is never shown an end, which would spoil the session. */
#include <string.h>

#include "base/util.h"
#include "tls/tls.h"

/* Alerts that reading causes wait for the next write, so a peer could pile them up. */
enum {
    OUTGOING_LIMIT = 1 << 20
};

static int read_wire(BIO *bio, char *data, size_t size, size_t *count) {
    gyre_stream *wire = ((struct tls_stream *)BIO_get_data(bio))->wire;
    const char *arrived;
    ssize_t available = wire ? wire->ops->fill(wire, 0, &arrived) : 0;
    BIO_clear_retry_flags(bio);
    if (available <= 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    *count = min_size(size, (size_t)available);
    memcpy(data, arrived, *count);
    gyre_consume(wire, *count);
    return 1;
}

static int write_wire(BIO *bio, const char *data, size_t size, size_t *count) {
    struct tls_stream *self = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *count = size;
    return gyre_buffer_bytes(self->outgoing).size < OUTGOING_LIMIT &&
           gyre_buffer_append(&self->outgoing, data, size) == 0;
}

static long control(BIO *bio, int command, long number, void *pointer) {
    return command == BIO_CTRL_FLUSH;
}

BIO_METHOD *gyre__tls_wire_method(void) {
    BIO_METHOD *method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "gyre stream");
    if (!method) return NULL;
    BIO_meth_set_read_ex(method, read_wire);
    BIO_meth_set_write_ex(method, write_wire);
    BIO_meth_set_ctrl(method, control);
    return method;
}
