#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/task.h>

#include "io/endpoint.h"

enum {
    ADDRESSES_TRIED = 8
};

static int connect_socket(gyre_socket *socket, const gyre_address *address) {
    gyre_op op;
    gyre_wait wait;
    gyre_wait_init(&wait);
    int err = gyre_socket_connect(socket, &op, address, wake_with_result, &wait);
    return err ? err : gyre_park(&wait, cancel_op, &op);
}

int gyre_connect_address(gyre_stream **stream, const gyre_address *address) {
    gyre_socket *socket = NULL;
    int err = gyre_checkpoint();
    if (err || (err = open_stream_socket(&socket, address))) return err;
    /* A Unix listener's backlog is full, and only trying again will show when it has room. */
    while ((err = connect_socket(socket, address)) == -EAGAIN && address->any.sa_family == AF_UNIX)
        if ((err = gyre_sleep(GYRE_MSEC(5)))) break;
    if (!err) return gyre_stream_from_socket(stream, socket);
    gyre_socket_close(socket);
    return err;
}

static int64_t attempt_deadline(const gyre_dial_options *options) {
    return options->attempt_limit ? gyre_after(options->attempt_limit) : GYRE_NEVER;
}

static int try_address(gyre_stream **stream, const gyre_address *address,
                       const gyre_dial_options *options) {
    gyre_scope attempt;
    gyre_scope_begin(&attempt, attempt_deadline(options));
    int err = gyre_connect_address(stream, address);
    int scope_err = gyre_scope_end(&attempt);
    return err == -ECANCELED && scope_err ? scope_err : err;
}

/* This host cannot use such an address at all, which says less than another address's failure. */
static bool is_unusable(int error) {
    return error == -EAFNOSUPPORT || error == -ENETUNREACH || error == -EADDRNOTAVAIL;
}

int gyre_dial(gyre_stream **stream, const char *host, uint16_t port,
              const gyre_dial_options *options) {
    static const gyre_dial_options defaults;
    if (!options) options = &defaults;
    gyre_address addresses[ADDRESSES_TRIED];
    gyre_scope lookup;
    gyre_scope_begin(&lookup, attempt_deadline(options));
    int count = gyre_resolve(host, port, addresses, ADDRESSES_TRIED);
    if (gyre_scope_end(&lookup) == -ETIMEDOUT) return -GYRE_EDNS_TIMEOUT;

    int result = count;
    for (int i = 0; i < count && result != -ECANCELED; i++) {
        int err = options->policy ? options->policy(options->policy_arg, host, &addresses[i]) : 0;
        if (!err && !(err = try_address(stream, &addresses[i], options))) return 0;
        if (i == 0 || !is_unusable(err)) result = err;
    }
    return result;
}

int gyre_connect(gyre_stream **stream, const char *endpoint) {
    if (gyre__is_unix_endpoint(endpoint)) {
        gyre_address address;
        int err = gyre_address_parse(&address, endpoint);
        return err ? err : gyre_connect_address(stream, &address);
    }
    char host[HOST_TEXT_SIZE];
    uint16_t port;
    int err = gyre__split_endpoint(endpoint, host, &port);
    return err ? err : gyre_dial(stream, host, port, NULL);
}
