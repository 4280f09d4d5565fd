/* A loop's lookups, one entry to a name: it is queued, then asked, then cached until it expires. */
#include "io/dns_cache.h"

#include <gyre/clock.h>
#include <gyre/dns.h>
#include <gyre/error.h>
#include <gyre/park.h>

#define XXH_INLINE_ALL /* libgyre does not link xxHash */

#include "base/hash.h"
#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "io/dns_channel.h"
#include "io/endpoint.h"

enum {
    MAX_CACHED = 4096,
    MAX_ASKED = 64, /* their answers fit a socket's receive buffer */
    MAX_TTL = 3600,
    NOT_FOUND_TTL = 5,
    /* c-ares doubles its wait with each retry. Starting afresh sends more in the same time. */
    ASKS_PER_LOOKUP = 3,
};

struct entries {
    gyre_list list;
    size_t count;
};

struct cache {
    struct dns_channel channel;
    struct entry *by_name;
    struct entries queued, asked, cached; /* the last, from the least recently used */
    gyre_timer next_round;
};

struct entry {
    UT_hash_handle hh;
    struct dns_question question;
    struct cache *cache;
    struct entries *stage;
    gyre_link link;
    gyre_list requests;
    int asks;
    int64_t expires;
    struct dns_answer answer;
    char name[];
};

struct request {
    gyre_link link;
    gyre_wait wait;
    struct entry *entry;
    gyre_address *addresses;
    size_t capacity;
    uint16_t port;
};

static const char cache_key;

/* NULL takes the entry out of its stage. */
static void move_to(struct entries *stage, struct entry *entry) {
    if (entry->stage) {
        list_remove(&entry->stage->list, &entry->link);
        entry->stage->count--;
    }
    if (!(entry->stage = stage)) return;
    list_append(&stage->list, &entry->link);
    stage->count++;
}

static struct entry *first_of(const struct entries *stage) {
    return container_of(stage->list.first, struct entry, link);
}

// NOLINTBEGIN(readability-function-size,clang-analyzer-*): uthash's macros
static struct entry *find_entry(struct cache *self, gyre_slice name) {
    struct entry *entry;
    HASH_FIND(hh, self->by_name, name.data, (unsigned)name.size, entry);
    return entry;
}

static struct entry *add_entry(struct cache *self, gyre_slice name) {
    struct entry *entry = gyre_alloc_zeroed(sizeof *entry + name.size + 1);
    if (!entry) return NULL;
    entry->cache = self;
    slice_copy(entry->name, name);
    HASH_ADD_KEYPTR(hh, self->by_name, entry->name, (unsigned)name.size, entry);
    if (entry->hh.tbl) return entry;
    gyre_free(entry);
    return NULL;
}

static void discard(struct entry *entry) {
    move_to(NULL, entry);
    HASH_DELETE(hh, entry->cache->by_name, entry);
    gyre_free(entry);
}

static void destroy_cache(void *arg) {
    struct cache *self = arg;
    gyre__dns_channel_close(&self->channel);
    gyre_timer_stop(&self->next_round);
    while (self->by_name)
        discard(self->by_name);
    gyre_free(self);
}
// NOLINTEND(readability-function-size,clang-analyzer-*)

static int copy_answer(const struct request *request, const struct dns_answer *answer) {
    if (answer->result < 0) return answer->result;
    size_t count = min_size((size_t)answer->result, request->capacity);
    for (size_t i = 0; i < count; i++) {
        union dns_address found = answer->addresses[i];
        found.ipv4.sin_port = htons(request->port); /* both families have it in one place */
        request->addresses[i] = found.ipv4.sin_family == AF_INET
                                    ? (gyre_address){.size = sizeof found.ipv4, .ipv4 = found.ipv4}
                                    : (gyre_address){.size = sizeof found.ipv6, .ipv6 = found.ipv6};
    }
    return (int)count;
}

static int seconds_to_keep(const struct dns_answer *answer) {
    if (answer->result == -GYRE_EDNS_NOT_FOUND) return NOT_FOUND_TTL;
    if (answer->result < 0 || answer->doubtful) return 0;
    return answer->ttl < MAX_TTL ? answer->ttl : MAX_TTL;
}

