/* Opening and closing the output folder. */
#include <fcntl.h>
#include <gyre/error.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/partial.h"

/* Like mkdir -p. The user chose this path, so it may pass through symbolic links. */
static int open_root(const gyre_system *system, const char *path) {
    char partial[PATH_MAX];
    if (strlen(path) >= sizeof partial) return -ENAMETOOLONG;
    int fd = gyre__open_subfolder(system, AT_FDCWD, path, O_PATH);
    if (fd != -ENOENT || !*path) return fd;
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slice_copy(partial, slice_between(path, slash)) = '\0';
        system->mkdirat(AT_FDCWD, partial, 0777);
    }
    return gyre__open_subfolder(system, AT_FDCWD, path, O_PATH);
}

static int open_staging(struct store *self) {
    int own = gyre__open_subfolder(self->system, self->folders.root, ".gyre", O_PATH | O_NOFOLLOW);
    if (own < 0) return own == -ENOTDIR ? -GYRE_ERECORD_DAMAGED : own;
    int folder = gyre__open_subfolder(self->system, own, "staging", O_RDONLY | O_NOFOLLOW);
    self->parts = gyre__open_subfolder(self->system, own, "partial", O_PATH | O_NOFOLLOW);
    self->system->close(own);
    if (folder < 0) return folder;
    gyre__staging_open(&self->staging, self->system, folder);
    return self->parts < 0 ? self->parts : 0;
}

static int open_record(struct store *self) {
    self->lock = or_error(self->system->openat(self->folders.root, ".gyre/lock",
                                               O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    if (self->lock < 0) return self->lock;
    char path[PATH_MAX + 32];
    if (!realpath(self->options.folder, path)) return last_error();
    *slice_copy(path + strlen(path), SLICE("/.gyre/record.sqlite")) = '\0';
    return gyre__record_open(&self->record, path, self->options.fsync);
}

/* A file system without locks can still serve one run at a time. */
void gyre__store_lock(const struct store *self, int operation) {
    flock(self->lock, operation);
}

static bool is_bare(const struct store *self) {
    DIR *listing = gyre__list_folder(self->system, self->folders.root);
    if (!listing) return false;
    const struct dirent *entry;
    while ((entry = readdir(listing)) &&
           (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0 ||
            strcmp(entry->d_name, ".gyre") == 0))
        continue;
    closedir(listing);
    return !entry;
}

static int check_own_name(struct store *self) {
    const struct stored_file file = {.key = SLICE(""), .chosen_path = self->options.name};
    gyre__store_lock(self, LOCK_SH);
    int err = gyre__record_begin_reading(self->record);
    if (!err) {
        err = gyre__check_chosen_name(self, &file);
        err = gyre__record_commit(self->record) ?: err;
    }
    gyre__store_lock(self, LOCK_UN);
    return err;
}

int gyre__store_open(struct store *self) {
    self->staging.folder = self->parts = self->lock = -1;
    self->folders.system = self->system;
    self->folders.root = open_root(self->system, self->options.folder);
    if (self->folders.root < 0) return self->folders.root;
    int err = open_staging(self);
    if (!err) err = open_record(self);
    if (!err && (self->folders.durable = self->options.fsync)) {
        err = gyre__sync_at(self->system, self->folders.root, ".");
        gyre__sync_at(self->system, self->folders.root, ".."); /* which we may not be let into */
    }
    if (err) return err;
    self->had_files = !gyre__record_was_empty(self->record);
    self->was_bare = is_bare(self);
    self->had_parts = gyre__partial_any(self);
    return self->options.name ? check_own_name(self) : 0;
}

void gyre__store_close(struct store *self) {
    gyre__record_close(self->record);
    if (self->staging.folder >= 0) self->system->close(self->staging.folder);
    if (self->lock >= 0) self->system->close(self->lock);
    if (self->parts >= 0) self->system->close(self->parts);
    if (self->folders.root >= 0) self->system->close(self->folders.root);
}

int gyre__store_open_view(struct store *view, const struct store *store) {
    view->system = view->folders.system = store->system;
    view->options = store->options;
    view->parts = store->parts;
    view->folders.root = store->folders.root;
    view->folders.only_looking = true;
    view->folders.durable = store->folders.durable;
    int err = open_record(view);
    if (err && view->lock >= 0) view->system->close(view->lock);
    return err;
}

void gyre__store_close_view(struct store *view) {
    if (view->record) view->system->close(view->lock);
    gyre__record_close(view->record);
}
