#include "crawl/record.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <sqlite3.h>

enum {
    FORMAT_VERSION = 1,
    APPLICATION_ID = 0x47797265, /* "Gyre" */
    BUSY_TIMEOUT_MS = 120000,
    BUSY_PAUSE_MS = 5,
};

/* A URL's ordinary name follows from the URL, so only the others need an index. A new file then
 * costs one insertion. */
static const char schema[] =
    "CREATE TABLE files ("
    "path TEXT PRIMARY KEY, url TEXT NOT NULL, renamed INTEGER NOT NULL, "
    "size INTEGER NOT NULL, digest INTEGER NOT NULL, "
    "earlier_size INTEGER NOT NULL, earlier_digest INTEGER NOT NULL, "
    "chosen INTEGER NOT NULL, notes BLOB, written_at INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE UNIQUE INDEX renamed_urls ON files (url, renamed) WHERE renamed;"
    "PRAGMA application_id = %d; PRAGMA user_version = %d;";

enum query {
    BEGIN,
    BEGIN_READING,
    COMMIT,
    ROLLBACK,
    FIND_PATH,
    FIND_RENAMED,
    ANY_FILE,
    ANY_RENAMED,
    ADD,
    REPLACE,
    REMOVE,
    QUERIES
};

static const char *const query_text[QUERIES] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [BEGIN_READING] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [FIND_PATH] = "SELECT * FROM files WHERE path = ?",
    [FIND_RENAMED] = "SELECT * FROM files WHERE url = ? AND renamed = ? AND renamed",
    [ANY_FILE] = "SELECT * FROM files LIMIT 1",
    [ANY_RENAMED] = "SELECT 1 FROM files INDEXED BY renamed_urls WHERE renamed LIMIT 1",
    [ADD] = "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [REPLACE] = "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [REMOVE] = "DELETE FROM files WHERE path = ?",
};

struct record {
    sqlite3 *db;
    sqlite3_stmt *queries[QUERIES];
    sqlite3_stmt *showing; /* the query whose row the caller may still be reading */
    sqlite3_stmt *reserve; /* prepared when first needed */
    bool any_renamed, durable, was_empty;
    int failure; /* in this transaction, which SQLite may have rolled back by itself */
};

static int error_of(struct record *self, int status) {
    switch (status & 0xff) {
    case SQLITE_OK:
    case SQLITE_DONE:
        return 0;
    case SQLITE_NOMEM:
        return -ENOMEM;
    case SQLITE_FULL:
        return -ENOSPC;
    case SQLITE_BUSY:
    case SQLITE_LOCKED:
    case SQLITE_PROTOCOL:
        return -EBUSY;
    case SQLITE_READONLY:
    case SQLITE_PERM:
        return -EACCES;
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return -(sqlite3_system_errno(self->db) ?: EIO);
    default:
        return -GYRE_ERECORD_DAMAGED;
    }
}

static void stop_showing(struct record *self) {
    sqlite3_reset(self->showing);
    self->showing = NULL;
}

static sqlite3_stmt *start(struct record *self, enum query query) {
    stop_showing(self);
    return self->queries[query];
}

/* Returns 1 for a row, 0 for none, or an error. */
static int run(struct record *self, sqlite3_stmt *query) {
    if (self->failure) return self->failure;
    int status = sqlite3_step(query);
    if (status == SQLITE_ROW) {
        self->showing = query;
        return 1;
    }
    self->failure = error_of(self, status);
    sqlite3_reset(query);
    return self->failure;
}

static int execute(struct record *self, const char *sql) {
    return error_of(self, sqlite3_exec(self->db, sql, NULL, NULL, NULL));
}

/* Returns 1 if the file is ours, 0 if it is empty, or an error. */
static int check_format(struct record *self) {
    sqlite3_stmt *query;
    int status = sqlite3_prepare_v2(self->db,
                                    "SELECT *, (SELECT count(*) FROM sqlite_master) "
                                    "FROM pragma_application_id, pragma_user_version",
                                    -1, &query, NULL);
    if (status == SQLITE_OK) status = sqlite3_step(query);
    int result = -GYRE_ERECORD_DAMAGED;
    if (status != SQLITE_ROW)
        result = error_of(self, status);
    else if (sqlite3_column_int(query, 0) == APPLICATION_ID)
        result = sqlite3_column_int(query, 1) > FORMAT_VERSION ? -GYRE_ERECORD_NEWER : 1;
    else if (sqlite3_column_int(query, 2) == 0)
        result = 0;
    sqlite3_finalize(query);
    return result;
}

