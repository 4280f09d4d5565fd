/* Connections by origin. Requests that find an origin full wait in order, and are handed either an
 * exchange or the right to dial. */
#include <gyre/error.h>
#include <gyre/task.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/slice.h"
#include "http/client/client.h"

enum {
    SWEEPS_PER_LIMIT = 16
};

struct origin {
    UT_hash_handle hh;
    gyre_http_client *client;
    size_t places;       /* connections, open or being dialled */
    gyre_list with_room; /* the most recently used first */
    gyre_waitlist waiting;
    char authority[];
};

static struct origin *find_origin(gyre_http_client *client, gyre_slice authority) {
    struct origin *origin;
    HASH_FIND(hh, client->origins, authority.data, (unsigned)authority.size, origin);
    if (origin || !(origin = gyre_alloc_zeroed(sizeof *origin + authority.size))) return origin;
    origin->client = client;
    slice_copy(origin->authority, authority);
    HASH_ADD(hh, client->origins, authority, (unsigned)authority.size, origin);
    if (origin->hh.tbl) return origin;
    gyre_free(origin);
    return NULL;
}

static void give_up_place(struct origin *origin) {
    if (gyre_waitlist_wake(&origin->waiting, 0) || --origin->places) return;
    gyre_http_client *client = origin->client;
    HASH_DELETE(hh, client->origins, origin);
    gyre_free(origin);
    if (client->closed && !client->origins) gyre_free(client);
}

static void close_connection(struct connection *connection) {
    gyre_stream *stream = connection->stream;
    give_up_place(connection->origin);
    gyre_free(connection);
    gyre_close_now(stream);
}

static void end_idling(struct connection *connection) {
    gyre_when_readable(connection->stream, NULL, NULL, 0);
    list_remove(&connection->client->idle, &connection->idle);
    connection->client->idle_count--;
}

/* Also what follows any input on an idle connection, which can only be its end or nonsense. */
static void close_idle(void *arg) {
    struct connection *connection = arg;
    end_idling(connection);
    list_remove(&connection->origin->with_room, &connection->with_room);
    close_connection(connection);
}

static struct connection *longest_idle(gyre_http_client *client) {
    return client->idle.first ? container_of(client->idle.first, struct connection, idle) : NULL;
}

/* Idleness is counted in sweeps, which spares each request a reading of the clock. */
static void sweep_idle(void *arg);

static void schedule_sweep(gyre_http_client *client) {
    int64_t interval = client->options.idle_limit / SWEEPS_PER_LIMIT;
    gyre_timer_start(&client->idle_timer, gyre_after(interval), sweep_idle, client);
}

static void sweep_idle(void *arg) {
    gyre_http_client *client = arg;
    client->sweeps++;
    struct connection *oldest;
    while ((oldest = longest_idle(client)) &&
           client->sweeps - oldest->idle_since >= SWEEPS_PER_LIMIT)
        close_idle(oldest);
    if (oldest) schedule_sweep(client);
}

static void begin_idling(struct connection *connection) {
    gyre_http_client *client = connection->client;
    connection->idle_since = client->sweeps;
    list_append(&client->idle, &connection->idle);
    client->idle_count++;
    if (!gyre_timer_running(&client->idle_timer)) schedule_sweep(client);
    if (gyre_when_readable(connection->stream, close_idle, connection, GYRE_UNREFERENCED) != 0)
        close_idle(connection);
    else if (client->idle_count > client->options.max_idle)
        close_idle(longest_idle(client));
}

static bool has_room(const struct connection *connection) {
    return !connection->spent && connection->exchanges < connection->capacity;
}

/* Returns whether that was the connection's last exchange. */
static bool retire(struct connection *connection) {
    if (has_room(connection)) list_remove(&connection->origin->with_room, &connection->with_room);
    connection->spent = true;
    return --connection->exchanges == 0;
}

void gyre__pool_give_back(struct connection *connection, bool reusable) {
    if (!reusable || connection->spent || connection->client->closed) {
        if (retire(connection)) close_connection(connection);
        return;
    }
    connection->reused = true;
    gyre_waiter *next = gyre_waitlist_wake(&connection->origin->waiting, 0);
    if (next) {
        *(struct connection **)next->item = connection;
        return;
    }
    if (!has_room(connection)) list_prepend(&connection->origin->with_room, &connection->with_room);
    if (--connection->exchanges == 0) begin_idling(connection);
}

static int dial_stream(gyre_http_client *client, const gyre_url *url, gyre_stream **stream) {
    char host[256];
    if (url->host.size >= sizeof host) return -GYRE_EDNS_NOT_FOUND;
    *slice_copy(host, url->host) = '\0';
    const gyre_dial_options options = {
        .attempt_limit = client->options.silence_limit,
        .policy = client->options.address_policy,
        .policy_arg = client->options.address_policy_arg,
    };
    for (;;) {
        int err = gyre_dial(stream, host, url->port, &options);
        if ((err != -EMFILE && err != -ENFILE) || !longest_idle(client)) return err;
        close_idle(longest_idle(client));
        if ((err = gyre_sleep(0))) return err; /* the descriptor is free after the next poll */
    }
}

/* Fills a place that the caller holds, or gives it up. */
static int dial(struct origin *origin, const gyre_url *url, struct connection **connection) {
    struct connection *self = gyre_alloc(sizeof *self);
    gyre_stream *stream;
    int err = self ? dial_stream(origin->client, url, &stream) : -ENOMEM;
    if (err) {
        gyre_free(self);
        give_up_place(origin);
        return err;
    }
    *self = (struct connection){
        .protocol = &gyre__http1,
        .stream = stream,
        .origin = origin,
        .client = origin->client,
        .exchanges = 1,
        .capacity = 1,
    };
    *connection = self;
    return 0;
}

int gyre__pool_borrow(gyre_http_client *client, const gyre_url *url,
                      struct connection **connection) {
    if (gyre_cancelled()) return gyre_checkpoint();
    struct origin *origin = find_origin(client, url->authority);
    if (!origin) return -ENOMEM;
    if (!list_empty(&origin->with_room)) {
        struct connection *found =
            container_of(origin->with_room.first, struct connection, with_room);
        if (found->exchanges++ == 0) end_idling(found);
        if (!has_room(found)) list_remove(&origin->with_room, &found->with_room);
        *connection = found;
        return 0;
    }
    if (origin->places < client->options.per_host) {
        origin->places++;
    } else {
        *connection = NULL;
        int err = gyre_waitlist_park(&origin->waiting, connection);
        if (err || *connection) return err;
    }
    return dial(origin, url, connection);
}

int gyre__pool_redial(struct connection **connection, const gyre_url *url) {
    struct connection *failed = *connection;
    struct origin *origin = failed->origin;
    if (retire(failed)) {
        gyre_close_now(failed->stream);
        gyre_free(failed);
    } else {
        origin->places++;
    }
    return dial(origin, url, connection);
}

void gyre_http_client_free(gyre_http_client *client) {
    if (!client) return;
    for (struct origin *origin = client->origins; origin; origin = origin->hh.next)
        gyre_waitlist_wake_all(&origin->waiting, -EBADF);
    while (longest_idle(client))
        close_idle(longest_idle(client));
    gyre_timer_stop(&client->idle_timer);
    client->closed = true;
    if (!client->origins) gyre_free(client);
}
