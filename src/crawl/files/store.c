#include "crawl/files/store.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/memory.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/occupant.h"
#include "crawl/files/originals.h"
#include "crawl/files/partial.h"

/* How often a name may turn out taken between its claim and its use. */
enum {
    RACES_ALLOWED = 8
};

enum {
    LARGE_FILE = 128 * 1024,
    /* From this size a body is saved as a part while it arrives, so that it outlasts a kill. */
    RESUMABLE_SIZE = 1 << 20,
};

int gyre__store_digest(struct stored_file *file, gyre_slice bytes) {
    if (!file->digester) {
        if (!(file->digester = XXH3_createState())) return -ENOMEM;
        XXH3_64bits_reset(file->digester);
    }
    XXH3_64bits_update(file->digester, bytes.data, bytes.size);
    file->contents.size += (int64_t)bytes.size;
    return 0;
}

static int digest_data(struct stored_file *file) {
    const gyre_buffer *data = file->data;
    if (file->action == STORE_COMMIT && !file->digester && !(data && data->next)) {
        gyre_slice whole = gyre_buffer_bytes(data);
        file->contents = (struct contents){.size = (int64_t)whole.size,
                                           .digest = XXH3_64bits(whole.data, whole.size)};
        return 0;
    }
    int err = 0;
    for (; !err && data; data = data->next)
        err = gyre__store_digest(file, gyre_buffer_bytes(data));
    if (file->digester) file->contents.digest = XXH3_64bits_digest(file->digester);
    return err;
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

void gyre__store_file_name(const struct store *self, char name[NAME_SIZE],
                           const struct stored_file *file, unsigned choice) {
    (self->options.flat ? gyre__flat_name : gyre__file_name)(name, file->url, choice);
}

const char *gyre__store_missing_ending(const struct store *self, const char *name,
                                       gyre_slice notes) {
    if (!self->options.browsable) return "";
    return gyre__missing_ending(slice_of(name), gyre__parse_notes(notes).type);
}

static int append(struct store *self, struct stored_file *file) {
    if (staged_exists(&file->staged)) return write_data(self, file, -1);
    const struct folder *folder;
    const char *name;
    char wanted[FOLDER_SIZE];
    gyre__store_folder_name(self, wanted, file->url);
    int err = file->chosen_path ? gyre__open_parent(self, file->chosen_path, &folder, &name)
                                : gyre__folders_open(&self->folders, slice_of(wanted), &folder);
    return err ? err : write_data(self, file, folder->fd);
}

static int append_part(struct store *self, struct stored_file *file) {
    bool grows = file->data;
    int err = grows ? append(self, file) : 0;
    bool matters = file->action == STORE_KEEP || file->note >= 0 ||
                   file->contents.size >= RESUMABLE_SIZE || file->announced_size >= RESUMABLE_SIZE;
    if (!err && file->resumable && matters && (grows || file->note < 0) && file->staged.fd >= 0)
        gyre__partial_save(self, file);
    return err;
}

/* A file system that keeps no dates is no reason to lose the file. */
static void set_date(const struct stored_file *file) {
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = file->modified}};
    if (file->modified) futimens(file->staged.fd, times);
}

/* Reading a large file again to know it would hold up the whole batch, so its date is noted. */
static int complete_large_file(struct store *self, struct stored_file *file) {
    struct stat status;
    int err = append(self, file);
    if (err) return err;
    set_date(file);
    err = or_error(self->system->fstatat(file->staged.fd, "", &status, AT_EMPTY_PATH));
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
    if (!err && file->contents.size < LARGE_FILE && file->staged.fd >= 0) set_date(file);
    if (!err && durable && file->staged.fd >= 0)
        err = or_error(self->system->fsync(file->staged.fd));
    if (!err && file->placement == PLACE_OVER_ORIGINAL)
        err = gyre__original_set_aside(self, file->path, folder->fd, name);
    if (!err)
        err = gyre__staged_publish(&self->staging, &file->staged, folder->fd, name,
                                   file->placement == PLACE_OVER_OLD);
    return err || !durable ? err : gyre__sync_at(self->system, folder->fd, ".");
}

static void finish(struct store *self, struct stored_file *file) {
    gyre__partial_close(self, file,
                        file->action == STORE_KEEP && !file->error && !file->starts_afresh);
    file->contents = (struct contents){0};
    file->starts_afresh = false;
    XXH3_freeState(file->digester);
    file->digester = NULL;
}

/* Files in the order of their arrival. */
struct round {
    struct stored_file *first, **end;
    uint64_t seen[64]; /* a bit for each identity, so that few files need the list searched */
};

static uint64_t identity_of(const struct stored_file *file) {
    const char *path = file->chosen_path;
    return path ? XXH3_64bits(path, strlen(path)) : file->key_hash;
}

static void round_init(struct round *round) {
    *round = (struct round){.end = &round->first};
}

static void round_add(struct round *round, struct stored_file *file) {
    uint64_t identity = identity_of(file);
    round->seen[identity / 64 % 64] |= (uint64_t)1 << identity % 64;
    file->next_in_round = NULL;
    *round->end = file;
    round->end = &file->next_in_round;
}

static bool round_has_twin(const struct round *round, const struct stored_file *file) {
    uint64_t identity = identity_of(file);
    if (!(round->seen[identity / 64 % 64] >> identity % 64 & 1)) return false;
    for (const struct stored_file *other = round->first; other; other = other->next_in_round)
        if (identity_of(other) == identity) return true;
    return false;
}

/* Returns the files that need another round: a URL's second copy, which must see the first in
 * place, and those whose name was taken after its claim. */
static struct stored_file *commit_round(struct store *self, struct stored_file *files) {
    struct round claimed, later;
    round_init(&claimed);
    round_init(&later);
    gyre__store_lock(self, LOCK_EX);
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
    gyre__store_lock(self, LOCK_UN);
    return later.first;
}

void gyre__store_run(struct store *self, struct stored_file *batch) {
    struct round whole;
    round_init(&whole);
    for (struct stored_file *file = batch; file; file = file->next) {
        if (file->starts_afresh) finish(self, file);
        bool wanted =
            !file->error && file->action != STORE_DISCARD && !(file->error = digest_data(file));
        if (wanted && file->action != STORE_COMMIT)
            file->error = append_part(self, file);
        else if (wanted && (file->contents.size < LARGE_FILE ||
                            !(file->error = complete_large_file(self, file))))
            round_add(&whole, file);
        if (file->error || file->action == STORE_DISCARD || file->action == STORE_KEEP)
            finish(self, file);
    }
    for (struct stored_file *files = whole.first; files;)
        files = commit_round(self, files);
    gyre__folders_forget(&self->folders);
}
