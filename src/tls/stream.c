/* A TLS connection after its handshake. OpenSSL's error queue belongs to the thread, and so to
 * every task: each call clears it, and reads it, without parking in between. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>
#include <openssl/err.h>
#include <string.h>

#include "base/util.h"
#include "tls/tls.h"

enum {
    RECORD_SIZE = 16 * 1024,
    READ_SIZE = 64 * 1024,
    RECORD_OVERHEAD = 128,
    OUTGOING_SIZE = 128 * 1024,
    SEND_SIZE = OUTGOING_SIZE - RECORD_SIZE - RECORD_OVERHEAD, /* so that any record still fits */
};

/* Looking costs a tenth of what clearing does. */
static void forget_errors(void) {
    if (unlikely(ERR_peek_error())) ERR_clear_error();
}

static gyre_stream *wire_of(struct tls_stream *self) {
    self->wire->inactivity_limit = self->base.inactivity_limit;
    return self->wire;
}

int gyre__tls_await_wire(struct tls_stream *self) {
    const char *data;
    ssize_t count = gyre_peek(wire_of(self), 1, &data);
    if (self->base.closed) return -EBADF;
    return count > 0 ? 0 : count ? (int)count : -GYRE_ETLS_TRUNCATED;
}

/* The buffer is detached first, as a read may add to `outgoing` while this one parks. */
int gyre__tls_send_outgoing(struct tls_stream *self) {
    gyre_buffer *records = self->outgoing;
    if (!records) return 0;
    self->outgoing = NULL;
    gyre_slice bytes = gyre_buffer_bytes(records);
    self->writing = true;
    int err = gyre_write(wire_of(self), bytes.data, bytes.size);
    self->writing = false;
    gyre_buffer_free(records);
    if (err) self->write_error = err == -ECANCELED || err == -ETIMEDOUT ? -GYRE_EBROKEN : err;
    return err;
}

static size_t undecrypted_size(struct tls_stream *self) {
    const char *data;
    ssize_t count = self->wire->ops->fill(self->wire, 0, &data);
    return (count > 0 ? (size_t)count : 0) + (size_t)SSL_pending(self->ssl);
}

static void read_records(struct tls_stream *self, gyre_buffer *buffer) {
    forget_errors();
    do {
        size_t count;
        if (SSL_read_ex(self->ssl, buffer->data + buffer->end, buffer->capacity - buffer->end,
                        &count)) {
            buffer->end += count;
            continue;
        }
        int status = SSL_get_error(self->ssl, 0);
        self->at_end = status == SSL_ERROR_ZERO_RETURN;
        if (!self->at_end && status != SSL_ERROR_WANT_READ)
            self->read_error = self->write_error = gyre__tls_failure(self);
        return;
    } while (buffer->end < buffer->capacity && undecrypted_size(self));
}

/* Decrypts some of what has arrived. Returns whether there may be more. */
static bool decrypt(struct tls_stream *self) {
    size_t waiting = self->at_end || self->read_error || !self->wire ? 0 : undecrypted_size(self);
    if (!waiting) return false;
    gyre_buffer *buffer = gyre_buffer_new(min_size(waiting, READ_SIZE));
    if (buffer) read_records(self, buffer);
    if (buffer && buffer->end && !self->input) {
        self->input = buffer;
        return true;
    }
    if (!buffer || gyre_buffer_append(&self->input, buffer->data, buffer->end))
        self->read_error = -ENOMEM;
    gyre_buffer_free(buffer);
    return true;
}

static void decrypt_until(struct tls_stream *self, size_t size) {
    while (gyre_buffer_bytes(self->input).size < size && decrypt(self))
        continue;
}

static ssize_t fill(gyre_stream *stream, size_t min, const char **data) {
    struct tls_stream *self = (struct tls_stream *)stream;
    if (unlikely(self->reader) && min) return -EBUSY;
    for (;;) {
        decrypt_until(self, max_size(min, 1));
        gyre_slice unread = gyre_buffer_bytes(self->input);
        if (unread.size >= min || self->at_end) {
            *data = unread.data;
            return (ssize_t)unread.size;
        }
        int err = self->read_error ?: gyre__tls_await_wire(self);
        if (err) return err;
    }
}

static void consume(gyre_stream *stream, size_t size) {
    gyre_buffer_consume(&((struct tls_stream *)stream)->input, size);
}

static int writable(const struct tls_stream *self) {
    return self->base.closed ? -EBADF : self->write_error;
}

/* Growing by steps would copy the records again. */
static void make_room(struct tls_stream *self, size_t size) {
    if (size <= RECORD_SIZE || gyre_buffer_bytes(self->outgoing).size > RECORD_SIZE) return;
    gyre_slice held = gyre_buffer_bytes(self->outgoing);
    size_t wanted = held.size + size + (size / RECORD_SIZE + 1) * RECORD_OVERHEAD;
    gyre_buffer *larger = gyre_buffer_new(min_size(wanted, OUTGOING_SIZE));
    if (!larger) return;
    gyre_buffer_append(&larger, held.data, held.size);
    gyre_buffer_free(self->outgoing);
    self->outgoing = larger;
}

static int seal(struct tls_stream *self, const char *data, size_t size) {
    for (int err; size; data += min_size(size, RECORD_SIZE), size -= min_size(size, RECORD_SIZE)) {
        if ((err = writable(self))) return err;
        make_room(self, size);
        forget_errors();
        if (SSL_write(self->ssl, data, (int)min_size(size, RECORD_SIZE)) <= 0)
            return self->write_error = gyre__tls_failure(self);
        if (gyre_buffer_bytes(self->outgoing).size >= SEND_SIZE &&
            (err = gyre__tls_send_outgoing(self)))
            return err;
    }
    return 0;
}

