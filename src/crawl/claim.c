/* Who gets which name. A URL gets its ordinary name when that is free or already its own. When
 * another URL, or a file that Gyre did not write, has it, the URL gets another and keeps it. */
#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/store.h"

enum {
    CHOICES = 1000,
    PATH_SIZE = FOLDER_SIZE + NAME_SIZE,
    READ_SIZE = 64 * 1024
};

static const struct contents no_file = {.size = -1};

static bool same_contents(struct contents a, struct contents b) {
    return a.size == b.size && a.digest == b.digest;
}

static int read_contents(const gyre_system *system, int folder, const char *name,
                         struct contents *contents) {
    int fd =
        or_error(system->openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0));
    if (fd < 0) return fd;
    XXH3_state_t digester;
    XXH3_INITSTATE(&digester);
    XXH3_64bits_reset(&digester);
    char block[READ_SIZE];
    ssize_t count;
    for (contents->size = 0; (count = system->read(fd, block, sizeof block)) > 0;
         contents->size += count)
        XXH3_64bits_update(&digester, block, (size_t)count);
    int err = or_error((int)count);
    system->close(fd);
    contents->digest = XXH3_64bits_digest(&digester);
    return err;
}

static enum renaming layout_of(const struct store *self) {
    return self->options.flat ? RENAMED_FLAT : RENAMED_IN_TREE;
}

/* What stands under a name. */
struct occupant {
    int folder;
    const char *name;
    bool exists;
    struct stat status;
};

static int look_at(struct store *self, struct occupant *occupant) {
    int err = or_error(self->system->fstatat(occupant->folder, occupant->name, &occupant->status,
                                             AT_SYMLINK_NOFOLLOW));
    occupant->exists = !err;
    return err == -ENOENT ? 0 : err;
}

/* Returns 0 if the occupant may go, with what it holds if that is Gyre's; or -GYRE_EFOREIGN_FILE.
 */
static int judge(struct store *self, const struct occupant *occupant, const struct record_row *row,
                 struct contents *held) {
    *held = no_file;
    if (!occupant->exists) return 0;
    off_t size = occupant->status.st_size;
    if (row && S_ISREG(occupant->status.st_mode) && size == row->contents.size &&
        row->contents.written_at && row->contents.written_at == date_of(&occupant->status)) {
        *held = row->contents;
        return 0;
    }
    if (row && S_ISREG(occupant->status.st_mode) &&
        (size == row->contents.size || size == row->earlier.size)) {
        struct contents found = {.written_at = date_of(&occupant->status)};
        int err = read_contents(self->system, occupant->folder, occupant->name, &found);
        if (err && err != -EACCES) return err;
        if (!err && (same_contents(found, row->contents) || same_contents(found, row->earlier))) {
            *held = found;
            return 0;
        }
    }
    return self->options.overwrite && !S_ISDIR(occupant->status.st_mode) ? 0 : -GYRE_EFOREIGN_FILE;
}

static int take_over(struct store *self, struct stored_file *file, const struct occupant *occupant,
                     struct record_row *wanted) {
    struct record_row row;
    int found = gyre__record_find_path(self->record, wanted->path, &row);
    if (found < 0) return found;
    if (found && !self->options.name && !slice_equal(row.url, file->key))
        return -GYRE_EFOREIGN_FILE;
    int err = judge(self, occupant, found ? &row : NULL, &wanted->earlier);
    if (err == -GYRE_EFOREIGN_FILE && found)
        return gyre__record_remove(self->record, wanted->path) ?: err;
    if (err) return err;
    if (occupant->exists)
        file->placement =
            same_contents(wanted->earlier, file->contents) ? PLACE_NOTHING : PLACE_OVER_OLD;
    else if (found)
        wanted->earlier = row.contents; /* another run may be about to put that there */
    if (file->placement == PLACE_NOTHING && file->contents.written_at)
        wanted->contents = wanted->earlier;
    return gyre__record_replace(self->record, wanted);
}

