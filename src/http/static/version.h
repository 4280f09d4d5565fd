/* A file as it was at one moment: the bytes of a small one, or a descriptor for a large one. */
#ifndef GYRE_HTTP_STATIC_VERSION_H
#define GYRE_HTTP_STATIC_VERSION_H

#include <gyre/http1.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "http/static/conditions.h"
#include "http/static/path.h"

enum {
    SMALL_FILE_SIZE = 16 * 1024,
    FILE_ENDING_SIZE = 64,
    FILE_WINDOW_SIZE = 2 * 1024 * 1024,
};

struct file_version {
    size_t references;
    int fd; /* -1 if `bytes` has the contents */
    const char *bytes;
    struct validators validators;
    const char *media_type;
    struct stat status;
    bool lasting; /* any later change will show in gyre__lookup_confirms */
    bool warm;    /* all of it was in the page cache */
    uint64_t confirmed_in_turn;
    UT_hash_handle hh;
    gyre_slice name; /* below the root */
    char tag[sizeof "\"0123456789abcdef\""];
    char date[GYRE_HTTP_DATE_SIZE];
    bool date_is_final;
    char storage[]; /* a small file's bytes, or a large one's ending; then the name */
};

/* Gives a version with one reference. Whatever would wait for the disk goes to the offload pool.
 * Cancel point. Returns as gyre__lookup does. */
int gyre__version_load(struct file_version **version, const struct site_path *path);

void gyre__version_release(struct file_version *version);

/* For Last-Modified. While the file could be written again within the same second, it gives an
 * earlier date, which will validate nothing. */
const char *gyre__version_date(struct file_version *version);

/* Returns -ESTALE if a large file has been written to since, other than by adding to its end. */
int gyre__version_check(const struct file_version *version);

/* Gets a window of a large file into the page cache, or sendfile would wait for the disk on the
 * loop's thread. Cancel point. */
int gyre__version_warm(struct file_version *version, struct byte_range window);

#endif
