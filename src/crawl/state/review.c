/* Going through the ledger: to take up a crawl, and to tell of its URLs at the end. */
#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/system.h>
#include <gyre/task.h>
#include <limits.h>
#include <stdio.h>

#include "base/list.h"
#include "base/slice.h"
#include "crawl/state/sqlite_frontier.h"

struct scan {
    struct sqlite_frontier *frontier;
    enum selection selection;
    int (*take)(struct scan *scan, struct row *row);
    const gyre_system *system;
    uint32_t after;
    gyre_list rows;
    gyre_review which;
    gyre_review_fn fn;
    void *arg;
};

static bool is_still_there(const struct scan *self, gyre_slice within) {
    char path[PATH_MAX];
    struct stat status;
    return snprintf(path, sizeof path, "%s%.*s", self->frontier->folder, (int)within.size,
                    within.data) < PATH_MAX &&
           self->system->fstatat(AT_FDCWD, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Files that were deleted since the crawl stopped have to be fetched again. */
static int read_more(void *arg) {
    struct scan *self = arg;
    int err = gyre__ledger_scan(&self->frontier->ledger, self->selection, self->after, &self->rows);
    if (self->selection != SELECT_ALL) return err;
    list_for_each (link, &self->rows) {
        struct row *row = container_of(link, struct row, link);
        if (row->memo.path.size && !is_still_there(self, row->memo.path)) row->fetched = false;
    }
    return err;
}

static int scan_all(struct scan *self) {
    self->system = gyre_system_current();
    int err = 0;
    for (bool more = true; more && !err;) {
        /* One thread at a time has the ledger, and the last rows' taker may have added to it. */
        err = gyre__ledger_drain(self->frontier) ?: gyre_blocking(read_more, self);
        more = !list_empty(&self->rows);
        list_for_each (link, &self->rows) {
            struct row *row = container_of(link, struct row, link);
            self->after = row->id;
            if (!err) err = self->take(self, row);
        }
        gyre__rows_free(&self->rows);
    }
    return err;
}

static int load_row(struct scan *scan, struct row *row) {
    struct sqlite_frontier *self = scan->frontier;
    const gyre_trail *trail = &row->memo.trail;
    uint64_t *value = gyre__table_add(&self->seen, key_of(row->memo.url, self->seed));
    if (!value) return -ENOMEM;
    enum standing before = (union sighting){*value}.standing;
    enum standing standing = trail->skip           ? SKIPPED
                             : row->fetched        ? FETCHED_EARLIER
                             : self->plan.by_level ? DEFERRED
                                                   : ADMITTED;
    *value = (union sighting){.row = row->id,
                              .depth = trail->depth & GYRE_TRAIL_DEPTH_MAX,
                              .standing = standing & 0xff}
                 .value;
    self->last_row = row->id;
    self->skipped += standing == SKIPPED;
    self->fetched_earlier += standing == FETCHED_EARLIER;
    self->pages += trail->counts && standing != SKIPPED;
    self->base.added -= before == DEFERRED;
    if (standing == SKIPPED || standing == FETCHED_EARLIER) return 0;
    self->base.added++;
    return gyre__lanes_add(self, row->id, &row->memo, standing);
}

int gyre__sqlite_frontier_load(struct sqlite_frontier *self) {
    return scan_all(&(struct scan){.frontier = self, .selection = SELECT_ALL, .take = load_row});
}

static int show_row(struct scan *scan, struct row *row) {
    struct sqlite_frontier *self = scan->frontier;
    union sighting sighting = sighting_of(self, row->memo.url);
    if (sighting.row != row->id ||
        (scan->which == GYRE_REVIEW_EARLIER && sighting.standing != FETCHED_EARLIER))
        return 0;
    if (!row->memo.path.size) return scan->fn(scan->arg, &row->memo);
    gyre_buffer *path = gyre_buffer_new(self->prefix.size + row->memo.path.size);
    if (!path) return -ENOMEM;
    row->memo.path =
        slice_between(path->data, slice_copy(slice_copy(path->data, self->prefix), row->memo.path));
    int err = scan->fn(scan->arg, &row->memo);
    gyre_buffer_free(path);
    return err;
}

int gyre__sqlite_frontier_review(gyre_frontier *frontier, gyre_review which, gyre_review_fn fn,
                                 void *arg) {
    struct sqlite_frontier *self = (struct sqlite_frontier *)frontier;
    if ((which == GYRE_REVIEW_SKIPPED && !self->skipped) ||
        (which == GYRE_REVIEW_EARLIER && !self->fetched_earlier))
        return 0;
    struct scan scan = {
        .frontier = self,
        .selection = which == GYRE_REVIEW_SKIPPED ? SELECT_SKIPPED : SELECT_FETCHED,
        .take = show_row,
        .which = which,
        .fn = fn,
        .arg = arg,
    };
    return scan_all(&scan);
}
