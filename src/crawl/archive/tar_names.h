/* Gives each URL a member name that no other URL's file or folder has, in the file sink's manner.
 * Only hashes of the names are kept. */
#ifndef GYRE_CRAWL_ARCHIVE_TAR_NAMES_H
#define GYRE_CRAWL_ARCHIVE_TAR_NAMES_H

#include "crawl/naming.h"

enum {
    MEMBER_NAME_SIZE = FOLDER_SIZE + NAME_SIZE,
    NAME_TABLES = 64, /* they grow one at a time, so growing needs little extra memory */
};

struct name_table {
    struct name_slot *slots;
    size_t count, capacity;
};

/* Starts zeroed, but for `seed`. */
struct tar_names {
    uint64_t seed; /* random, so that a site cannot choose names that collide */
    struct name_table tables[NAME_TABLES];
};

/* A URL that comes again gets the same name. One that is `chosen` is that name or none.
 * Returns 0, -GYRE_ENAME_TAKEN or -ENOMEM. */
int gyre__tar_name(struct tar_names *names, const gyre_url *url, gyre_slice chosen,
                   char name[MEMBER_NAME_SIZE]);

void gyre__tar_names_free(struct tar_names *names);

#endif
