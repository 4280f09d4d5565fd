/* Connections by origin. Requests that find no room wait in order, and are handed either an
 * exchange or the right to dial. Where one connection may turn out to serve them all, one dials at
 * a time. */
#include <gyre/error.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/slice.h"
#include "base/waiting.h"
#include "http/client/client.h"

enum {
    SWEEPS_PER_LIMIT = 16
};

struct origin {
    UT_hash_handle hh;
    gyre_http_client *client;
    bool secure, may_multiplex;
    size_t places; /* connections, open or being dialled */
    size_t dialling;
    gyre_list with_room; /* the most recently used first */
    gyre_waitlist waiting;
    char authority[];
};

static struct origin *find_origin(gyre_http_client *client, const gyre_url *url) {
    gyre_slice authority = url->authority;
    struct origin *origin, **table = &client->origins[url->secure];
    HASH_FIND(hh, *table, authority.data, (unsigned)authority.size, origin);
    if (origin || !(origin = gyre_alloc_zeroed(sizeof *origin + authority.size))) return origin;
    origin->client = client;
    origin->secure = url->secure;
    origin->may_multiplex = url->secure && !client->options.http1_only;
    slice_copy(origin->authority, authority);
    HASH_ADD(hh, *table, authority, (unsigned)authority.size, origin);
    if (!origin->hh.tbl) {
        gyre_free(origin);
        return NULL;
    }
    client->holders++;
    return origin;
}

static void set_lending(struct connection *self) {
    bool has_room = !self->spent && self->exchanges < self->capacity;
    if (has_room != self->lending)
        (has_room ? list_prepend : list_remove)(&self->origin->with_room, &self->with_room);
    self->lending = has_room;
}

static void stop_resting(struct connection *self) {
    if (!self->resting) return;
    self->resting = false;
    if (!self->protocol->close) gyre_when_readable(self->stream, NULL, NULL, 0);
    list_remove(&self->client->idle, &self->idle);
    self->client->idle_count--;
}

/* Takes an exchange, or with `*connection` NULL a place to dial for. Returns false without room. */
static bool claim(struct origin *origin, struct connection **connection) {
    if (!list_empty(&origin->with_room)) {
        struct connection *found = *connection =
            container_of(origin->with_room.first, struct connection, with_room);
        found->exchanges++;
        stop_resting(found);
        set_lending(found);
        return true;
    }
    if (origin->places >= origin->client->options.per_host ||
        (origin->may_multiplex && origin->dialling))
        return false;
    origin->places++;
    origin->dialling++;
    *connection = NULL;
    return true;
}

static void serve_waiters(struct origin *origin) {
    for (gyre_waiter *next;
         (next = gyre_waitlist_first(&origin->waiting)) && claim(origin, next->item);)
        gyre_waitlist_wake(&origin->waiting, 0);
}

static void give_up_place(struct origin *origin) {
    origin->places--;
    serve_waiters(origin);
    if (origin->places) return;
    gyre_http_client *client = origin->client;
    HASH_DELETE(hh, client->origins[origin->secure], origin);
    gyre_free(origin);
    gyre__client_release(client);
}

/* As a callback, so that closing its stream cannot let other tasks in. */
static void destroy_connection(void *arg) {
    struct connection *self = arg;
    if (self->protocol->close)
        self->protocol->close(self);
    else
        gyre_close(self->stream);
    gyre_free(self);
}

/* If it never greeted us, the others do not wait for one another to find the same. */
static void settle(struct connection *self) {
    if (!self->settling || (!self->greeted && !self->spent)) return;
    self->settling = false;
    self->origin->dialling--;
    self->origin->may_multiplex = self->greeted;
}

static void close_connection(struct connection *self) {
    struct origin *origin = self->origin;
    self->spent = true;
    settle(self);
    stop_resting(self);
    set_lending(self);
    gyre_stream_set_inactivity_limit(self->stream, 1); /* what is unsent is not worth a wait */
    gyre_invoke(destroy_connection, self);
    give_up_place(origin);
}

