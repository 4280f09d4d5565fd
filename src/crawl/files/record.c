#include "crawl/files/record.h"

#include <gyre/error.h>
#include <gyre/memory.h>

#include "crawl/database.h"

enum query {
    FIND_PATH,
    FIND_RENAMED,
    ANY_FILE,
    ANY_RENAMED,
    ADD,
    REPLACE,
    REMOVE,
};

static const struct database_format format = {
    .application_id = 0x47797265, /* "Gyre" */
    .version = 1,
    /* A URL's ordinary name follows from the URL, so only the others need an index. A new file then
     * costs one insertion. */
    .schema = "CREATE TABLE files ("
              "path TEXT PRIMARY KEY, url TEXT NOT NULL, renamed INTEGER NOT NULL, "
              "size INTEGER NOT NULL, digest INTEGER NOT NULL, "
              "earlier_size INTEGER NOT NULL, earlier_digest INTEGER NOT NULL, "
              "chosen INTEGER NOT NULL, notes BLOB, written_at INTEGER NOT NULL, "
              "original_size INTEGER NOT NULL, original_digest INTEGER NOT NULL) WITHOUT ROWID;"
              "CREATE UNIQUE INDEX renamed_urls ON files (url, renamed) WHERE renamed",
    .queries =
        {
            [FIND_PATH] = "SELECT * FROM files WHERE path = ?",
            [FIND_RENAMED] = "SELECT * FROM files WHERE url = ? AND renamed = ? AND renamed",
            [ANY_FILE] = "SELECT * FROM files LIMIT 1",
            [ANY_RENAMED] = "SELECT 1 FROM files INDEXED BY renamed_urls WHERE renamed LIMIT 1",
            [ADD] = "INSERT OR IGNORE INTO files VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
            [REPLACE] = "INSERT OR REPLACE INTO files VALUES (?,?,?,?,?,?,?,?,?,?,?,?)",
            [REMOVE] = "DELETE FROM files WHERE path = ?",
        },
    .damaged = -GYRE_ERECORD_DAMAGED,
    .newer = -GYRE_ERECORD_NEWER,
};

struct record {
    struct database database;
    sqlite3_stmt *reserve; /* prepared when first needed */
    bool any_renamed, was_empty;
};

static sqlite3_stmt *start(struct record *self, enum query query) {
    return gyre__database_query(&self->database, (int)query);
}

static int run(struct record *self, sqlite3_stmt *query) {
    return gyre__database_step(&self->database, query);
}

/* Reads one path down the table and down its index, so that gross damage shows before any download.
 * A full check would take time in proportion to the record. */
static int probe(struct record *self) {
    int err = gyre__record_begin_reading(self);
    if (err) return err;
    self->was_empty = run(self, start(self, ANY_FILE)) == 0;
    return gyre__record_commit(self);
}

int gyre__record_open(struct record **record, const char *path, bool durable) {
    struct record *self = gyre_alloc_zeroed(sizeof *self);
    if (!self) return -ENOMEM;
    int err = gyre__database_open(&self->database, &format, path, durable) ?: probe(self);
    if (err)
        gyre__record_close(self);
    else
        *record = self;
    return err;
}

void gyre__record_close(struct record *self) {
    if (self) gyre__database_close(&self->database);
    gyre_free(self);
}

bool gyre__record_was_empty(const struct record *self) {
    return self->was_empty;
}

static int begin(struct record *self, bool writes) {
    gyre__database_begin(&self->database, writes);
    self->any_renamed = run(self, start(self, ANY_RENAMED)) != 0;
    return self->database.failure ? gyre__record_commit(self) : 0;
}

int gyre__record_begin(struct record *self) {
    return begin(self, true);
}

int gyre__record_begin_reading(struct record *self) {
    return begin(self, false);
}

int gyre__record_commit(struct record *self) {
    return gyre__database_commit(&self->database);
}

