/* One of a load's connections: it dials, writes what it is given, reads, and dials again. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>

#include "base/slice.h"
#include "base/util.h"
#include "http/load/load.h"

/* From a dial that led to no response to the next, so that a server in trouble causes no spin. */
#define REDIAL_SPACING GYRE_MSEC(100)
#define GOODBYE_LIMIT GYRE_MSEC(100)

/* The fault is this machine's, and going on would measure that. */
static bool is_shortage(int error) {
    return error == -EMFILE || error == -ENFILE || error == -EADDRNOTAVAIL || error == -ENOBUFS ||
           error == -ENOMEM || error == -GYRE_ESTACKS;
}

static void fail_pending(struct load_connection *self, gyre_load_failure kind, int error) {
    gyre__load_count_failures(self->load, kind, error, self->count);
    for (int64_t now = gyre_now(); self->count;) {
        int64_t waited = now - gyre__load_settle(self);
        if (kind >= GYRE_LOAD_TIMEOUT) gyre_histogram_add(&self->load->results.latency, waited, 1);
    }
}

static void count_response(struct load_connection *self, int64_t now) {
    gyre_load_report *results = &self->load->results;
    int status = self->response.status;
    gyre_histogram_add(&results->latency, now - gyre__load_settle(self), 1);
    results->responses++;
    if (status) results->statuses[status]++;
    if (unlikely(status >= 400)) gyre__load_count_failures(self->load, GYRE_LOAD_HTTP, 0, 1);
    self->has_served = true;
}

/* A server may answer and then hang up on the rest, so the reader judges a lost connection. */
static int write_given(struct load_connection *self) {
    const struct load_request *request = &self->load->request;
    while (self->unwritten) {
        size_t count = min_size(self->unwritten, request->copies);
        self->unwritten -= (unsigned)count;
        int err = gyre_write(self->stream, request->batch->data, count * request->size);
        if (unlikely(is_shortage(err))) return err;
    }
    return 0;
}

static int keep_writing(void *arg) {
    struct load_connection *self = arg;
    int err;
    while (!(err = write_given(self) ?: gyre_waitlist_park(&self->writer, NULL)))
        continue;
    return err;
}

static int ask_for_more(struct load_connection *self, int64_t now) {
    gyre__load_offer(self, now);
    if (!self->load->duplex) return write_given(self);
    if (self->unwritten) gyre_waitlist_wake(&self->writer, 0);
    return 0;
}

/* Returns 1 after the connection's last response, else 0 or the fault. */
static int take_responses(struct load_connection *self, gyre_slice *bytes, int64_t now) {
    while (bytes->size) {
        int step = gyre__load_response_take(&self->response, &self->load->request, bytes);
        if (step <= 0) return step;
        /* Some servers say 408 as they close an idle connection. */
        if (unlikely(self->count == self->unwritten))
            return self->response.status == 408 ? 1 : -EBADMSG;
        count_response(self, now);
        if (self->response.is_last) return 1;
    }
    return 0;
}

static int stream_ended(struct load_connection *self, int error) {
    if (error == -GYRE_ETLS_TRUNCATED) error = 0;
    if (error || !self->response.until_close || !self->count) return error ?: -GYRE_EEOF;
    count_response(self, gyre_now());
    return 0;
}

/* Returns 0 once the server has said that it will answer no more, or else what ended it. */
static int exchange(struct load_connection *self, gyre_load_failure *kind) {
    for (int64_t now = gyre_now();;) {
        int err = ask_for_more(self, now);
        if (err) return err;
        size_t left = self->response.unfinished_head;
        const char *data;
        ssize_t size = gyre_peek(self->stream, left + 1, &data);
        if (unlikely(size <= (ssize_t)left)) return stream_ended(self, size < 0 ? (int)size : 0);
        self->load->results.bytes += (size_t)size - left;
        now = gyre_now();
        gyre_slice bytes = {data, (size_t)size};
        int step = take_responses(self, &bytes, now);
        if (unlikely(step < 0)) *kind = GYRE_LOAD_PROTOCOL;
        if (unlikely(step)) return step < 0 ? step : 0;
        gyre_consume(self->stream, (size_t)size - bytes.size);
    }
}