static void finish(struct entry *entry) {
    for (gyre_link *link; (link = list_shift(&entry->requests));) {
        struct request *request = container_of(link, struct request, link);
        gyre_wake(&request->wait, copy_answer(request, &entry->answer));
    }
    struct entries *cached = &entry->cache->cached;
    int seconds = seconds_to_keep(&entry->answer);
    if (seconds <= 0) {
        discard(entry);
        return;
    }
    entry->expires = gyre_after(GYRE_SEC(seconds));
    move_to(cached, entry);
    if (cached->count > MAX_CACHED) discard(first_of(cached));
}

static void ask_queued(void *arg) {
    struct cache *self = arg;
    while (self->queued.count && self->asked.count < MAX_ASKED) {
        struct entry *entry = first_of(&self->queued);
        entry->asks++;
        move_to(&self->asked, entry);
        gyre__dns_channel_ask(&self->channel, entry->name, &entry->question);
    }
}

/* This runs inside c-ares, so further questions wait for a timer. */
static void answered(struct dns_question *question, const struct dns_answer *answer) {
    struct entry *entry = container_of(question, struct entry, question);
    struct cache *self = entry->cache;
    bool timed_out = answer->result == -GYRE_EDNS_TIMEOUT;
    if (!timed_out || !entry->answer.doubtful) entry->answer = *answer;
    if ((timed_out || answer->doubtful) && entry->asks < ASKS_PER_LOOKUP &&
        !list_empty(&entry->requests))
        move_to(&self->queued, entry);
    else
        finish(entry);
    if (self->queued.count) gyre_timer_start(&self->next_round, gyre_now(), ask_queued, self);
}

static int find_cache(struct cache **cache) {
    if ((*cache = gyre_loop_attached(&cache_key))) return 0;
    struct cache *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    gyre_timer_unref(&self->next_round);
    int err = gyre__dns_channel_open(&self->channel);
    if (err)
        gyre_free(self);
    else if ((err = gyre_loop_attach(&cache_key, self, destroy_cache)))
        destroy_cache(self);
    else
        *cache = self;
    return err;
}

int gyre_dns_set_servers(const char *servers) {
    struct cache *self;
    int err = *servers ? find_cache(&self) : -GYRE_EADDRESS;
    return err ?: gyre__dns_channel_set_servers(&self->channel, servers);
}

static gyre_abort withdraw(void *arg) {
    struct request *request = arg;
    struct entry *entry = request->entry;
    list_remove(&entry->requests, &request->link);
    if (list_empty(&entry->requests) && entry->stage == &entry->cache->queued) discard(entry);
    return GYRE_ABORTED;
}

static int await_answer(struct cache *self, struct request *request) {
    gyre_wait_init(&request->wait);
    list_append(&request->entry->requests, &request->link);
    ask_queued(self);
    gyre_loop_ref(gyre_loop_current());
    int result = gyre_park(&request->wait, withdraw, request);
    gyre_loop_unref(gyre_loop_current());
    return result;
}

int gyre__dns_look_up(const char *name, uint16_t port, gyre_address *addresses, size_t capacity) {
    char folded[HOST_TEXT_SIZE];
    gyre_slice key = {folded, strlen(name)};
    if (key.size >= sizeof folded) return -GYRE_EDNS_NOT_FOUND;
    for (size_t i = 0; i <= key.size; i++)
        folded[i] = ascii_lower(name[i]);
    struct cache *self;
    int err = find_cache(&self);
    if (err) return err;
    struct entry *entry = find_entry(self, key) ?: add_entry(self, key);
    if (!entry) return -ENOMEM;
    struct request request = {
        .entry = entry, .addresses = addresses, .capacity = capacity, .port = port};
    if (entry->stage == &self->cached && gyre_now() < entry->expires) {
        move_to(&self->cached, entry);
        return copy_answer(&request, &entry->answer);
    }
    if (list_empty(&entry->requests)) entry->asks = entry->stage == &self->asked;
    if (!entry->stage || entry->stage == &self->cached) {
        entry->question.answered = answered;
        move_to(&self->queued, entry);
    }
    return await_answer(self, &request);
}
