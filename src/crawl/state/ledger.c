#include "crawl/state/ledger.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"

enum query {
    ADD_FOUND = SELECT_FETCHED + 1,
    ADD_FETCHED,
    READ
};

#define ROWS(condition) ("SELECT * FROM found LEFT JOIN fetched USING (id) WHERE " condition)
#define NEXT_ROWS(condition) ROWS("id > ? " condition " ORDER BY id LIMIT 1024")

static const struct database_format format = {
    .application_id = 0x47797243, /* "GyrC" */
    .version = 1,
    .schema = "CREATE TABLE found (id INTEGER PRIMARY KEY, url TEXT NOT NULL, "
              "referrer TEXT NOT NULL, depth INTEGER NOT NULL, skip INTEGER NOT NULL, "
              "counts INTEGER NOT NULL, marks INTEGER NOT NULL, root TEXT NOT NULL);"
              "CREATE TABLE fetched (id INTEGER PRIMARY KEY, status INTEGER NOT NULL, "
              "bytes INTEGER NOT NULL, path TEXT NOT NULL, final_url TEXT NOT NULL)",
    .queries =
        {
            [SELECT_ALL] = NEXT_ROWS(""),
            [SELECT_SKIPPED] = NEXT_ROWS("AND skip"),
            [SELECT_FETCHED] = NEXT_ROWS("AND status NOT NULL"),
            [ADD_FOUND] = "INSERT INTO found VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            [ADD_FETCHED] = "INSERT OR REPLACE INTO fetched VALUES (?, ?, ?, ?, ?)",
            [READ] = ROWS("id = ?"),
        },
    .damaged = -GYRE_ECRAWL_DAMAGED,
    .newer = -GYRE_ECRAWL_NEWER,
    .exclusive = true,
};

static void keep(gyre_slice *text, char **out) {
    if (text->size) slice_copy(*out, *text);
    text->data = *out;
    *out += text->size;
}

struct row *gyre__row_new(uint32_t id, bool fetched, const gyre_frontier_memo *memo) {
    size_t size = sizeof(struct row) + memo->url.size + memo->trail.referrer.size +
                  memo->trail.root.size + memo->path.size + memo->final_url.size;
    struct row *row = gyre_alloc(size);
    if (!row) return NULL;
    *row = (struct row){.id = id, .fetched = fetched, .memo = *memo, .size = size};
    char *out = row->text;
    keep(&row->memo.url, &out);
    keep(&row->memo.trail.referrer, &out);
    keep(&row->memo.trail.root, &out);
    keep(&row->memo.path, &out);
    keep(&row->memo.final_url, &out);
    return row;
}

void gyre__rows_free(gyre_list *rows) {
    list_for_each (link, rows) {
        gyre_free(container_of(link, struct row, link));
    }
    *rows = (gyre_list){0};
}

int gyre__ledger_open(struct database *ledger, const char *folder, uint64_t identity) {
    char path[PATH_MAX + 64] = "";
    if (folder && !realpath(folder, path)) return last_error();
    if (folder) sprintf(path + strlen(path), "/.gyre/crawl-%016" PRIx64 ".sqlite", identity);
    return gyre__database_open(ledger, &format, path, false);
}

static sqlite3_stmt *bind_found(sqlite3_stmt *query, const gyre_frontier_memo *memo) {
    with_text(with_text(query, 2, memo->url), 3, memo->trail.referrer);
    sqlite3_bind_int64(query, 4, memo->trail.depth);
    sqlite3_bind_int(query, 5, (int)memo->trail.skip);
    sqlite3_bind_int(query, 6, memo->trail.counts);
    sqlite3_bind_int(query, 7, memo->trail.marks);
    return with_text(query, 8, memo->trail.root);
}

static sqlite3_stmt *bind_fetched(sqlite3_stmt *query, const gyre_frontier_memo *memo) {
    sqlite3_bind_int(query, 2, memo->status);
    sqlite3_bind_int64(query, 3, (int64_t)memo->bytes);
    return with_text(with_text(query, 4, memo->path), 5, memo->final_url);
}

int gyre__ledger_write(struct database *ledger, const gyre_list *rows) {
    if (list_empty(rows)) return 0;
    gyre__database_begin(ledger, true);
    list_for_each (link, rows) {
        const struct row *row = container_of(link, struct row, link);
        sqlite3_stmt *query = gyre__database_query(ledger, row->fetched ? ADD_FETCHED : ADD_FOUND);
        sqlite3_bind_int64(query, 1, row->id);
        gyre__database_step(ledger, (row->fetched ? bind_fetched : bind_found)(query, &row->memo));
    }
    return gyre__database_commit(ledger);
}

static bool is_within(sqlite3_stmt *query, int column, int64_t least, int64_t most) {
    int64_t value = sqlite3_column_int64(query, column);
    return value >= least && value <= most;
}

static int take_row(sqlite3_stmt *query, gyre_list *rows) {
    if (!is_within(query, 0, 1, UINT32_MAX) || !is_within(query, 3, 0, GYRE_TRAIL_DEPTH_MAX) ||
        !is_within(query, 4, 0, GYRE_SKIP_KINDS - 1))
        return -GYRE_ECRAWL_DAMAGED;
    bool fetched = sqlite3_column_type(query, 8) != SQLITE_NULL;
    const gyre_frontier_memo memo = {
        .url = column_bytes(query, 1),
        .trail = {.referrer = column_bytes(query, 2),
                  .depth = (uint32_t)sqlite3_column_int(query, 3),
                  .skip = (gyre_skip)sqlite3_column_int(query, 4),
                  .counts = sqlite3_column_int(query, 5),
                  .marks = (uint16_t)sqlite3_column_int(query, 6),
                  .root = column_bytes(query, 7)},
        .status = sqlite3_column_int(query, 8),
        .bytes = (uint64_t)sqlite3_column_int64(query, 9),
        .path = column_bytes(query, 10),
        .final_url = column_bytes(query, 11),
    };
    struct row *row = gyre__row_new((uint32_t)sqlite3_column_int64(query, 0), fetched, &memo);
    if (row) list_append(rows, &row->link);
    return row ? 0 : -ENOMEM;
}

int gyre__ledger_read(struct database *ledger, const uint32_t *ids, size_t count, gyre_list *rows) {
    if (!count) return 0;
    int err = 0;
    gyre__database_begin(ledger, false);
    for (size_t i = 0; !err && i < count; i++) {
        sqlite3_stmt *query = gyre__database_query(ledger, READ);
        sqlite3_bind_int64(query, 1, ids[i]);
        int found = gyre__database_step(ledger, query);
        err = found > 0 ? take_row(query, rows) : found ?: -GYRE_ECRAWL_DAMAGED;
    }
    return gyre__database_commit(ledger) ?: err;
}

int gyre__ledger_scan(struct database *ledger, enum selection selection, uint32_t after,
                      gyre_list *rows) {
    gyre__database_begin(ledger, false);
    sqlite3_stmt *query = gyre__database_query(ledger, (int)selection);
    sqlite3_bind_int64(query, 1, after);
    int err = 0;
    while (!err && gyre__database_step(ledger, query) > 0)
        err = take_row(query, rows);
    return gyre__database_commit(ledger) ?: err;
}

int gyre__ledger_clear(struct database *ledger) {
    return gyre__database_execute(ledger,
                                  "BEGIN; DELETE FROM found; DELETE FROM fetched; COMMIT; VACUUM");
}
