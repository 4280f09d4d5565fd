/* Files that have no name in the output folder until they are whole. Where the file system allows,
 * they have no name at all, so that a killed run leaves nothing behind. */
#ifndef GYRE_CRAWL_FILES_STAGING_H
#define GYRE_CRAWL_FILES_STAGING_H

#include <gyre/system.h>

/* How an unnamed file gets its name, fastest first. */
enum link_method {
    LINK_BY_DESCRIPTOR,
    LINK_BY_PROC,
    LINK_UNSUPPORTED
};

struct staging {
    const gyre_system *system;
    int folder; /* for those that need a temporary name; locked shared while we run */
    enum link_method method;
    uint64_t next_name;
};

enum {
    STAGED_NAME_SIZE = 33
};

struct staged_file {
    int fd;                      /* or -1 */
    int folder;                  /* that `name` is in */
    char name[STAGED_NAME_SIZE]; /* or empty */
};

/* Takes over `folder`, and clears what dead runs left in it. */
void gyre__staging_open(struct staging *staging, const gyre_system *system, int folder);

/* `destination` is the folder whose group and default permissions the file should get. */
int gyre__staged_create(struct staging *staging, struct staged_file *file, int destination);

int gyre__staged_write(struct staging *staging, struct staged_file *file, gyre_slice bytes);

/* Gives the open file another temporary name, in place of what had it. */
int gyre__staged_move(struct staging *staging, struct staged_file *file, int folder,
                      const char *name);

/* Gives the file its name in one step. Unless `replace`, a name that is taken gives -EEXIST, and
 * the file may be published under another. */
int gyre__staged_publish(struct staging *staging, struct staged_file *file, int folder,
                         const char *name, bool replace);

/* Lets go of the file, published or not. */
void gyre__staged_close(struct staging *staging, struct staged_file *file);

static inline bool staged_exists(const struct staged_file *file) {
    return file->fd >= 0 || file->name[0];
}

#endif