static struct contents column_contents(sqlite3_stmt *query, int index) {
    return (struct contents){.size = sqlite3_column_int64(query, index),
                             .digest = (uint64_t)sqlite3_column_int64(query, index + 1)};
}

static int find(struct record *self, enum query which, gyre_slice key, struct record_row *row) {
    sqlite3_stmt *query = with_text(start(self, which), 1, key);
    int found = run(self, query);
    if (found <= 0) return found;
    *row = (struct record_row){
        .path = column_bytes(query, 0),
        .url = column_bytes(query, 1),
        .renamed = (enum renaming)sqlite3_column_int(query, 2),
        .contents = column_contents(query, 3),
        .earlier = column_contents(query, 5),
        .chosen = sqlite3_column_int(query, 7),
        .notes = column_bytes(query, 8),
        .original = column_contents(query, 10),
    };
    row->contents.written_at = sqlite3_column_int64(query, 9);
    return 1;
}

int gyre__record_find_path(struct record *self, gyre_slice path, struct record_row *row) {
    return find(self, FIND_PATH, path, row);
}

int gyre__record_find_renamed(struct record *self, gyre_slice url, enum renaming layout,
                              struct record_row *row) {
    if (!self->any_renamed) return 0;
    sqlite3_bind_int(start(self, FIND_RENAMED), 2, (int)layout);
    return find(self, FIND_RENAMED, url, row);
}

static int insert(struct record *self, enum query which, const struct record_row *row) {
    sqlite3_stmt *query = with_text(with_text(start(self, which), 1, row->path), 2, row->url);
    sqlite3_bind_int(query, 3, (int)row->renamed);
    sqlite3_bind_int64(query, 4, row->contents.size);
    sqlite3_bind_int64(query, 5, (int64_t)row->contents.digest);
    sqlite3_bind_int64(query, 6, row->earlier.size);
    sqlite3_bind_int64(query, 7, (int64_t)row->earlier.digest);
    sqlite3_bind_int(query, 8, row->chosen);
    sqlite3_bind_blob(query, 9, row->notes.data, (int)row->notes.size, SQLITE_STATIC);
    sqlite3_bind_int64(query, 10, row->contents.written_at);
    sqlite3_bind_int64(query, 11, row->original.size);
    sqlite3_bind_int64(query, 12, (int64_t)row->original.digest);
    self->any_renamed |= row->renamed != NOT_RENAMED;
    return run(self, query);
}

int gyre__record_add(struct record *self, const struct record_row *row) {
    int err = insert(self, ADD, row);
    return err ? err : sqlite3_changes(self->database.db);
}

int gyre__record_replace(struct record *self, const struct record_row *row) {
    return insert(self, REPLACE, row);
}

int gyre__record_remove(struct record *self, gyre_slice path) {
    return run(self, with_text(start(self, REMOVE), 1, path));
}

/* A temporary table, which moves to a file as it grows, so that memory stays flat. */
int gyre__record_reserve(struct record *self, gyre_slice path, uint64_t url_hash) {
    static const char sql[] = "INSERT INTO reserved VALUES (?, ?) "
                              "ON CONFLICT DO UPDATE SET url = url WHERE url = excluded.url";
    struct database *database = &self->database;
    int err = 0;
    if (!self->reserve)
        err = gyre__database_execute(database, "CREATE TEMP TABLE IF NOT EXISTS reserved "
                                               "(path TEXT PRIMARY KEY, url INTEGER) WITHOUT ROWID")
                  ?: gyre__database_error(
                         database, sqlite3_prepare_v2(database->db, sql, -1, &self->reserve, NULL));
    if (err) return err;
    sqlite3_bind_int64(with_text(self->reserve, 1, path), 2, (int64_t)url_hash);
    return run(self, self->reserve) ?: sqlite3_changes(self->database.db) ? 0 : -GYRE_ENAME_TAKEN;
}
