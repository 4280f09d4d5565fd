/* A crawl's scope, as the workers tell each other of it: see roots.lua. */
#include "crawl/redis/frontier.h"

static void tell(gyre_frontier *frontier, gyre_slice root) {
    struct redis_frontier *self = (struct redis_frontier *)frontier;
    put_number(&self->outbox, 't', 1);
    put_text(&self->outbox, root);
    gyre__sync_soon(self);
}

static void settle(gyre_frontier *frontier, const gyre_fetch_item *item) {
    struct redis_frontier *self = (struct redis_frontier *)frontier;
    put_number(&self->outbox, 's', 1);
    put_bytes(&self->outbox, ((const struct loan *)item)->ticket, TICKET_SIZE);
    gyre__sync_soon(self);
}

static bool is_unsettled(const struct redis_frontier *self, gyre_slice authority) {
    struct reader hosts = {.rest = gyre_buffer_bytes(self->roots.unsettled_hosts)};
    while (hosts.rest.size && !hosts.broken)
        if (slice_equal(take_text(&hosts), authority)) return true;
    return false;
}

/* Other seeds may have been lent since a seed was, so that needs an answer that is newer. */
static int await(gyre_frontier *frontier, const gyre_fetch_item *item) {
    struct redis_frontier *self = (struct redis_frontier *)frontier;
    uint64_t call = item->entry.trail->depth ? 0 : self->sync.calls + 1;
    if (call) gyre__sync_soon(self);
    int err = 0;
    while (!err && (self->sync.answered < call || is_unsettled(self, item->url->authority)))
        err = self->error ?: gyre_waitlist_park(&self->changed, NULL);
    return err;
}

static int learn(gyre_frontier *frontier, int (*fn)(void *arg, gyre_slice root), void *arg) {
    struct redis_frontier *self = (struct redis_frontier *)frontier;
    struct reader roots = {.rest = gyre_buffer_bytes(self->roots.unread)};
    int err = 0;
    while (!err && roots.rest.size && !roots.broken)
        err = fn(arg, take_text(&roots));
    if (!err) gyre_buffer_consume(&self->roots.unread, SIZE_MAX);
    return err;
}

const gyre_frontier_roots gyre__redis_roots = {tell, settle, await, learn};

static int keep_list(gyre_buffer **kept, struct reader *reply) {
    gyre_slice list = take_bytes(reply, take_number(reply, 4));
    return list.size ? gyre_buffer_append(kept, list.data, list.size) : 0;
}

int gyre__roots_take(struct redis_frontier *self, struct reader *reply) {
    self->roots.heard = take_number(reply, 6);
    gyre_buffer_consume(&self->roots.unsettled_hosts, SIZE_MAX);
    return keep_list(&self->roots.unread, reply) ?: keep_list(&self->roots.unsettled_hosts, reply);
}
