#include "crawl/state/sqlite_frontier.h"

#include <gyre/error.h>
#include <gyre/fetch.h>
#include <gyre/memory.h>
#include <gyre/task.h>

#include "base/list.h"
#include "base/slice.h"
#include "crawl/list/memory_frontier.h"
#include "crawl/naming.h"

static struct sqlite_frontier *self_of(gyre_frontier *frontier) {
    return (struct sqlite_frontier *)frontier;
}

/* A URL that was skipped can still be fetched for another link's sake, and one that has yet to be
 * lent can turn out nearer to a seed. */
static enum standing judge(struct sqlite_frontier *self, union sighting before, gyre_trail *trail) {
    bool nearer =
        before.standing == DEFERRED && before.depth > self->level && trail->depth < before.depth;
    if (before.standing > SKIPPED && !nearer) return UNSEEN;
    trail->counts &= !nearer;
    if (!trail->skip && trail->counts && self->pages >= self->plan.max_pages)
        trail->skip = GYRE_SKIP_MAX_PAGES;
    if (trail->skip) return before.standing == UNSEEN ? SKIPPED : UNSEEN;
    return self->plan.by_level && trail->depth > self->level ? DEFERRED : ADMITTED;
}

static int add_one(struct sqlite_frontier *self, const gyre_url_entry *entry) {
    if (!entry->trail) return -EINVAL;
    if (entry->error) {
        self->base.added++;
        return gyre__lanes_add_faulty(self, entry);
    }
    uint64_t *value = gyre__table_add(&self->seen, key_of(entry->text, self->seed));
    if (!value) return -ENOMEM;
    union sighting before = {*value};
    gyre_trail trail = *entry->trail;
    enum standing standing = judge(self, before, &trail);
    if (standing == UNSEEN) return 0;
    if (self->last_row == UINT32_MAX) return -EOVERFLOW;

    uint32_t id = ++self->last_row;
    *value = (union sighting){.row = id,
                              .depth = trail.depth & GYRE_TRAIL_DEPTH_MAX,
                              .standing = standing & 0xff}
                 .value;
    const gyre_frontier_memo memo = {.url = entry->text, .trail = trail};
    int err = gyre__ledger_note(self, id, false, &memo);
    self->skipped += standing == SKIPPED;
    if (err || standing == SKIPPED) return err;
    self->pages += trail.counts;
    self->base.added += before.standing != DEFERRED;
    return gyre__lanes_add(self, id, &memo, standing);
}

static int add(gyre_frontier *frontier, const gyre_url_entry *entries, size_t count) {
    struct sqlite_frontier *self = self_of(frontier);
    int err = gyre__ledger_wait_for_room(self);
    if (err) return err;
    for (size_t i = 0; !err && i < count; i++)
        err = add_one(self, &entries[i]);
    return gyre__ledger_carry_on(self, err);
}

static void seal(gyre_frontier *frontier) {
    struct sqlite_frontier *self = self_of(frontier);
    self->sealed = true;
    if (!self->error) gyre__memory_frontier_unseal(self->window);
    gyre__ledger_carry_on(self, gyre__lanes_advance(self));
}

static ssize_t lease(gyre_frontier *frontier, gyre_fetch_item **items, size_t max) {
    struct sqlite_frontier *self = self_of(frontier);
    return self->error ?: self->window->ops->lease(self->window, items, max) ?: self->error;
}

static void release(gyre_frontier *frontier, gyre_fetch_item *item) {
    gyre_frontier *window = self_of(frontier)->window;
    window->ops->release(window, item);
}

/* What failed or was skipped only now stays open in the ledger, for a later run to try. */
static int note_outcome(struct sqlite_frontier *self, const struct row *row,
                        const gyre_fetch_result *result) {
    if (result->error || result->skip || self->error) return 0;
    gyre_slice path = slice_of(result->path ?: "");
    const gyre_frontier_memo memo = {
        .status = result->status,
        .bytes = result->bytes,
        .path = slice_skip(path, slice_starts_with(path, self->prefix) ? self->prefix.size : 0),
        .final_url = result->redirects ? result->final_url : SLICE(""),
    };
    return gyre__ledger_note(self, row->id, true, &memo);
}

static int finish(gyre_frontier *frontier, gyre_fetch_item *const *items, size_t count) {
    struct sqlite_frontier *self = self_of(frontier);
    int err = 0;
    for (size_t i = 0; i < count; i++) {
        struct row *row = container_of(items[i]->entry.trail, struct row, memo.trail);
        bool ended = !items[i]->retry_at;
        if (ended && !err) err = note_outcome(self, row, items[i]->result);
        self->window->ops->finish(self->window, &items[i], 1);
        if (ended) gyre__lanes_remove(self, row);
    }
    return gyre__ledger_carry_on(self, err ?: gyre__lanes_advance(self));
}

static int clear_ledger(void *ledger) {
    return gyre__ledger_clear(ledger);
}

static int conclude(gyre_frontier *frontier) {
    struct sqlite_frontier *self = self_of(frontier);
    gyre__rows_free(&self->unwritten);
    self->unwritten_bytes = 0;
    int err = gyre__ledger_drain(self);
    return err || !self->folder ? err : gyre_blocking(clear_ledger, &self->ledger);
}

static int close_ledger(void *ledger) {
    gyre__database_close(ledger);
    return 0;
}

static void destroy(gyre_frontier *frontier) {
    struct sqlite_frontier *self = self_of(frontier);
    if (self->window) gyre__ledger_drain(self);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    if (gyre_blocking(close_ledger, &self->ledger) != 0) close_ledger(&self->ledger);
    gyre_scope_end(&shield);
    gyre_frontier_free(self->window);
    gyre__lanes_free(self);
    gyre__rows_free(&self->unwritten);
    gyre__table_free(&self->seen);
    gyre_free(self);
}

static int open_ledger(void *arg) {
    struct sqlite_frontier *self = arg;
    return gyre__ledger_open(&self->ledger, self->folder, self->plan.identity);
}

int gyre_sqlite_frontier_new(gyre_frontier **frontier, const char *folder,
                             const gyre_frontier_plan *plan) {
    static const gyre_frontier_ops ops = {
        add, seal, lease, release, finish, destroy, gyre__sqlite_frontier_review, conclude};
    if (folder && !*folder) return -ENOENT;
    struct sqlite_frontier *self = gyre_alloc_zeroed(sizeof *self + strlen(folder ?: "") + 2);
    if (!self) return -ENOMEM;
    self->base.ops = &ops;
    self->plan = *plan;
    self->plan.per_host = plan->per_host ?: 8;
    self->plan.max_pages = plan->max_pages ?: UINT64_MAX;
    self->seed = gyre_random();
    self->folder = folder ? self->text : NULL;
    self->prefix = folder ? gyre__folder_prefix(self->text, slice_of(folder)) : SLICE("");
    int err = gyre_memory_frontier_new(&self->window, self->plan.per_host);
    if (!err) err = gyre_blocking(open_ledger, self);
    if (!err && folder) err = gyre__sqlite_frontier_load(self);
    if (err)
        destroy(&self->base);
    else
        *frontier = &self->base;
    return err;
}
