/* Who gets which name. A URL gets its ordinary name when that is free or already its own. When
 * another URL, or a file that Gyre did not write, has it, the URL gets another and keeps it. */
#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <stdio.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/occupant.h"
#include "crawl/files/originals.h"

enum {
    CHOICES = 1000
};

/* Returns 0 if the file may have the name, with what is there if that is Gyre's; or
 * -GYRE_EFOREIGN_FILE or -GYRE_ENAME_TAKEN. A name that the user chose may pass to another URL. */
static int judge(struct store *self, const struct stored_file *file,
                 const struct occupant *occupant, const struct record_row *row,
                 struct contents *held) {
    *held = no_file;
    if (row && !slice_equal(row->url, file->key) && !self->options.name &&
        !(file->chosen_path && row->chosen))
        return file->chosen_path ? -GYRE_ENAME_TAKEN : -GYRE_EFOREIGN_FILE;
    int err = row ? gyre__occupant_recognise(self->system, occupant, row, held) : 0;
    if (err || !occupant->exists || held->size >= 0) return err;
    return self->options.overwrite && !S_ISDIR(occupant->status.st_mode) ? 0 : -GYRE_EFOREIGN_FILE;
}

/* The same bytes may have a new date. */
static void redate(struct store *self, const struct stored_file *file, struct occupant *occupant) {
    if (!file->modified || file->modified == occupant->status.st_mtim.tv_sec) return;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = file->modified}};
    if (utimensat(occupant->folder, occupant->name, times, AT_SYMLINK_NOFOLLOW) == 0)
        gyre__occupant_find(self->system, occupant, occupant->folder, occupant->name);
}

static int take_over(struct store *self, struct stored_file *file, struct occupant *occupant,
                     struct record_row *wanted) {
    struct record_row row;
    int found = gyre__record_find_path(self->record, wanted->path, &row);
    if (found < 0) return found;
    int err = judge(self, file, occupant, found ? &row : NULL, &wanted->earlier);
    if (err == -GYRE_EFOREIGN_FILE && found && slice_equal(row.url, file->key))
        return gyre__record_remove(self->record, wanted->path) ?: err;
    if (err) return err;
    if (file->rewrites && !found) return -GYRE_EFOREIGN_FILE;
    if (file->rewrites) {
        wanted->original = row.original.size >= 0 ? row.original : row.contents;
        wanted->renamed = row.renamed;
    } else if (found && row.original.size >= 0) {
        gyre__original_remove(self, wanted->path);
    }
    int64_t *written_at = &wanted->contents.written_at;
    if (!occupant->exists) {
        if (found) wanted->earlier = row.contents; /* another run may be about to put that there */
    } else if (same_contents(wanted->earlier, file->contents)) {
        file->placement = PLACE_NOTHING;
        redate(self, file, occupant);
        if (*written_at) *written_at = date_of(&occupant->status);
    } else {
        file->placement = same_contents(wanted->earlier, wanted->original) && file->rewrites
                              ? PLACE_OVER_ORIGINAL
                              : PLACE_OVER_OLD;
        /* Or, should the run die now, the old file would pass for the new. */
        if (*written_at == date_of(&occupant->status)) *written_at = 0;
    }
    return gyre__record_replace(self->record, wanted);
}

/* Returns 0 if the name is now the file's, or as judge does if it is someone else's. */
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
        .chosen = file->chosen_path,
        .notes = file->notes,
        .original = no_file,
    };
    /* In a folder that was bare, a name without a row is free, or publishing will find out. */
    bool trusting = self->was_bare && !file->races_lost;
    struct occupant occupant = {0};
    int err = trusting ? 0 : gyre__occupant_find(self->system, &occupant, folder->fd, name);
    if (err) return err;
    file->placement = PLACE_NEW;
    int added = occupant.exists || file->rewrites ? 0 : gyre__record_add(self->record, &wanted);
    if (added < 0) return added;
    if (!added && trusting) err = gyre__occupant_find(self->system, &occupant, folder->fd, name);
    if (err || (!added && (err = take_over(self, file, &occupant, &wanted)))) return err;

    gyre_free(file->path);
    if (!(file->path = gyre_alloc(wanted.path.size + 1))) return -ENOMEM;
    *slice_copy(file->path, wanted.path) = '\0';
    return 0;
}

int gyre__open_parent(struct store *self, const char *path, const struct folder **folder,
                      const char **name) {
    const char *slash = strrchr(path, '/');
    *name = slash ? slash + 1 : path;
    return gyre__folders_open_exactly(&self->folders, slice_between(path, slash ?: path), folder);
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
    if (!err && strlen(name) <= NAME_MAX && !*gyre__store_missing_ending(self, name, file->notes))
        return try_name(self, file, folder, name, true);
    if (err && err != -GYRE_EFOREIGN_FILE && err != -EINVAL) return err;
    return gyre__record_remove(self->record, slice_of(path)) ?: -GYRE_EFOREIGN_FILE;
}

int gyre__claim_name(struct store *self, struct stored_file *file) {
    const struct folder *folder;
    int err;
    if (file->rewrites || file->chosen_path) {
        const char *name;
        err = gyre__open_parent(self, file->rewrites ?: file->chosen_path, &folder, &name);
        return err ? err : try_name(self, file, folder, name, false);
    }
    if ((err = try_earlier_name(self, file)) != -GYRE_EFOREIGN_FILE) return err;

    char wanted[FOLDER_SIZE], name[NAME_SIZE];
    gyre__store_folder_name(self, wanted, file->url);
    if ((err = gyre__folders_open(&self->folders, slice_of(wanted), &folder))) return err;
    bool displaced = strcmp(folder->path, wanted) != 0;
    err = -GYRE_EFOREIGN_FILE;
    for (unsigned choice = 0; err == -GYRE_EFOREIGN_FILE && choice < CHOICES; choice++) {
        gyre__store_file_name(self, name, file, choice);
        const char *ending = gyre__store_missing_ending(self, name, file->notes);
        if (*ending) gyre__add_ending(name, ending);
        err = try_name(self, file, folder, name, displaced || choice || *ending);
    }
    return err;
}

int gyre__check_chosen_name(struct store *self, const struct stored_file *file) {
    const struct folder *folder;
    const char *name;
    struct occupant occupant = {0};
    int err = gyre__open_parent(self, file->chosen_path, &folder, &name);
    if (!err) err = gyre__occupant_find(self->system, &occupant, folder->fd, name);
    if (err && err != -ENOENT) return err;
    struct record_row row;
    struct contents held;
    int found = gyre__record_find_path(self->record, slice_of(file->chosen_path), &row);
    return found < 0 ? found : judge(self, file, &occupant, found ? &row : NULL, &held);
}
