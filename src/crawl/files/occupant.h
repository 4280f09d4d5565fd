/* What stands under a name in the output folder, and whether Gyre put it there. These block. */
#ifndef GYRE_CRAWL_FILES_OCCUPANT_H
#define GYRE_CRAWL_FILES_OCCUPANT_H

#include <gyre/system.h>

#include "crawl/files/record.h"

struct occupant {
    int folder;
    const char *name;
    bool exists;
    struct stat status;
};

static const struct contents no_file = {.size = -1};

static inline bool same_contents(struct contents a, struct contents b) {
    return a.size == b.size && a.digest == b.digest;
}

/* A date out of range wraps, which does no harm to a comparison. */
static inline int64_t date_of(const struct stat *status) {
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 +
                     (uint64_t)status->st_mtim.tv_nsec);
}

int gyre__occupant_find(const gyre_system *system, struct occupant *occupant, int folder,
                        const char *name);

/* Sets `*held` to what it holds if that is one of the row's two contents, and else to no_file. */
int gyre__occupant_recognise(const gyre_system *system, const struct occupant *occupant,
                             const struct record_row *row, struct contents *held);

#endif
