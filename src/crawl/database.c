#include "crawl/database.h"

#include <errno.h>

enum {
    BUSY_TIMEOUT_MS = 120000,
    BUSY_PAUSE_MS = 5,
};

int gyre__database_error(const struct database *self, int status) {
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
        return self->format->damaged;
    }
}

static void stop_showing(struct database *self) {
    sqlite3_reset(self->showing);
    self->showing = NULL;
}

sqlite3_stmt *gyre__database_query(struct database *self, int index) {
    stop_showing(self);
    return self->queries[index];
}

int gyre__database_step(struct database *self, sqlite3_stmt *query) {
    if (self->showing != query) stop_showing(self);
    if (self->failure) return self->failure;
    int status = sqlite3_step(query);
    self->showing = query;
    if (status == SQLITE_ROW) return 1;
    self->failure = gyre__database_error(self, status);
    stop_showing(self);
    return self->failure;
}

int gyre__database_execute(struct database *self, const char *sql) {
    stop_showing(self);
    return gyre__database_error(self, sqlite3_exec(self->db, sql, NULL, NULL, NULL));
}

void gyre__database_begin(struct database *self, bool writes) {
    gyre__database_step(self, writes ? self->begin : self->begin_reading);
}

int gyre__database_commit(struct database *self) {
    int err = gyre__database_step(self, self->commit);
    self->failure = 0;
    if (!sqlite3_get_autocommit(self->db)) gyre__database_step(self, self->rollback);
    self->failure = 0;
    return err;
}

/* Returns 1 if the file is ours, 0 if it is empty, or an error. */
static int check_format(struct database *self) {
    sqlite3_stmt *query;
    int status = sqlite3_prepare_v2(self->db,
                                    "SELECT *, (SELECT count(*) FROM sqlite_master) "
                                    "FROM pragma_application_id, pragma_user_version",
                                    -1, &query, NULL);
    if (status == SQLITE_OK) status = sqlite3_step(query);
    int result = self->format->damaged;
    if (status != SQLITE_ROW)
        result = gyre__database_error(self, status);
    else if (sqlite3_column_int(query, 0) == self->format->application_id)
        result = sqlite3_column_int(query, 1) > self->format->version ? self->format->newer : 1;
    else if (sqlite3_column_int(query, 2) == 0)
        result = 0;
    sqlite3_finalize(query);
    return result;
}

static int write_schema(struct database *self) {
    char mark[80];
    sqlite3_snprintf(sizeof mark, mark, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     self->format->application_id, self->format->version);
    return gyre__database_execute(self, self->format->schema) ?: gyre__database_execute(self, mark);
}

static int create(struct database *self, bool durable) {
    /* Nothing is at stake yet, so nothing is synced. Changing the journal ignores the timeout. */
    int err = durable ? 0 : gyre__database_execute(self, "PRAGMA synchronous = OFF");
    for (int waited = 0; !err || err == -EBUSY; waited += sqlite3_sleep(BUSY_PAUSE_MS)) {
        err = gyre__database_execute(self, "PRAGMA journal_mode = WAL");
        if (err != -EBUSY || waited > BUSY_TIMEOUT_MS || self->format->exclusive) break;
    }
    if (err || (err = gyre__database_execute(self, "BEGIN IMMEDIATE"))) return err;
    err = check_format(self) ?: write_schema(self); /* another process may have got there first */
    return err < 0 ? err : gyre__database_execute(self, "COMMIT");
}

static int prepare(struct database *self, sqlite3_stmt **query, const char *sql) {
    return gyre__database_error(
        self, sqlite3_prepare_v3(self->db, sql, -1, SQLITE_PREPARE_PERSISTENT, query, NULL));
}

int gyre__database_open(struct database *self, const struct database_format *format,
                        const char *path, bool durable) {
    self->format = format;
    int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_NOFOLLOW;
    int err = gyre__database_error(self, sqlite3_open_v2(path, &self->db, flags, NULL));
    if (err) return err;
    if (format->exclusive)
        err = gyre__database_execute(self, "PRAGMA locking_mode = EXCLUSIVE");
    else
        sqlite3_busy_timeout(self->db, BUSY_TIMEOUT_MS);
    if (!err) err = check_format(self) ?: create(self, durable);
    if (err >= 0)
        err = gyre__database_execute(self, durable ? "PRAGMA synchronous = FULL"
                                                   : "PRAGMA synchronous = NORMAL");
    if (!err) err = prepare(self, &self->begin, "BEGIN IMMEDIATE");
    if (!err) err = prepare(self, &self->begin_reading, "BEGIN");
    if (!err) err = prepare(self, &self->commit, "COMMIT");
    if (!err) err = prepare(self, &self->rollback, "ROLLBACK");
    for (int i = 0; !err && i < DATABASE_QUERIES_MAX && format->queries[i]; i++)
        err = prepare(self, &self->queries[i], format->queries[i]);
    return err;
}

void gyre__database_close(struct database *self) {
    for (sqlite3_stmt *query; self->db && (query = sqlite3_next_stmt(self->db, NULL));)
        sqlite3_finalize(query);
    sqlite3_close(self->db);
}
