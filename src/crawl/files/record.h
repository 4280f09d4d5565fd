/* The record of downloads: which URL has which name, and what Gyre wrote there. It blocks, so it
 * lives on the offload pool, used by one thread at a time. Several processes may share it. */
#ifndef GYRE_CRAWL_FILES_RECORD_H
#define GYRE_CRAWL_FILES_RECORD_H

#include <gyre/base.h>

struct record;

/* A file is known by what it holds, so that one which was edited or swapped is no longer Gyre's,
 * and one which was only copied or touched still is. */
struct contents {
    int64_t size;       /* -1 for no file */
    uint64_t digest;    /* XXH3 */
    int64_t written_at; /* a large file's date, or 0. While it stands, the file needs no reading */
};

/* Whether a path is other than its URL's ordinary name, and if so in which layout. */
enum renaming {
    NOT_RENAMED,
    RENAMED_IN_TREE,
    RENAMED_FLAT
};

struct record_row {
    gyre_slice path; /* within the output folder */
    gyre_slice url;
    enum renaming renamed;
    struct contents contents;
    struct contents earlier; /* what the name holds if the run died before `contents` got there */
    bool chosen;             /* the user gave this name */
    gyre_slice notes;
    struct contents original; /* as fetched, if `contents` is a rewrite of that */
};

/* Creates it if missing. One that is damaged or newer is left as it is. */
int gyre__record_open(struct record **record, const char *path, bool durable);
void gyre__record_close(struct record *record);

bool gyre__record_was_empty(const struct record *record);

/* The other calls go between these. A commit that fails has rolled back. */
int gyre__record_begin(struct record *record);
int gyre__record_begin_reading(struct record *record);
int gyre__record_commit(struct record *record);

/* These return 1 if there is such a row, 0 if not, or an error. `row` lasts until the next call. */
int gyre__record_find_path(struct record *record, gyre_slice path, struct record_row *row);
int gyre__record_find_renamed(struct record *record, gyre_slice url, enum renaming layout,
                              struct record_row *row);

/* Returns 1 if the path was free and the row went in, 0 if not, or an error. */
int gyre__record_add(struct record *record, const struct record_row *row);

int gyre__record_replace(struct record *record, const struct record_row *row);
int gyre__record_remove(struct record *record, gyre_slice path);

/* Holds a chosen name for one URL while this record is open; nothing is stored, so reading is
 * enough. Returns 0, -GYRE_ENAME_TAKEN if another URL has it, or an error. */
int gyre__record_reserve(struct record *record, gyre_slice path, uint64_t url_hash);

#endif
