/* From a name to an open file that is inside the root. */
#ifndef GYRE_HTTP_STATIC_LOOKUP_H
#define GYRE_HTTP_STATIC_LOOKUP_H

#include <gyre/system.h>

#include "http/static/path.h"

enum wanted_kind {
    WANT_FILE,
    WANT_FOLDER,
    WANT_STATUS, /* of either, without opening it */
};

struct found {
    int fd; /* the caller's to close; -1 for WANT_STATUS */
    struct stat status;
    bool through_link;
};

/* What `path` is called below `root` once links are followed, as a part of `real`. Returns 0,
 * -ENOENT if it is absent or outside, -ENOMEM or -EIO. */
int gyre__real_name(gyre_slice root, const char *path, char real[PATH_MAX], gyre_slice *below);

/* Follows symbolic links that end at a public name inside the root. It may wait for the disk.
 * Returns 0, -ENOENT for all that must seem absent, -EISDIR for a folder in place of a file,
 * -EACCES, or another error of the system's. */
int gyre__lookup(const gyre_system *system, const struct site_path *path, enum wanted_kind wanted,
                 struct found *found);

/* The same for a file, from the kernel's caches alone; -EAGAIN if they cannot tell. */
int gyre__lookup_cached(const struct site_path *path, struct found *found);

/* Whether the path leads, through no link below the root, to a file whose status is still this. */
bool gyre__lookup_confirms(struct site_path *path, const struct stat *status);

static inline bool same_time(struct timespec a, struct timespec b) {
    return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

#endif
