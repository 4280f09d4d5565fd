/* An SQLite file of Gyre's, with a format version and its queries prepared. These calls block, and
 * one thread at a time may make them. */
#ifndef GYRE_CRAWL_DATABASE_H
#define GYRE_CRAWL_DATABASE_H

#include <gyre/base.h>
#include <sqlite3.h>

enum {
    DATABASE_QUERIES_MAX = 12
};

struct database_format {
    int application_id, version;
    const char *schema;
    const char *queries[DATABASE_QUERIES_MAX]; /* as many as there are */
    int damaged, newer;                        /* the errors for such a file */
    bool exclusive;                            /* a second user gets -EBUSY, and does not wait */
};

struct database {
    const struct database_format *format;
    sqlite3 *db;
    sqlite3_stmt *queries[DATABASE_QUERIES_MAX];
    sqlite3_stmt *begin, *begin_reading, *commit, *rollback;
    sqlite3_stmt *showing; /* the query whose row the caller may still be reading */
    int failure;           /* in this transaction, which SQLite may have rolled back by itself */
};

/* Creates the file if missing; "" is a temporary one. One that is damaged or newer is left as it
 * is. `database` starts zeroed. Close it after a failure too. */
int gyre__database_open(struct database *database, const struct database_format *format,
                        const char *path, bool durable);
void gyre__database_close(struct database *database);

int gyre__database_error(const struct database *database, int status);
int gyre__database_execute(struct database *database, const char *sql);

/* A failure between these comes out of the commit, which has then rolled back. */
void gyre__database_begin(struct database *database, bool writes);
int gyre__database_commit(struct database *database);

/* Ends the row that is showing, and gives a query to bind and step. */
sqlite3_stmt *gyre__database_query(struct database *database, int index);

/* Returns 1 for a row, 0 for no more, or an error. */
int gyre__database_step(struct database *database, sqlite3_stmt *query);

/* The text must last until the step. */
static inline sqlite3_stmt *with_text(sqlite3_stmt *query, int index, gyre_slice text) {
    sqlite3_bind_text(query, index, text.data ?: "", (int)text.size, SQLITE_STATIC);
    return query;
}

static inline gyre_slice column_bytes(sqlite3_stmt *query, int index) {
    const char *data = sqlite3_column_blob(query, index);
    return (gyre_slice){data ?: "", (size_t)sqlite3_column_bytes(query, index)};
}

#endif
