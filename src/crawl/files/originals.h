/* Files as they were fetched, kept in .gyre/originals/ while a rewrite has their name. These block.
 */
#ifndef GYRE_CRAWL_FILES_ORIGINALS_H
#define GYRE_CRAWL_FILES_ORIGINALS_H

#include "crawl/files/store.h"

enum {
    ORIGINAL_PATH_SIZE = 64
};

/* Where the original of `path` is kept. Both are within the output folder. */
char *gyre__original_path(char out[ORIGINAL_PATH_SIZE], gyre_slice path);

/* Whether it is there, as the row describes it. */
bool gyre__original_is_kept(const struct store *store, const struct record_row *row);

/* Moves `path`, which is `name` in `folder`, there. */
int gyre__original_set_aside(const struct store *store, const char *path, int folder,
                             const char *name);

void gyre__original_remove(const struct store *store, gyre_slice path);

#endif