/* Returns 0 if the name is now the file's, or -GYRE_EFOREIGN_FILE if it is someone else's. */
static int try_name(struct store *self, struct stored_file *file, const struct folder *folder,
                    const char *name, bool renamed) {
    char path[PATH_SIZE], *end = slice_copy(path, slice_of(folder->path));
    if (end > path) *end++ = '/';
    end = slice_copy(end, slice_of(name));
    struct record_row wanted = {
        .path = slice_between(path, end),
        .url = file->key,
        .renamed = renamed ? layout_of(self) : NOT_RENAMED,
        .contents = file->contents,
        .earlier = no_file,
        .etag = file->etag,
        .modified = file->modified,
    };
    struct occupant occupant;
    occupant.folder = folder->fd;
    occupant.name = name;
    int err = look_at(self, &occupant);
    if (err) return err;
    file->placement = PLACE_NEW;
    int added = occupant.exists ? 0 : gyre__record_add(self->record, &wanted);
    if (added < 0) return added;
    if (!added && (err = take_over(self, file, &occupant, &wanted))) return err;

    gyre_free(file->path);
    if (!(file->path = gyre_alloc(wanted.path.size + 1))) return -ENOMEM;
    *slice_copy(file->path, wanted.path) = '\0';
    return 0;
}

int gyre__open_parent(struct store *self, const char *path, const struct folder **folder,
                      const char **name) {
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    int err = gyre__folders_open(&self->folders, slice_between(path, slash ?: path), folder);
    if (err) return err;
    return strcmp((*folder)->path, (*folder)->wanted) == 0 ? 0 : -GYRE_EFOREIGN_FILE;
}

static int try_earlier_name(struct store *self, struct stored_file *file) {
    struct record_row row;
    int found = gyre__record_find_renamed(self->record, file->key, layout_of(self), &row);
    if (found <= 0) return found ?: -GYRE_EFOREIGN_FILE;
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "%.*s", (int)row.path.size, row.path.data);
    const struct folder *folder;
    const char *name;
    int err = gyre__open_parent(self, path, &folder, &name);
    if (!err && strlen(name) <= NAME_MAX) return try_name(self, file, folder, name, true);
    if (err && err != -GYRE_EFOREIGN_FILE && err != -EINVAL) return err;
    return gyre__record_remove(self->record, slice_of(path)) ?: -GYRE_EFOREIGN_FILE;
}

int gyre__claim_name(struct store *self, struct stored_file *file) {
    const struct folder *folder;
    int err;
    if (self->options.name) {
        err = gyre__folders_open(&self->folders, SLICE(""), &folder);
        return err ? err : try_name(self, file, folder, self->options.name, false);
    }
    if ((err = try_earlier_name(self, file)) != -GYRE_EFOREIGN_FILE) return err;

    char wanted[FOLDER_SIZE], name[NAME_SIZE];
    gyre__store_folder_name(self, wanted, file->url);
    if ((err = gyre__folders_open(&self->folders, slice_of(wanted), &folder))) return err;
    bool displaced = strcmp(folder->path, wanted) != 0;
    err = -GYRE_EFOREIGN_FILE;
    for (unsigned choice = 0; err == -GYRE_EFOREIGN_FILE && choice < CHOICES; choice++) {
        (self->options.flat ? gyre__flat_name : gyre__file_name)(name, file->url, file->key_hash,
                                                                 choice);
        err = try_name(self, file, folder, name, displaced || choice);
    }
    return err;
}

int gyre__check_fixed_name(struct store *self) {
    struct occupant occupant = {.folder = self->folders.root, .name = self->options.name};
    struct record_row row;
    struct contents held;
    int err = look_at(self, &occupant);
    int found = err ? err : gyre__record_find_path(self->record, slice_of(occupant.name), &row);
    return found < 0 ? found : judge(self, &occupant, found ? &row : NULL, &held);
}
