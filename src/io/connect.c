/* Connecting. A name's addresses race, with staggered starts, as RFC 8305 has it. */
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/task.h>
#include <string.h>

#include "base/util.h"
#include "io/endpoint.h"

enum {
    ADDRESSES_CONSIDERED = 16,
    ADDRESSES_TRIED = 8,
    HEAD_START_MS = 250,
};

struct race {
    gyre_scope scope;
    const gyre_dial_options *options;
    gyre_waitlist starter; /* the dialling task, between attempts */
    gyre_stream *winner;
};

struct attempt {
    struct race *race;
    const gyre_address *address;
    int error;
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

static int ask_policy(const gyre_dial_options *options, const char *host,
                      const gyre_address *address) {
    return options->policy ? options->policy(options->policy_arg, host, address) : 0;
}

/* Makes the families alternate, and otherwise keeps the order. */
static void interleave(gyre_address *addresses, size_t count) {
    for (size_t i = 1; i < count; i++) {
        size_t other = i;
        while (other < count && addresses[other].any.sa_family == addresses[i - 1].any.sa_family)
            other++;
        if (other == count) return;
        gyre_address moved = addresses[other];
        memmove(&addresses[i + 1], &addresses[i], (other - i) * sizeof moved);
        addresses[i] = moved;
    }
}

static int run_attempt(void *arg) {
    struct attempt *attempt = arg;
    struct race *race = attempt->race;
    gyre_stream *stream = NULL;
    if ((attempt->error = try_address(&stream, attempt->address, race->options))) {
        gyre_waitlist_wake_all(&race->starter, 0);
    } else if (race->winner) {
        gyre_close_now(stream);
    } else {
        race->winner = stream;
        gyre_scope_cancel(&race->scope);
    }
    return 0;
}

static void head_start_over(void *race) {
    gyre_waitlist_wake_all(&((struct race *)race)->starter, 0);
}

/* Parks until an attempt fails, or the newest has had its head start. */
static int give_head_start(struct race *race) {
    gyre_timer timer = {0};
    gyre_timer_start(&timer, gyre_after(GYRE_MSEC(HEAD_START_MS)), head_start_over, race);
    int err = gyre_waitlist_park(&race->starter, NULL);
    gyre_timer_stop(&timer);
    return err;
}

/* This host cannot use such an address at all, which says less than another address's failure. */
static bool is_unusable(int error) {
    return error == -EAFNOSUPPORT || error == -ENETUNREACH || error == -EADDRNOTAVAIL;
}

/* A shortage comes first, as the address that it kept us from trying may well have answered. */
static int most_telling_error(const struct attempt *attempts, size_t count) {
    int result = 0;
    for (size_t i = 0; i < count; i++) {
        int err = attempts[i].error;
        if (err == -EMFILE || err == -ENFILE || err == -ENOMEM) return err;
        if (i == 0 || !is_unusable(err)) result = err;
    }
    return result;
}

static int race_addresses(gyre_stream **stream, const char *host, const gyre_address *addresses,
                          size_t count, const gyre_dial_options *options) {
    struct race race = {.options = options};
    struct attempt attempts[ADDRESSES_TRIED];
    size_t begun = 0;
    gyre_scope_begin(&race.scope, GYRE_NEVER);
    for (int err = 0; !err && begun < count;) {
        struct attempt *attempt = &attempts[begun];
        *attempt = (struct attempt){.race = &race, .address = &addresses[begun++]};
        if ((attempt->error = ask_policy(options, host, attempt->address))) continue;
        err = gyre_spawn(&race.scope, run_attempt, attempt);
        if (!err && begun < count) err = give_head_start(&race);
    }
    int err = gyre_scope_end(&race.scope);
    if (!race.winner) return err ?: most_telling_error(attempts, begun);
    *stream = race.winner;
    return 0;
}

int gyre_dial(gyre_stream **stream, const char *host, uint16_t port,
              const gyre_dial_options *options) {
    static const gyre_dial_options defaults;
    if (!options) options = &defaults;
    gyre_address addresses[ADDRESSES_CONSIDERED];
    gyre_scope lookup;
    gyre_scope_begin(&lookup, attempt_deadline(options));
    int count = gyre_resolve(host, port, addresses, ADDRESSES_CONSIDERED);
    if (gyre_scope_end(&lookup) == -ETIMEDOUT) return -GYRE_EDNS_TIMEOUT;

    if (count <= 0) return count ?: -GYRE_EDNS_NOT_FOUND;
    if (count == 1)
        return ask_policy(options, host, addresses) ?: try_address(stream, addresses, options);
    interleave(addresses, (size_t)count);
    return race_addresses(stream, host, addresses, min_size((size_t)count, ADDRESSES_TRIED),
                          options);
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