static int create(struct record *self) {
    /* Nothing is at stake yet, so nothing is synced. Changing the journal ignores the timeout. */
    int err = self->durable ? 0 : execute(self, "PRAGMA synchronous = OFF");
    for (int waited = 0; !err || err == -EBUSY; waited += sqlite3_sleep(BUSY_PAUSE_MS)) {
        err = execute(self, "PRAGMA journal_mode = WAL");
        if (err != -EBUSY || waited > BUSY_TIMEOUT_MS) break;
    }
    if (err || (err = execute(self, query_text[BEGIN]))) return err;
    if ((err = check_format(self)) == 0) { /* or else another process has got there first */
        char sql[sizeof schema + 32];
        err = execute(self,
                      sqlite3_snprintf(sizeof sql, sql, schema, APPLICATION_ID, FORMAT_VERSION));
    }
    return err < 0 ? err : execute(self, query_text[COMMIT]);
}

/* Reads one path down the table and down its index, so that gross damage shows before any download.
 * A full check would take time in proportion to the record. */
static int probe(struct record *self) {
    self->was_empty = run(self, start(self, ANY_FILE)) == 0;
    run(self, start(self, ANY_RENAMED));
    stop_showing(self);
    return self->failure;
}

static int prepare(struct record *self, const char *path) {
    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW;
    int err = error_of(self, sqlite3_open_v2(path, &self->db, flags, NULL));
    if (err) return err;
    sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    if ((err = check_format(self)) == 0) err = create(self);
    if (err >= 0)
        err = execute(self,
                      self->durable ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
    for (int i = 0; !err && i < QUERIES; i++)
        err =
            error_of(self, sqlite3_prepare_v3(self->db, query_text[i], -1,
                                              SQLITE_PREPARE_PERSISTENT, &self->queries[i], NULL));
    return err ? err : probe(self);
}

int gyre__record_open(struct record **record, const char *path, bool durable) {
    struct record *self = gyre_alloc_zeroed(sizeof *self);
    if (self) self->durable = durable;
    int err = self ? prepare(self, path) : -ENOMEM;
    if (err)
        gyre__record_close(self);
    else
        *record = self;
    return err;
}

void gyre__record_close(struct record *self) {
    if (!self) return;
    for (int i = 0; i < QUERIES; i++)
        sqlite3_finalize(self->queries[i]);
    sqlite3_finalize(self->reserve);
    sqlite3_close(self->db);
    gyre_free(self);
}

bool gyre__record_was_empty(const struct record *self) {
    return self->was_empty;
}

static int begin(struct record *self, enum query kind) {
    run(self, start(self, kind));
    self->any_renamed = run(self, start(self, ANY_RENAMED)) != 0;
    return self->failure ? gyre__record_commit(self) : 0;
}

int gyre__record_begin(struct record *self) {
    return begin(self, BEGIN);
}

int gyre__record_begin_reading(struct record *self) {
    return begin(self, BEGIN_READING);
}

int gyre__record_commit(struct record *self) {
    int err = run(self, start(self, COMMIT));
    self->failure = 0;
    if (!sqlite3_get_autocommit(self->db)) run(self, start(self, ROLLBACK));
    self->failure = 0;
    return err;
}

static sqlite3_stmt *with_text(sqlite3_stmt *query, int index, gyre_slice text) {
    sqlite3_bind_text(query, index, text.data, (int)text.size, SQLITE_STATIC);
    return query;
}

static gyre_slice column_bytes(sqlite3_stmt *query, int index) {
    const char *data = sqlite3_column_blob(query, index);
    return (gyre_slice){data ?: "", (size_t)sqlite3_column_bytes(query, index)};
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
    self->any_renamed |= row->renamed != NOT_RENAMED;
    return run(self, query);
}

int gyre__record_add(struct record *self, const struct record_row *row) {
    int err = insert(self, ADD, row);
    return err ? err : sqlite3_changes(self->db);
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
    stop_showing(self);
    int err = 0;
    if (!self->reserve)
        err = execute(self, "CREATE TEMP TABLE IF NOT EXISTS reserved "
                            "(path TEXT PRIMARY KEY, url INTEGER) WITHOUT ROWID")
                  ?: error_of(self, sqlite3_prepare_v2(self->db, sql, -1, &self->reserve, NULL));
    if (err) return err;
    sqlite3_bind_int64(with_text(self->reserve, 1, path), 2, (int64_t)url_hash);
    return run(self, self->reserve) ?: sqlite3_changes(self->db) ? 0 : -GYRE_ENAME_TAKEN;
}
