#include "crawl/files/folders.h"

#include <fcntl.h>
#include <gyre/error.h>

#include "base/slice.h"
#include "base/util.h"

enum {
    CHOICES = 16
};

int gyre__open_subfolder(const gyre_system *system, int parent, const char *name, int flags) {
    flags |= O_DIRECTORY | O_CLOEXEC;
    int fd = or_error(system->openat(parent, name, flags, 0));
    if (fd != -ENOENT) return fd;
    if (system->mkdirat(parent, name, 0777) != 0 && errno != EEXIST) return last_error();
    return or_error(system->openat(parent, name, flags, 0));
}

DIR *gyre__list_folder(const gyre_system *system, int folder) {
    int fd = system->openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing && fd >= 0) system->close(fd);
    return listing;
}

int gyre__sync_at(const gyre_system *system, int folder, const char *name) {
    int fd =
        or_error(system->openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0));
    if (fd < 0) return fd;
    int err = or_error(system->fsync(fd));
    system->close(fd);
    return err;
}

/* Appends the name that it took to `path`. */
static int step_into(struct folders *self, int parent, gyre_slice step, unsigned choices,
                     char path[FOLDER_SIZE]) {
    const int flags = O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC;
    size_t used = strlen(path);
    for (unsigned choice = 0; choice < choices; choice++) {
        char name[NAME_SIZE];
        gyre__subfolder_name(name, step, choice);
        if (used + strlen(name) + 2 > FOLDER_SIZE) return -ENAMETOOLONG;
        *slice_copy(slice_copy(path + used, used ? SLICE("/") : SLICE("")), slice_of(name)) = '\0';
        int fd = self->only_looking ? or_error(self->system->openat(parent, name, flags, 0))
                                    : gyre__open_subfolder(self->system, parent, name, flags);
        if (fd != -ENOTDIR && fd != -ELOOP) return fd;
    }
    return -GYRE_EFOREIGN_FILE;
}

static void close_folder(struct folders *self, int fd) {
    if (fd >= 0 && fd != self->root) self->system->close(fd);
}

static int walk(struct folders *self, gyre_slice rest, unsigned choices, char path[FOLDER_SIZE]) {
    int fd = self->root;
    path[0] = '\0';
    while (fd >= 0 && rest.size) {
        gyre_slice step =
            slice_between(rest.data, memchr(rest.data, '/', rest.size) ?: slice_end(rest));
        rest = slice_skip(rest, min_size(step.size + 1, rest.size));
        /* Paths also come from the record, which anyone may have edited. */
        bool is_sound = step.size <= NAME_MAX && !slice_equal(step, SLICE(".."));
        int parent = fd;
        fd = is_sound ? step_into(self, parent, step, choices, path) : -EINVAL;
        int err = fd >= 0 && self->durable ? gyre__sync_at(self->system, parent, ".") : 0;
        close_folder(self, parent);
        if (!err) continue;
        close_folder(self, fd);
        return err;
    }
    return fd;
}

static int open_folder(struct folders *self, gyre_slice wanted, unsigned choices,
                       const struct folder **folder) {
    if (wanted.size >= FOLDER_SIZE) return -ENAMETOOLONG;
    for (size_t i = 0; i < min_size(self->opened, FOLDERS_KEPT); i++) {
        *folder = &self->kept[i];
        if ((*folder)->fd >= 0 && slice_equal(slice_of((*folder)->wanted), wanted)) return 0;
    }
    struct folder *slot = &self->kept[self->opened % FOLDERS_KEPT];
    if (self->opened++ >= FOLDERS_KEPT) close_folder(self, slot->fd);
    *slice_copy(slot->wanted, wanted) = '\0';
    slot->fd = walk(self, wanted, choices, slot->path);
    *folder = slot;
    return slot->fd < 0 ? slot->fd : 0;
}

int gyre__folders_open(struct folders *self, gyre_slice wanted, const struct folder **folder) {
    return open_folder(self, wanted, CHOICES, folder);
}

int gyre__folders_open_exactly(struct folders *self, gyre_slice wanted,
                               const struct folder **folder) {
    int err = open_folder(self, wanted, 1, folder);
    return err || strcmp((*folder)->path, (*folder)->wanted) == 0 ? err : -GYRE_EFOREIGN_FILE;
}

void gyre__folders_forget(struct folders *self) {
    for (size_t i = 0; i < min_size(self->opened, FOLDERS_KEPT); i++)
        close_folder(self, self->kept[i].fd);
    self->opened = 0;
}
