/* A frontier in memory: a queue for each host, and a round of the hosts that have room.
 * A URL waits as bare text, a quarter of its parsed size, so that reading far ahead is cheap. */
#include "crawl/list/memory_frontier.h"

#include <gyre/error.h>
#include <gyre/fetch.h>
#include <gyre/park.h>
#include <gyre/task.h>

#include "base/hash.h"
#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"

enum {
    FULL_BYTES = 4 << 20, /* about 40,000 short URLs */
    URLS_PER_TURN = 32,
    FEW_HOSTS = 8,
    REFILL_BYTES = FULL_BYTES - (64 << 10), /* so that the producer wakes for a batch */
};

struct host {
    UT_hash_handle hh;
    struct memory_frontier *frontier;
    gyre_list queue; /* of queued_url */
    gyre_list again; /* of held_url whose retry has come; these go first */
    gyre_link turn;
    gyre_timer pause_timer;
    int64_t resumes_at; /* or 0; a paused host is remembered even with no items */
    size_t on_network;
    unsigned served; /* requests that have ended */
    size_t items;    /* queued, leased or waiting to retry */
    char authority[];
};

struct queued_url {
    gyre_link link;
    uint64_t line;
    const gyre_trail *trail;
    uint32_t size, out_size, sha256_size;
    int error;
    char text[]; /* the three, in that order */
};

/* A URL from its first lease to its end. */
struct held_url {
    gyre_fetch_item item;
    struct queued_url *source;
    struct host *host;
    gyre_link link; /* in `retrying`, or in its host's `again` */
    gyre_timer retry_timer;
};

struct memory_frontier {
    gyre_frontier base;
    size_t per_host;
    struct host *hosts;
    gyre_list round, retrying;
    size_t bytes, items;
    bool sealed;
    gyre_waitlist producers, consumers;
};

/* Includes a guess at the allocator's share. */
static size_t cost_of(const struct queued_url *queued) {
    return sizeof *queued + queued->size + queued->out_size + queued->sha256_size + 16;
}

static bool is_due(const struct memory_frontier *self, const struct host *host) {
    return !(list_empty(&host->queue) && list_empty(&host->again)) &&
           host->on_network < self->per_host && !host->resumes_at;
}

static void join_round(struct memory_frontier *self, struct host *host) {
    list_append(&self->round, &host->turn);
    gyre_waitlist_wake(&self->consumers, 0);
}

static void enqueue(struct memory_frontier *self, struct host *host, gyre_list *queue,
                    gyre_link *link) {
    bool was_due = is_due(self, host);
    list_append(queue, link);
    if (!was_due && is_due(self, host)) join_round(self, host);
}

static struct host *known_host(struct memory_frontier *self, gyre_slice authority) {
    struct host *host;
    HASH_FIND(hh, self->hosts, authority.data, (unsigned)authority.size, host);
    return host;
}

static struct host *find_host(struct memory_frontier *self, gyre_slice authority) {
    struct host *host = known_host(self, authority);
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

gyre_slice gyre__spelled_authority(gyre_slice text) {
    size_t scheme = slice_starts_with(text, SLICE("http://"))    ? 7
                    : slice_starts_with(text, SLICE("https://")) ? 8
                                                                 : 0;
    if (!scheme) return SLICE("");
    text = slice_skip(text, scheme);
    return slice_between(text.data, memchr(text.data, '/', text.size) ?: slice_end(text));
}

/* Most URLs spell a host that is already known, and need no parsing yet. Those that are no URLs
 * share the host "". Returns NULL without memory. */
static struct host *host_of(struct memory_frontier *self, const gyre_url_entry *entry) {
    if (entry->error) return find_host(self, SLICE(""));
    gyre_slice spelled = gyre__spelled_authority(entry->text);
    struct host *host = spelled.size ? known_host(self, spelled) : NULL;
    if (host) return host;
    gyre_url *url = NULL;
    int err = gyre_url_parse(&url, entry->text.data, entry->text.size, NULL);
    if (err != -ENOMEM) host = find_host(self, err ? SLICE("") : url->authority);
    gyre_url_free(url);
    return host;
}

static void free_url(struct held_url *held) {
    gyre_timer_stop(&held->retry_timer);
    gyre_url_free(held->item.url);
    gyre_free(held->source);
    gyre_free(held);
}

static void remove_host(struct memory_frontier *self, struct host *host) {
    self->bytes -= sizeof *host + host->hh.keylen;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds `host`
    HASH_DELETE(hh, self->hosts, host);
    gyre_free(host);
}

int gyre__memory_frontier_push(gyre_frontier *frontier, const gyre_url_entry *entry) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    size_t size = entry->text.size + entry->out.size + entry->sha256.size;
    if (size > UINT32_MAX) return -GYRE_EURL_TOO_LONG;
    struct queued_url *queued = gyre_alloc(sizeof *queued + size);
    struct host *host = queued ? host_of(self, entry) : NULL;
    if (!host) {
        gyre_free(queued);
        return -ENOMEM;
    }
    queued->line = entry->line;
    queued->trail = entry->trail;
    queued->size = (uint32_t)entry->text.size;
    queued->out_size = (uint32_t)entry->out.size;
    queued->sha256_size = (uint32_t)entry->sha256.size;
    queued->error = entry->error;
    char *end = slice_copy(queued->text, entry->text);
    if (entry->out.size) end = slice_copy(end, entry->out);
    if (entry->sha256.size) slice_copy(end, entry->sha256);
    host->items++;
    self->items++;
    self->bytes += cost_of(queued);
    self->base.added++;
    enqueue(self, host, &host->queue, &queued->link);
    return 0;
}