/* Returns an error only if it ends the run. */
static int use_stream(struct load_connection *self) {
    gyre_load *load = self->load;
    self->response = (struct load_response){0};
    self->unwritten = self->count;
    for (unsigned i = 0; i < self->count; i++)
        load_pending_at(self, i)->given = gyre_now();

    gyre_load_failure kind = GYRE_LOAD_CLOSED;
    gyre_scope_begin(&self->scope, GYRE_NEVER);
    if (load->duplex) gyre_spawn(&self->scope, keep_writing, self);
    int err = exchange(self, &kind);
    gyre__load_withdraw(self);
    gyre_timer_stop(&self->deadline);
    gyre_scope_cancel(&self->scope);
    int scope_err = gyre_scope_end(&self->scope);
    if (err == -ECANCELED) err = scope_err;

    if (err == -ECANCELED || is_shortage(err)) return err;
    if (kind == GYRE_LOAD_PROTOCOL && !self->count) gyre__load_count_failures(load, kind, err, 1);
    if (err) fail_pending(self, err == -ETIMEDOUT ? GYRE_LOAD_TIMEOUT : kind, err);
    return 0;
}

/* A reset leaves no TIME_WAIT, which would use up the ports when every request has a connection. */
static void hang_up(struct load_connection *self, bool politely) {
    gyre_scope goodbye;
    gyre_scope_begin_shielded(&goodbye, gyre_after(GOODBYE_LIMIT));
    if (!politely) {
        gyre_socket_set_option(self->socket, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                               sizeof(struct linger));
        gyre_scope_cancel(&goodbye);
    }
    gyre_close(self->stream);
    gyre_scope_end(&goodbye);
    self->load->results.open--;
    self->load->last_open = gyre_now();
}

/* Only the first looks the name up, so that every connection measures the same server. */
static int open_wire(gyre_load *load, gyre_stream **wire) {
    if (load->results.connects) return gyre_connect_address(wire, &load->address);
    int err = gyre_dial(wire, load->request.host->data, load->request.url->port, NULL);
    if (!err && (err = gyre_socket_peer_address(gyre_stream_socket(*wire), &load->address)))
        gyre_close_now(*wire);
    return err;
}

static int dial(struct load_connection *self) {
    gyre_load *load = self->load;
    const struct load_request *request = &load->request;
    gyre_load_failure kind = GYRE_LOAD_CONNECT;
    self->dialled = gyre_now();
    gyre_scope_begin(&self->scope, self->dialled + load->timeout);
    int err = open_wire(load, &self->stream);
    if (!err) self->socket = gyre_stream_socket(self->stream);
    if (!err && request->tls) {
        kind = GYRE_LOAD_TLS;
        err = gyre_tls_connect(&self->stream, request->tls, self->stream, request->host->data,
                               request->url->port);
    }
    int scope_err = gyre_scope_end(&self->scope);
    if (err == -ECANCELED && (err = scope_err) == -ECANCELED) return err;

    if (!err) {
        load->results.connects++;
        if (++load->results.open > load->results.most_open) load->results.most_open++;
    } else if (self->count) {
        fail_pending(self, kind, err);
    } else {
        gyre__load_count_failures(load, kind, err, 1);
    }
    return err;
}

/* A counted run has no other end if the server has gone for good. */
static bool is_hopeless(const gyre_load *load) {
    if (!load->results.connects) return true;
    return !load->duration && !load->results.open && gyre_now() - load->last_open > load->timeout;
}

static void note_input(void *dismissed) {
    *(bool *)dismissed = true;
}

/* Opening the others can take longer than a server lets this one idle. Nothing has been asked yet,
 * so any input is taken for its goodbye. */
static int await_start(struct load_connection *self, bool *dismissed) {
    if (self->load->results.started) return 0;
    int err = gyre_when_readable(self->stream, note_input, dismissed, 0)
                  ?: gyre_waitlist_park(&self->load->starting, NULL);
    gyre_when_readable(self->stream, NULL, NULL, 0);
    return err;
}

static int work(struct load_connection *self) {
    gyre_load *load = self->load;
    int err = dial(self);
    load->tried++;
    if (!load->results.started && load->results.connects) gyre_waitlist_wake(&load->runner, 0);
    for (;; err = dial(self)) {
        self->has_served = false;
        if (!err) {
            bool dismissed = false;
            err = await_start(self, &dismissed);
            if (!err && !dismissed) err = use_stream(self);
            hang_up(self, err && !self->count);
            if (err) return err;
        } else if (err == -ECANCELED || is_shortage(err) || is_hopeless(load)) {
            return err;
        }
        if (!self->count && load->results.started && load->issued == load->total) return 0;
        if ((err = self->has_served ? 0 : gyre_sleep_until(self->dialled + REDIAL_SPACING)))
            return err;
    }
}

int gyre__load_keep_connection(void *arg) {
    gyre_load *load = arg;
    struct load_connection *self =
        gyre_alloc_zeroed(sizeof *self + load->pipeline * sizeof *self->pending);
    if (!self) return -ENOMEM;
    self->load = load;
    int err = work(self);
    fail_pending(self, GYRE_LOAD_INTERRUPTED, 0);
    gyre_free(self);
    return err;
}
