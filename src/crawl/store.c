#include "crawl/store.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/slice.h"
#include "base/util.h"

/* How often a name may turn out taken between its claim and its use. */
enum {
    RACES_ALLOWED = 8
};

enum {
    LARGE_FILE = 128 * 1024
};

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
    self->system->close(own);
    if (folder < 0) return folder;
    gyre__staging_open(&self->staging, self->system, folder);
    return 0;
}

static int open_record(struct store *self) {
    char path[PATH_MAX + 32];
    if (!realpath(self->options.folder, path)) return last_error();
    *slice_copy(path + strlen(path), SLICE("/.gyre/record.sqlite")) = '\0';
    return gyre__record_open(&self->record, path, self->options.fsync);
}

int gyre__store_open(struct store *self) {
    self->staging.folder = -1;
    self->folders.system = self->system;
    self->folders.root = open_root(self->system, self->options.folder);
    if (self->folders.root < 0) return self->folders.root;
    int err = open_staging(self);
    if (!err) err = open_record(self);
    if (!err && (self->folders.durable = self->options.fsync)) {
        err = gyre__sync_at(self->system, self->folders.root, ".");
        gyre__sync_at(self->system, self->folders.root, ".."); /* which we may not be let into */
    }
    if (err || !self->options.name || (err = gyre__record_begin(self->record))) return err;
    err = gyre__check_fixed_name(self);
    return gyre__record_commit(self->record) ?: err;
}

void gyre__store_close(struct store *self) {
    gyre__record_close(self->record);
    if (self->staging.folder >= 0) self->system->close(self->staging.folder);
    if (self->folders.root >= 0) self->system->close(self->folders.root);
}

static int digest_data(struct stored_file *file) {
    const gyre_buffer *data = file->data;
    if (file->action == STORE_COMMIT && !file->digester && !(data && data->next)) {
        gyre_slice whole = gyre_buffer_bytes(data);
        file->contents = (struct contents){.size = (int64_t)whole.size,
                                           .digest = XXH3_64bits(whole.data, whole.size)};
        return 0;
    }
    if (!file->digester) {
        if (!(file->digester = XXH3_createState())) return -ENOMEM;
        XXH3_64bits_reset(file->digester);
    }
    for (; data; data = data->next) {
        gyre_slice bytes = gyre_buffer_bytes(data);
        XXH3_64bits_update(file->digester, bytes.data, bytes.size);
        file->contents.size += (int64_t)bytes.size;
    }
    file->contents.digest = XXH3_64bits_digest(file->digester);
    return 0;
}

static int write_data(struct store *self, struct stored_file *file, int destination) {
    int err = staged_exists(&file->staged)
                  ? 0
                  : gyre__staged_create(&self->staging, &file->staged, destination);
    for (; !err && file->data; file->data = file->data->next)
        err = gyre__staged_write(&self->staging, &file->staged, gyre_buffer_bytes(file->data));
    return err;
}

void gyre__store_folder_name(const struct store *self, char folder[FOLDER_SIZE],
                             const gyre_url *url) {
    folder[0] = '\0';
    if (!self->options.name && !self->options.flat) gyre__folder_name(folder, url);
}

static int append(struct store *self, struct stored_file *file) {
    if (staged_exists(&file->staged)) return write_data(self, file, -1);
    char wanted[FOLDER_SIZE];
    gyre__store_folder_name(self, wanted, file->url);
    const struct folder *folder;
    int err = gyre__folders_open(&self->folders, slice_of(wanted), &folder);
    return err ? err : write_data(self, file, folder->fd);
}

/* Reading a large file again to know it would hold up the whole batch, so its date is noted. */
static int complete_large_file(struct store *self, struct stored_file *file) {
    struct stat status;
    int err = append(self, file)
                  ?: or_error(self->system->fstatat(file->staged.fd, "", &status, AT_EMPTY_PATH));
    if (!err) file->contents.written_at = date_of(&status);
    return err;
}

