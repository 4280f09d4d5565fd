/* A frontier in memory: a queue for each host, and a round of the hosts that have room. */
#include <gyre/error.h>
#include <gyre/frontier.h>
#include <gyre/park.h>
#include <gyre/task.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/slice.h"

enum {
    FULL_BYTES = 14 << 20,
    REFILL_BYTES = FULL_BYTES - (256 << 10), /* so that the producer wakes for a batch */
};

struct host {
    UT_hash_handle hh;
    struct memory_frontier *frontier;
    gyre_list queue;
    gyre_link turn;
    size_t on_network;
    size_t items; /* queued, leased or waiting to retry */
    char authority[];
};

struct held_url {
    gyre_fetch_item item;
    struct host *host;
    gyre_link link; /* in its host's queue, or in `retrying` */
    gyre_timer retry_timer;
    char text[];
};

struct memory_frontier {
    gyre_frontier base;
    size_t per_host;
    struct host *hosts;
    gyre_list round, retrying;
    size_t bytes;
    bool sealed;
    gyre_waitlist producers, consumers;
};

/* Includes a guess at the allocator's share. */
static size_t cost_of(const struct held_url *held) {
    const gyre_url *url = held->item.url;
    return sizeof *held + held->item.entry.text.size + (url ? sizeof *url + url->href.size : 0) +
           32;
}

static bool is_due(const struct memory_frontier *self, const struct host *host) {
    return !list_empty(&host->queue) && host->on_network < self->per_host;
}

static void join_round(struct memory_frontier *self, struct host *host) {
    list_append(&self->round, &host->turn);
    gyre_waitlist_wake(&self->consumers, 0);
}

static void enqueue(struct memory_frontier *self, struct held_url *held, bool first) {
    bool was_due = is_due(self, held->host);
    (first ? list_prepend : list_append)(&held->host->queue, &held->link);
    if (!was_due && is_due(self, held->host)) join_round(self, held->host);
}

static struct host *find_host(struct memory_frontier *self, gyre_slice authority) {
    struct host *host;
    HASH_FIND(hh, self->hosts, authority.data, (unsigned)authority.size, host);
    if (host || !(host = gyre_alloc_zeroed(sizeof *host + authority.size))) return host;
    host->frontier = self;
    slice_copy(host->authority, authority);
    HASH_ADD(hh, self->hosts, authority, (unsigned)authority.size, host);
    if (!host->hh.tbl) {
        gyre_free(host);
        return NULL;
    }
    self->bytes += sizeof *host + authority.size;
    return host;
}

static void free_url(struct held_url *held) {
    gyre_timer_stop(&held->retry_timer);
    gyre_url_free(held->item.url);
    gyre_free(held);
}

static void remove_host(struct memory_frontier *self, struct host *host) {
    self->bytes -= sizeof *host + host->hh.keylen;
    HASH_DELETE(hh, self->hosts, host);
    gyre_free(host);
}

static int add_one(struct memory_frontier *self, const gyre_url_entry *entry) {
    struct held_url *held = gyre_alloc(sizeof *held + entry->text.size);
    if (!held) return -ENOMEM;
    held->item = (gyre_fetch_item){.entry = *entry};
    held->retry_timer = (gyre_timer){0};
    held->item.entry.text = slice_between(held->text, slice_copy(held->text, entry->text));
    if (!entry->error)
        held->item.entry.error =
            gyre_url_parse(&held->item.url, held->text, entry->text.size, NULL);
    if (held->item.entry.error == -ENOMEM ||
        !(held->host = find_host(self, held->item.url ? held->item.url->authority : SLICE("")))) {
        free_url(held);
        return -ENOMEM;
    }
    held->host->items++;
    self->bytes += cost_of(held);
    self->base.added++;
    enqueue(self, held, false);
    return 0;
}

static int add(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    int err = self->sealed ? -EPIPE : gyre_checkpoint();
    for (size_t i = 0; !err && i < count;)
        err = self->bytes >= FULL_BYTES ? gyre_waitlist_park(&self->producers, NULL)
                                        : add_one(self, &entries[i++]);
    return err;
}

static void seal(gyre_frontier *frontier) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    self->sealed = true;
    gyre_waitlist_wake_all(&self->consumers, 0);
}

static ssize_t lease(gyre_frontier *frontier, gyre_fetch_item **items, size_t max) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    int err = gyre_checkpoint();
    while (!err && list_empty(&self->round) && (self->hosts || !self->sealed))
        err = gyre_waitlist_park(&self->consumers, NULL);
    if (err) return err;
    size_t count = 0;
    for (gyre_link *turn; count < max && (turn = list_shift(&self->round));) {
        struct host *host = container_of(turn, struct host, turn);
        items[count++] = &container_of(list_shift(&host->queue), struct held_url, link)->item;
        host->on_network++;
        if (is_due(self, host)) list_append(&self->round, turn);
    }
    return (ssize_t)count;
}

static void release(gyre_frontier *frontier, gyre_fetch_item *item) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    struct host *host = ((struct held_url *)item)->host;
    bool was_due = is_due(self, host);
    host->on_network--;
    if (!was_due && is_due(self, host)) join_round(self, host);
}

static void retry_came(void *arg) {
    struct held_url *held = arg;
    struct memory_frontier *self = held->host->frontier;
    list_remove(&self->retrying, &held->link);
    enqueue(self, held, true);
}

static int finish(gyre_frontier *frontier, gyre_fetch_item *const *items, size_t count) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    for (size_t i = 0; i < count; i++) {
        struct held_url *held = (struct held_url *)items[i];
        if (held->item.retry_at) {
            list_append(&self->retrying, &held->link);
            gyre_timer_start(&held->retry_timer, held->item.retry_at, retry_came, held);
            continue;
        }
        if (--held->host->items == 0) remove_host(self, held->host);
        self->bytes -= cost_of(held);
        free_url(held);
    }
    if (self->bytes <= REFILL_BYTES) gyre_waitlist_wake_all(&self->producers, 0);
    if (!self->hosts && self->sealed) gyre_waitlist_wake_all(&self->consumers, 0);
    return 0;
}

static void free_urls(gyre_list *list) {
    list_for_each (link, list) {
        free_url(container_of(link, struct held_url, link));
    }
}

static void destroy(gyre_frontier *frontier) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    free_urls(&self->retrying);
    struct host *host = self->hosts;
    HASH_CLEAR(hh, self->hosts);
    for (struct host *next; host; host = next) {
        next = host->hh.next;
        free_urls(&host->queue);
        gyre_free(host);
    }
    gyre_free(self);
}

int gyre_frontier_new(gyre_frontier **frontier, size_t per_host) {
    static const gyre_frontier_ops ops = {add, seal, lease, release, finish, destroy};
    struct memory_frontier *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->base.ops = &ops;
    self->per_host = per_host ?: 8;
    *frontier = &self->base;
    return 0;
}
