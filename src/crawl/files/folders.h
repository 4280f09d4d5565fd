/* Folders under the output folder, opened one step at a time and never through a symbolic link. */
#ifndef GYRE_CRAWL_FILES_FOLDERS_H
#define GYRE_CRAWL_FILES_FOLDERS_H

#include <dirent.h>
#include <gyre/system.h>

#include "crawl/naming.h"

enum {
    FOLDERS_KEPT = 8
};

struct folder {
    int fd;
    char wanted[FOLDER_SIZE];
    char path[FOLDER_SIZE]; /* differs where something else had a step's name */
};

struct folders {
    const gyre_system *system;
    int root;
    bool durable;      /* each folder on the way is synced */
    bool only_looking; /* none is made */
    size_t opened;
    struct folder kept[FOLDERS_KEPT];
};

/* Opens the folder `name` in `parent`, making it if missing. Returns a descriptor or an error. */
int gyre__open_subfolder(const gyre_system *system, int parent, const char *name, int flags);

/* Returns NULL if it cannot be read. */
DIR *gyre__list_folder(const gyre_system *system, int folder);

/* fsyncs what `name` names in `folder`. */
int gyre__sync_at(const gyre_system *system, int folder, const char *name);

/* Opens `wanted`, "" being the root, making what is missing. Where something else has a step's
 * name, the first takes another, and the second gives -GYRE_EFOREIGN_FILE. `*folder` lasts until
 * the next call. */
int gyre__folders_open(struct folders *folders, gyre_slice wanted, const struct folder **folder);
int gyre__folders_open_exactly(struct folders *folders, gyre_slice wanted,
                               const struct folder **folder);

/* Closes those that were kept open, so that changes made by others are seen. */
void gyre__folders_forget(struct folders *folders);

#endif
