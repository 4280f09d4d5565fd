/* Which rows are in the window. Each host has a share of it, so a slow one holds up no other. */
#include <gyre/error.h>
#include <gyre/memory.h>
#include <string.h>

#include "base/list.h"
#include "base/util.h"
#include "crawl/list/memory_frontier.h"
#include "crawl/state/sqlite_frontier.h"

enum {
    LARGE_SHARE = 2048,      /* rows */
    CROWDED_BYTES = 8 << 20, /* beyond this a host gets little more than it can use at once */
    FULL_BYTES = 32 << 20,
};

static size_t share_of(const struct sqlite_frontier *self) {
    size_t needed = 2 * self->plan.per_host;
    return self->window_bytes < CROWDED_BYTES ? max_size(needed, LARGE_SHARE) : needed;
}

static struct lane *lane_of(struct sqlite_frontier *self, gyre_slice url) {
    uint64_t *value =
        gyre__table_add(&self->lanes, key_of(gyre__spelled_authority(url), self->seed));
    if (value && !*value) *value = (uintptr_t)gyre_alloc_zeroed(sizeof(struct lane));
    return value ? pointer_in(*value) : NULL;
}

static void check_hunger(struct sqlite_frontier *self, struct lane *lane) {
    if (lane->hungry || !lane->waiting || lane->in_window + lane->being_read > share_of(self) / 2)
        return;
    lane->hungry = true;
    list_append(&self->hungry, &lane->link);
}

/* Takes over the row, which may be NULL for want of memory. */
static int enter_window(struct sqlite_frontier *self, struct lane *lane, struct row *row,
                        gyre_url_entry entry) {
    if (!row || !lane) {
        gyre_free(row);
        return -ENOMEM;
    }
    entry.text = row->memo.url;
    entry.trail = &row->memo.trail;
    row->lane = lane;
    lane->in_window++;
    self->window_bytes += row->size;
    list_append(&self->in_window, &row->link);
    return gyre__memory_frontier_push(self->window, &entry);
}

static int wait_in_lane(struct sqlite_frontier *self, struct lane *lane, uint32_t id) {
    int err = gyre_buffer_append(&lane->waiting, &id, sizeof id);
    check_hunger(self, lane);
    return err;
}

int gyre__lanes_add(struct sqlite_frontier *self, uint32_t id, const gyre_frontier_memo *memo,
                    enum standing standing) {
    struct lane *lane = lane_of(self, memo->url);
    if (!lane) return -ENOMEM;
    if (standing == DEFERRED) {
        const struct deferred_row deferred = {lane, id, memo->trail.depth};
        return gyre_buffer_append(&self->deferred, &deferred, sizeof deferred);
    }
    self->open++;
    if (lane->waiting || lane->being_read || lane->in_window >= share_of(self) ||
        self->window_bytes >= FULL_BYTES)
        return wait_in_lane(self, lane, id);
    return enter_window(self, lane, gyre__row_new(id, false, memo), (gyre_url_entry){0});
}

int gyre__lanes_add_faulty(struct sqlite_frontier *self, const gyre_url_entry *entry) {
    const gyre_frontier_memo memo = {.url = entry->text, .trail = *entry->trail};
    self->open++;
    return enter_window(self, lane_of(self, (gyre_slice){"", 0}), gyre__row_new(0, false, &memo),
                        (gyre_url_entry){.line = entry->line, .error = entry->error});
}

void gyre__lanes_remove(struct sqlite_frontier *self, struct row *row) {
    self->open--;
    self->window_bytes -= row->size;
    row->lane->in_window--;
    check_hunger(self, row->lane);
    list_remove(&self->in_window, &row->link);
    gyre_free(row);
}

void gyre__lanes_plan_reads(struct sqlite_frontier *self) {
    size_t count = 0, share = share_of(self);
    while (count < READS_PER_BATCH && self->window_bytes < FULL_BYTES &&
           !list_empty(&self->hungry)) {
        struct lane *lane = container_of(list_shift(&self->hungry), struct lane, link);
        lane->hungry = false;
        while (count < READS_PER_BATCH && lane->waiting &&
               lane->in_window + lane->being_read < share) {
            memcpy(&self->batch.ids[count], gyre_buffer_bytes(lane->waiting).data,
                   sizeof(uint32_t));
            gyre_buffer_consume(&lane->waiting, sizeof(uint32_t));
            lane->being_read++;
            self->batch.lanes[count++] = lane;
        }
    }
    self->batch.read_count = count;
}

/* A row is out of date if its URL has since been found nearer to a seed. */
int gyre__lanes_take_reads(struct sqlite_frontier *self) {
    int err = 0;
    for (size_t i = 0; !err && !list_empty(&self->batch.read); i++) {
        struct row *row = container_of(list_shift(&self->batch.read), struct row, link);
        struct lane *lane = self->batch.lanes[i];
        lane->being_read--;
        if (sighting_of(self, row->memo.url).row == row->id) {
            err = enter_window(self, lane, row, (gyre_url_entry){0});
        } else {
            gyre_free(row);
            self->open--;
        }
        check_hunger(self, lane);
    }
    return err;
}

int gyre__lanes_advance(struct sqlite_frontier *self) {
    if (self->open || !self->sealed) return 0;
    if (!self->deferred) {
        self->window->ops->seal(self->window);
        return 0;
    }
    struct deferred_row *rows = (struct deferred_row *)self->deferred->data;
    size_t count = self->deferred->end / sizeof *rows, kept = 0;
    self->level = UINT32_MAX;
    for (size_t i = 0; i < count; i++)
        if (rows[i].depth < self->level) self->level = rows[i].depth;
    int err = 0;
    for (size_t i = 0; !err && i < count; i++) {
        if (rows[i].depth > self->level) {
            rows[kept++] = rows[i];
        } else {
            self->open++;
            err = wait_in_lane(self, rows[i].lane, rows[i].row);
        }
    }
    self->deferred->end = kept * sizeof *rows;
    gyre_buffer_consume(&self->deferred, 0);
    return err;
}

static void free_lane(void *lane) {
    gyre_buffer_free(((struct lane *)lane)->waiting);
    gyre_free(lane);
}

void gyre__lanes_free(struct sqlite_frontier *self) {
    gyre__table_free_with(&self->lanes, free_lane);
    gyre__rows_free(&self->in_window);
    gyre_buffer_free(self->deferred);
}
