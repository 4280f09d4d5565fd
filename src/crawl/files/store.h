/* The output folder, as the offload pool sees it: every call here blocks. Work comes in batches,
 * whose names are claimed in one transaction before any of their files appears. */
#ifndef GYRE_CRAWL_FILES_STORE_H
#define GYRE_CRAWL_FILES_STORE_H

#include <gyre/buffer.h>
#include <gyre/sink.h>
#include <sys/file.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "crawl/files/folders.h"
#include "crawl/files/record.h"
#include "crawl/files/staging.h"

enum {
    PATH_SIZE = FOLDER_SIZE + NAME_SIZE
};

enum store_action {
    STORE_APPEND,
    STORE_COMMIT,
    STORE_KEEP, /* as a part */
    STORE_DISCARD
};

/* What a claimed name needs. */
enum placement {
    PLACE_NEW,
    PLACE_OVER_OLD,
    PLACE_OVER_ORIGINAL, /* which is set aside */
    PLACE_NOTHING
};

struct stored_file {
    /* Given once. */
    const gyre_url *url;
    gyre_slice key; /* the URL as the record has it */
    uint64_t key_hash;
    const char *chosen_path; /* or NULL */

    /* Given before the first batch. */
    gyre_slice notes;
    int64_t modified;
    int64_t announced_size; /* or -1 */
    const char *rewrites;   /* the path whose file this is made from, or NULL */
    bool resumable;
    bool starts_afresh; /* an adopted part is to go; the store clears this */

    /* Given for each batch. */
    struct stored_file *next;
    enum store_action action;
    gyre_buffer *data;

    /* The outcome. */
    int error;
    char *path; /* within the output folder, for gyre_free */

    /* The store's own; `staged.fd` and `note` start as -1, and the rest as 0. */
    struct staged_file staged;
    int note; /* of its part */
    XXH3_state_t *digester;
    struct contents contents;
    enum placement placement;
    unsigned races_lost;
    struct stored_file *next_in_round;
};

struct store {
    const gyre_system *system;
    gyre_file_sink_options options;
    struct record *record;
    struct staging staging;
    struct folders folders;
    int parts;                           /* .gyre/partial/ */
    int lock;                            /* .gyre/lock */
    bool had_files, had_parts, was_bare; /* when it was opened; bare but for .gyre/ */
};

/* `store` has `system` and `options`, and is otherwise zeroed. Close it after a failure too. */
int gyre__store_open(struct store *store);
void gyre__store_close(struct store *store);

/* Takes flock's operations. Whoever claims names holds LOCK_EX until their files are in place, so
 * that under the lock the record and the folder agree. */
void gyre__store_lock(const struct store *store, int operation);

void gyre__store_run(struct store *store, struct stored_file *batch);

/* Opens a second view of an open store, which only looks, for another thread to use meanwhile. */
int gyre__store_open_view(struct store *view, const struct store *store);
void gyre__store_close_view(struct store *view);

/* Counts the bytes into the file's `digester` and size. */
int gyre__store_digest(struct stored_file *file, gyre_slice bytes);

static inline enum renaming layout_of(const struct store *store) {
    return store->options.flat ? RENAMED_FLAT : RENAMED_IN_TREE;
}

/* The folder in which the URL belongs; "" for the output folder itself. */
void gyre__store_folder_name(const struct store *store, char folder[FOLDER_SIZE],
                             const gyre_url *url);

void gyre__store_file_name(const struct store *store, char name[NAME_SIZE],
                           const struct stored_file *file, unsigned choice);

/* What a browsable folder's file of this name and these notes lacks at its end; else "". */
const char *gyre__store_missing_ending(const struct store *store, const char *name,
                                       gyre_slice notes);

/* claim.c */

/* Finds the file's name and writes it into the record's open transaction.
 * Sets `path` and `placement`. */
int gyre__claim_name(struct store *store, struct stored_file *file);

/* Returns 0 if the file's chosen path could be claimed. Needs an open transaction. */
int gyre__check_chosen_name(struct store *store, const struct stored_file *file);

/* Opens the folder that `path` lies in, and points `*name` at the rest. */
int gyre__open_parent(struct store *store, const char *path, const struct folder **folder,
                      const char **name);

#endif