/* The bytes are synced before the name can lead to them. An earlier run may have synced neither. */
static int publish(struct store *self, struct stored_file *file) {
    bool durable = self->options.fsync, in_place = file->placement == PLACE_NOTHING;
    if (in_place && !durable) return 0;
    const struct folder *folder;
    const char *name;
    int err = gyre__open_parent(self, file->path, &folder, &name);
    if (err) return err;
    if (in_place)
        return gyre__sync_at(self->system, folder->fd, name)
                   ?: gyre__sync_at(self->system, folder->fd, ".");
    err = write_data(self, file, folder->fd);
    if (!err && durable && file->staged.fd >= 0)
        err = or_error(self->system->fsync(file->staged.fd));
    if (!err)
        err = gyre__staged_publish(&self->staging, &file->staged, folder->fd, name,
                                   file->placement == PLACE_OVER_OLD);
    return err || !durable ? err : gyre__sync_at(self->system, folder->fd, ".");
}

static void finish(struct store *self, struct stored_file *file) {
    gyre__staged_close(&self->staging, &file->staged);
    XXH3_freeState(file->digester);
    file->digester = NULL;
}

/* Files in the order of their arrival. */
struct round {
    struct stored_file *first, **end;
    uint64_t seen[64]; /* a bit for each key_hash, so that few files need the list searched */
};

static void round_init(struct round *round) {
    *round = (struct round){.end = &round->first};
}

static void round_add(struct round *round, struct stored_file *file) {
    round->seen[file->key_hash / 64 % 64] |= (uint64_t)1 << file->key_hash % 64;
    file->next_in_round = NULL;
    *round->end = file;
    round->end = &file->next_in_round;
}

static bool round_has_twin(const struct round *round, const struct stored_file *file) {
    if (!(round->seen[file->key_hash / 64 % 64] >> file->key_hash % 64 & 1)) return false;
    for (const struct stored_file *other = round->first; other; other = other->next_in_round)
        if (other->key_hash == file->key_hash) return true;
    return false;
}

/* Returns the files that need another round: a URL's second copy, which must see the first in
 * place, and those whose name was taken after its claim. */
static struct stored_file *commit_round(struct store *self, struct stored_file *files) {
    struct round claimed, later;
    round_init(&claimed);
    round_init(&later);
    int err = gyre__record_begin(self->record);
    for (struct stored_file *file = files, *next; file; file = next) {
        next = file->next_in_round;
        bool is_twin = round_has_twin(&claimed, file);
        round_add(is_twin ? &later : &claimed, file);
        if (!err && !is_twin) file->error = gyre__claim_name(self, file);
    }
    if (!err) err = gyre__record_commit(self->record);

    for (struct stored_file *file = claimed.first, *next; file; file = next) {
        next = file->next_in_round;
        file->error = err ?: file->error ?: publish(self, file);
        if (file->error == -EEXIST && file->races_lost++ < RACES_ALLOWED)
            round_add(&later, file);
        else
            finish(self, file);
    }
    return later.first;
}

void gyre__store_run(struct store *self, struct stored_file *batch) {
    struct round whole;
    round_init(&whole);
    for (struct stored_file *file = batch; file; file = file->next) {
        bool wanted =
            !file->error && file->action != STORE_DISCARD && !(file->error = digest_data(file));
        if (wanted && file->action == STORE_APPEND) {
            file->error = append(self, file);
        } else if (wanted && (file->contents.size < LARGE_FILE ||
                              !(file->error = complete_large_file(self, file)))) {
            file->key_hash = self->options.name ? 0 : XXH3_64bits(file->key.data, file->key.size);
            round_add(&whole, file);
        }
        if (file->error || file->action == STORE_DISCARD) finish(self, file);
    }
    for (struct stored_file *files = whole.first; files;)
        files = commit_round(self, files);
    gyre__folders_forget(&self->folders);
}