static int write_parts(gyre_stream *stream, const struct iovec *parts, size_t count) {
    struct tls_stream *self = (struct tls_stream *)stream;
    int err = self->shut_down ? -EPIPE : writable(self);
    for (size_t i = 0; !err && i < count; i++)
        err = seal(self, parts[i].iov_base, parts[i].iov_len);
    return err ?: writable(self) ?: gyre__tls_send_outgoing(self);
}

static int flush(gyre_stream *stream) {
    struct tls_stream *self = (struct tls_stream *)stream;
    return writable(self) ?: gyre__tls_send_outgoing(self) ?: writable(self) ?: gyre_flush(wire_of(self));
}

static int say_goodbye(struct tls_stream *self) {
    if (!self->shut_down) SSL_shutdown(self->ssl);
    ERR_clear_error();
    self->shut_down = true;
    return gyre__tls_send_outgoing(self);
}

static int shut_down(gyre_stream *stream) {
    struct tls_stream *self = (struct tls_stream *)stream;
    return writable(self) ?: say_goodbye(self) ?: writable(self) ?: gyre_shutdown(wire_of(self));
}

static bool has_news(struct tls_stream *self) {
    decrypt_until(self, self->reader_has + 1);
    return gyre_buffer_bytes(self->input).size > self->reader_has || self->at_end ||
           self->read_error;
}

static void tell_reader(struct tls_stream *self) {
    gyre_callback reader = self->reader;
    self->reader = NULL;
    reader(self->reader_arg);
}

/* What came may be only part of a record, or a session ticket. If nothing came, the wire has ended.
 */
static void wire_readable(void *arg) {
    struct tls_stream *self = arg;
    if (!undecrypted_size(self) || has_news(self) ||
        gyre_when_readable(self->wire, wire_readable, self, self->reader_flags))
        tell_reader(self);
}

static void destroy(gyre_stream *stream);

static void announce(void *arg) {
    struct tls_stream *self = arg;
    self->announcing = false;
    if (self->destroyed)
        destroy(&self->base);
    else if (self->reader && !self->watching_wire)
        tell_reader(self);
}

static int when_readable(gyre_stream *stream, gyre_callback fn, void *arg, unsigned flags) {
    struct tls_stream *self = (struct tls_stream *)stream;
    if (fn && self->reader) return -EBUSY;
    int err = 0;
    self->reader_has = flags & GYRE_MORE_INPUT ? gyre_buffer_bytes(self->input).size : 0;
    flags &= ~(unsigned)GYRE_MORE_INPUT;
    self->watching_wire = fn && !has_news(self);
    if (!fn || self->watching_wire)
        err = gyre_when_readable(self->wire, fn ? wire_readable : NULL, self, flags);
    else if (!self->announcing)
        self->announcing = !(err = gyre_defer(announce, self));
    self->reader = err ? NULL : fn;
    self->reader_arg = arg;
    self->reader_flags = flags;
    return err;
}

/* close_notify says that the stream is whole, so it goes only with an orderly close by a task. */
static int close_stream(gyre_stream *stream) {
    struct tls_stream *self = (struct tls_stream *)stream;
    int error = self->write_error;
    if (self->reader) when_readable(stream, NULL, NULL, 0);
    if (!error && !self->writing && gyre_task_id() && !gyre_cancelled()) say_goodbye(self);
    gyre_stream *wire = wire_of(self);
    self->wire = NULL;
    int err = gyre_close(wire);
    return error == -GYRE_EBROKEN && gyre_cancelled() ? gyre_checkpoint() : error ?: err;
}

static void destroy(gyre_stream *stream) {
    struct tls_stream *self = (struct tls_stream *)stream;
    self->destroyed = true;
    if (self->announcing) return;
    /* Or OpenSSL would take the session for spoilt. */
    if (self->ssl && !self->read_error)
        SSL_set_shutdown(self->ssl, SSL_SENT_SHUTDOWN | SSL_RECEIVED_SHUTDOWN);
    SSL_free(self->ssl);
    gyre_tls_free(self->tls);
    gyre_buffer_free(self->input);
    gyre_buffer_free(self->outgoing);
    gyre_free(self);
}

static gyre_stream *wrapped(gyre_stream *stream) {
    return ((struct tls_stream *)stream)->wire;
}

int gyre__tls_stream_new(struct tls_stream **stream, gyre_tls *tls, gyre_stream *wire,
                         const char *session_key) {
    static const gyre_stream_ops ops = {.fill = fill,
                                        .consume = consume,
                                        .writev = write_parts,
                                        .flush = flush,
                                        .shutdown = shut_down,
                                        .when_readable = when_readable,
                                        .close = close_stream,
                                        .destroy = destroy,
                                        .wire = wrapped};
    size_t key_size = strlen(session_key) + 1;
    struct tls_stream *self = gyre_alloc_zeroed(sizeof *self + key_size);
    SSL *ssl = self ? SSL_new(tls->context) : NULL;
    BIO *bio = ssl ? BIO_new(tls->wire_method) : NULL;
    if (!bio) {
        SSL_free(ssl);
        gyre_free(self);
        gyre_close_now(wire);
        return -ENOMEM;
    }
    BIO_set_data(bio, self);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl, bio, bio);
    self->base = (gyre_stream){.ops = &ops, .inactivity_limit = wire->inactivity_limit};
    self->tls = tls;
    self->ssl = ssl;
    self->wire = wire;
    memcpy(self->session_key, session_key, key_size);
    tls->users++;
    *stream = self;
    return 0;
}
