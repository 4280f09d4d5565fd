/* Entries on their way into the outbox. */
#include <gyre/error.h>
#include <gyre/task.h>

#include "crawl/redis/frontier.h"

enum {
    OUTBOX_LIMIT = 128 * 1024,
    LOCAL_LIMIT = 1024,
};

/* Whether the server has just had a link that is the same in all that it judges by. */
static bool was_sent(struct redis_frontier *self, gyre_slice url, const gyre_trail *trail) {
    uint64_t key = key_of(url, self->salt);
    uint64_t mark = key ^ ((uint64_t)(self->by_level ? trail->depth : 0) << 40 |
                           (uint64_t)trail->skip << 33 | (uint64_t)trail->counts << 32);
    uint64_t *slot = &self->recent[key % RECENT_LINKS], before = *slot;
    *slot = mark;
    return before == mark;
}

/* A list may ask for one URL under two names. */
static void put_addition(struct redis_frontier *self, const gyre_url_entry *entry, gyre_slice url,
                         gyre_slice host) {
    uint64_t seed = self->salt;
    if (entry->out.size || entry->sha256.size)
        seed = key_of(entry->out, key_of(entry->sha256, seed));
    XXH128_hash_t key = XXH3_128bits_withSeed(url.data, url.size, seed);
    put_number(&self->outbox, 'a', 1);
    put_number(&self->outbox, key.low64, 8);
    put_number(&self->outbox, key.high64, 4);
    put_text(&self->outbox, host);
    gyre__put_record(self, &self->outbox, entry, url, NULL);
    self->outbox_has_input |= !self->sealed;
    gyre__sync_soon(self);
}

/* There is no telling where in such a text a password may be, so it is lent here alone. */
static int add_faulty(struct redis_frontier *self, const gyre_url_entry *entry, int error) {
    struct writer text = {0};
    gyre__put_record(self, &text, entry, entry->text, NULL);
    struct loan *loan;
    int err =
        text.error
            ?: gyre__loan_new(self, slice_skip(gyre_buffer_bytes(text.bytes), TEXT_SIZE_WIDTH),
                              error, &loan);
    gyre_buffer_free(text.bytes);
    if (err) return err;
    loan->is_local = true;
    self->local_count++;
    gyre__sync_count(self);
    gyre_waitlist_wake_all(&self->changed, 0);
    return 0;
}

static int add_wanted(struct redis_frontier *self, const gyre_url_entry *entry) {
    gyre_url *url;
    int err = gyre_url_parse(&url, entry->text.data, entry->text.size, NULL);
    if (err) return err == -ENOMEM ? err : add_faulty(self, entry, err);
    struct writer hidden = {0};
    if (url->password.size) err = gyre__password_hide(self, url, &hidden);
    if (!err)
        put_addition(self, entry, hidden.bytes ? gyre_buffer_bytes(hidden.bytes) : entry->text,
                     url->authority);
    gyre_buffer_free(hidden.bytes);
    gyre_url_free(url);
    return err;
}

static int add_one(struct redis_frontier *self, const gyre_url_entry *entry) {
    const gyre_trail *trail = entry->trail;
    if (self->client.options.is_list == (trail != NULL)) return -EINVAL;
    if (entry->error) return add_faulty(self, entry, entry->error);
    if (trail && was_sent(self, entry->text, trail)) return 0;
    if (!trail || !trail->skip) return add_wanted(self, entry);
    put_addition(self, entry, entry->text, SLICE(""));
    return 0;
}

static bool is_full(const struct redis_frontier *self) {
    return gyre_buffer_bytes(self->outbox.bytes).size > OUTBOX_LIMIT ||
           (self->client.options.is_list && self->local_count > LOCAL_LIMIT);
}

int gyre__redis_add(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    struct redis_frontier *self = (struct redis_frontier *)frontier;
    int err = self->sealed && self->client.options.is_list ? -EPIPE : gyre_checkpoint();
    for (size_t i = 0; !err && !self->error && i < count;)
        err =
            is_full(self) ? gyre_waitlist_park(&self->changed, NULL) : add_one(self, &entries[i++]);
    return err ?: self->error ?: self->outbox.error;
}