/* Any input on an idle HTTP/1 connection can only be its end or nonsense. */
static void idle_one_spoke(void *connection) {
    close_connection(connection);
}

static struct connection *longest_idle(gyre_http_client *client) {
    return client->idle.first ? container_of(client->idle.first, struct connection, idle) : NULL;
}

bool gyre__pool_close_one_idle(gyre_http_client *client) {
    struct connection *oldest = longest_idle(client);
    if (oldest) close_connection(oldest);
    return oldest != NULL;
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
        close_connection(oldest);
    if (oldest) schedule_sweep(client);
}

static void begin_resting(struct connection *self) {
    gyre_http_client *client = self->client;
    self->resting = true;
    self->idle_since = client->sweeps;
    list_append(&client->idle, &self->idle);
    client->idle_count++;
    if (!gyre_timer_running(&client->idle_timer)) schedule_sweep(client);
    if (!self->protocol->close &&
        gyre_when_readable(self->stream, idle_one_spoke, self, GYRE_UNREFERENCED) != 0)
        close_connection(self);
    else if (client->idle_count > client->options.max_idle)
        gyre__pool_close_one_idle(client);
}

void gyre__pool_reconsider(struct connection *connection) {
    connection->spent |= connection->client->closed;
    settle(connection);
    set_lending(connection);
    serve_waiters(connection->origin);
    if (connection->exchanges) return;
    if (connection->spent)
        close_connection(connection);
    else if (!connection->resting)
        begin_resting(connection);
}

void gyre__pool_give_back(struct connection *connection, bool reusable) {
    connection->exchanges--;
    connection->spent |= !reusable;
    connection->reused |= !connection->protocol->close;
    gyre__pool_reconsider(connection);
}

/* Fills a place that the caller holds, or gives it up. */
static int dial(struct origin *origin, const gyre_url *url, struct connection **connection) {
    struct connection *self = gyre_alloc(sizeof *self);
    if (self)
        *self = (struct connection){.origin = origin, .client = origin->client, .exchanges = 1};
    int err = self ? gyre__connection_open(self, url) : -ENOMEM;
    origin->dialling--;
    if (err) {
        gyre_free(self);
        /* They waited on this one attempt, and would only repeat it one after another. */
        if (origin->may_multiplex && origin->places == 1 && err != -ECANCELED)
            gyre_waitlist_wake_all(&origin->waiting, err);
        origin->may_multiplex &= err == -ECANCELED;
        give_up_place(origin);
        return err;
    }
    origin->may_multiplex = self->settling = self->protocol->close;
    origin->dialling += self->settling;
    gyre__pool_reconsider(self);
    *connection = self;
    return 0;
}

int gyre__pool_borrow(gyre_http_client *client, const gyre_url *url,
                      struct connection **connection) {
    int err = client->closed ? -EBADF : refuse_if_cancelled();
    if (err) return err;
    struct origin *origin = find_origin(client, url);
    if (!origin) return -ENOMEM;
    if (!claim(origin, connection) &&
        (err = gyre_waitlist_park(&origin->waiting, (void *)connection)))
        return err;
    return *connection ? 0 : dial(origin, url, connection);
}

int gyre__pool_redial(struct connection **connection, const gyre_url *url) {
    struct origin *origin = (*connection)->origin;
    origin->places++;
    origin->dialling++;
    gyre__pool_give_back(*connection, false);
    return dial(origin, url, connection);
}

void gyre__pool_close(gyre_http_client *client) {
    for (size_t secure = 0; secure < 2; secure++)
        for (struct origin *origin = client->origins[secure]; origin; origin = origin->hh.next)
            gyre_waitlist_wake_all(&origin->waiting, -EBADF);
    while (gyre__pool_close_one_idle(client))
        continue;
    gyre_timer_stop(&client->idle_timer);
}