static int add(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    int err = self->sealed ? -EPIPE : gyre_checkpoint();
    for (size_t i = 0; !err && i < count;)
        err = self->bytes >= FULL_BYTES ? gyre_waitlist_park(&self->producers, NULL)
                                        : gyre__memory_frontier_push(frontier, &entries[i++]);
    return err;
}

void gyre__memory_frontier_unseal(gyre_frontier *frontier) {
    ((struct memory_frontier *)frontier)->sealed = false;
}

static void seal(gyre_frontier *frontier) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    self->sealed = true;
    gyre_waitlist_wake_all(&self->consumers, 0);
}

/* Returns NULL, and takes nothing, without memory. */
static struct held_url *take_next(struct host *host) {
    if (!list_empty(&host->again))
        return container_of(list_shift(&host->again), struct held_url, link);
    struct queued_url *queued = container_of(host->queue.first, struct queued_url, link);
    /* The next was read far ahead, and has left the cache. */
    if (queued->link.next) __builtin_prefetch((char *)queued->link.next + 64);
    struct held_url *held = gyre_alloc(sizeof *held);
    if (!held) return NULL;
    gyre_url *url = NULL;
    int err = queued->error ?: gyre_url_parse(&url, queued->text, queued->size, NULL);
    if (err == -ENOMEM && !queued->error) {
        gyre_free(held);
        return NULL;
    }
    list_shift(&host->queue);
    gyre_slice text = {queued->text, queued->size}, out = {slice_end(text), queued->out_size};
    *held = (struct held_url){
        .item.entry =
            {text, out, {slice_end(out), queued->sha256_size}, queued->line, err, queued->trail},
        .item.url = url,
        .source = queued,
        .host = host,
    };
    return held;
}

static ssize_t lease(gyre_frontier *frontier, gyre_fetch_item **items, size_t max) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    int err = gyre_checkpoint();
    while (!err && list_empty(&self->round) && (self->items || !self->sealed))
        err = gyre_waitlist_park(&self->consumers, NULL);
    if (err) return err;
    size_t count = 0;
    for (gyre_link *turn; count < max && (turn = list_shift(&self->round));) {
        struct host *host = container_of(turn, struct host, turn);
        struct held_url *held = take_next(host);
        if (!held) {
            list_prepend(&self->round, turn);
            return count ? (ssize_t)count : -ENOMEM;
        }
        items[count++] = &held->item;
        host->on_network++;
        if (is_due(self, host)) list_append(&self->round, turn);
    }
    return (ssize_t)count;
}

static void pause_ended(void *arg) {
    struct host *host = arg;
    struct memory_frontier *self = host->frontier;
    host->resumes_at = 0;
    if (is_due(self, host)) join_round(self, host);
    if (host->items) return;
    remove_host(self, host);
    if (self->bytes <= REFILL_BYTES) gyre_waitlist_wake_all(&self->producers, 0);
}

static void pause_host(struct memory_frontier *self, struct host *host, int64_t until) {
    if (is_due(self, host)) list_remove(&self->round, &host->turn);
    host->resumes_at = until;
    gyre_timer_start(&host->pause_timer, until, pause_ended, host);
}

/* Its connection is free now. Among many hosts, that would be closed before its next turn came. */
static bool keeps_its_turn(const struct memory_frontier *self, struct host *host,
                           const gyre_fetch_item *item) {
    return HASH_COUNT(self->hosts) > FEW_HOSTS && !item->retry_at && item->result &&
           !item->result->error && ++host->served % URLS_PER_TURN;
}

static void release(gyre_frontier *frontier, gyre_fetch_item *item) {
    struct memory_frontier *self = (struct memory_frontier *)frontier;
    struct host *host = ((struct held_url *)item)->host;
    if (item->host_resumes_at > host->resumes_at) pause_host(self, host, item->host_resumes_at);
    bool was_due = is_due(self, host);
    host->on_network--;
    if (!was_due && is_due(self, host)) join_round(self, host);
    if (!is_due(self, host) || !keeps_its_turn(self, host, item)) return;
    list_remove(&self->round, &host->turn);
    list_prepend(&self->round, &host->turn);
}

static void retry_came(void *arg) {
    struct held_url *held = arg;
    struct memory_frontier *self = held->host->frontier;
    list_remove(&self->retrying, &held->link);
    enqueue(self, held->host, &held->host->again, &held->link);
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
        self->items--;
        if (--held->host->items == 0 && !held->host->resumes_at) remove_host(self, held->host);
        self->bytes -= cost_of(held->source);
        free_url(held);
    }
    if (self->bytes <= REFILL_BYTES) gyre_waitlist_wake_all(&self->producers, 0);
    if (!self->items && self->sealed) gyre_waitlist_wake_all(&self->consumers, 0);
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
        gyre_timer_stop(&host->pause_timer);
        free_urls(&host->again);
        list_for_each (link, &host->queue) {
            gyre_free(container_of(link, struct queued_url, link));
        }
        gyre_free(host);
    }
    gyre_free(self);
}

int gyre_memory_frontier_new(gyre_frontier **frontier, size_t per_host) {
    static const gyre_frontier_ops ops = {.add = add,
                                          .seal = seal,
                                          .lease = lease,
                                          .release = release,
                                          .finish = finish,
                                          .destroy = destroy};
    struct memory_frontier *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    self->base.ops = &ops;
    self->per_host = per_host ?: 8;
    *frontier = &self->base;
    return 0;
}
