/* What the output folder holds for a URL already. Lookups have batches of their own, and their own
 * view of the store, so that they do not wait behind files being written. */
#include <gyre/error.h>
#include <gyre/task.h>
#include <stdio.h>

#include "base/list.h"
#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/file_sink.h"
#include "crawl/files/occupant.h"
#include "crawl/files/originals.h"
#include "crawl/files/partial.h"

struct recall {
    struct batched batched;
    struct file_sink *sink;
    struct stored_file *file;
    bool looks_for_part, has_part;
    int error;
    struct found_part part;
    int64_t whole_size; /* or -1 */
    size_t notes_size;
    char notes[NOTES_SIZE];
    bool set_aside;                               /* the whole copy is at `original_path` */
    char *whole_path, *part_path, *original_path; /* each has the sink's prefix before it */
    char text[];
};

static int find_row(struct store *view, const struct stored_file *file, struct record_row *row) {
    if (file->chosen_path)
        return gyre__record_find_path(view->record, slice_of(file->chosen_path), row);
    int found = gyre__record_find_renamed(view->record, file->key, layout_of(view), row);
    if (found) return found;
    char path[PATH_SIZE];
    gyre__store_folder_name(view, path, file->url);
    char *name = path + strlen(path);
    if (name > path) *name++ = '/';
    gyre__store_file_name(view, name, file, 0);
    return gyre__record_find_path(view->record, slice_of(path), row);
}

/* With `fsync`, a copy that an earlier run left unsynced must not count as safe. */
static bool is_safe(struct store *view, const struct occupant *occupant) {
    return !view->options.fsync ||
           (gyre__sync_at(view->system, occupant->folder, occupant->name) == 0 &&
            gyre__sync_at(view->system, occupant->folder, ".") == 0);
}

/* Returns the size of what was fetched, or -1 if that is gone. A rewrite can be made again, so it
 * may be missing; but only a run that will rewrite it again can leave it. */
static int64_t locate_copy(struct store *view, struct recall *self, const struct record_row *row) {
    const struct folder *folder;
    const char *name;
    struct occupant occupant;
    struct contents held;
    if (gyre__open_parent(view, self->whole_path, &folder, &name) != 0 ||
        (!self->file->chosen_path && *gyre__store_missing_ending(view, name, row->notes)) ||
        gyre__occupant_find(view->system, &occupant, folder->fd, name) != 0 ||
        gyre__occupant_recognise(view->system, &occupant, row, &held) != 0)
        return -1;
    bool rewritten = row->original.size >= 0;
    if (same_contents(held, rewritten ? row->original : row->contents))
        return is_safe(view, &occupant) ? held.size : -1;
    self->set_aside = rewritten && view->options.browsable &&
                      (held.size >= 0 || !occupant.exists) && gyre__original_is_kept(view, row);
    gyre__original_path(self->original_path, row->path);
    return self->set_aside ? row->original.size : -1;
}

static int reserve(struct store *view, const struct stored_file *file, const char *path) {
    return gyre__record_reserve(view->record, slice_of(path), file->key_hash);
}

static int find_whole_copy(struct store *view, struct recall *self) {
    const struct stored_file *file = self->file;
    struct record_row row = {0};
    int found = find_row(view, file, &row);
    if (found <= 0 || !slice_equal(row.url, file->key) || row.path.size >= PATH_SIZE ||
        row.notes.size > NOTES_SIZE)
        return found < 0 ? found : 0;
    *slice_copy(self->whole_path, row.path) = '\0';
    slice_copy(self->notes, row.notes);
    self->notes_size = row.notes.size;
    int64_t size = locate_copy(view, self, &row);
    if (size < 0) return 0;
    /* A name that a list once chose could pass to another URL of this run. */
    int err = row.chosen && !file->chosen_path ? reserve(view, file, self->whole_path) : 0;
    if (!err) self->whole_size = size;
    return err == -GYRE_ENAME_TAKEN ? 0 : err;
}

static bool has_listed_name(const struct store *view, const struct recall *self) {
    return self->file->chosen_path && !view->options.name;
}

static int look_up(struct store *view, struct recall *self) {
    struct stored_file *file = self->file;
    bool listed = has_listed_name(view, self);
    int err = listed ? reserve(view, file, file->chosen_path) : 0;
    if (!err) err = find_whole_copy(view, self);
    if (!err && listed && self->whole_size < 0) err = gyre__check_chosen_name(view, file);
    if (err) return err;
    self->has_part = self->looks_for_part && gyre__partial_adopt(view, file, &self->part);
    return 0;
}

static struct recall *recall_at(gyre_link *link) {
    return container_of(link, struct recall, batched.link);
}

/* A file that is being replaced only looks missing, but a listed name would look foreign. */
static void run_lookups(struct batcher *batcher, gyre_list *batch) {
    struct file_sink *sink = container_of(batcher, struct file_sink, lookups);
    struct store *view = &sink->view;
    int err = view->record ? 0 : gyre__store_open_view(view, &sink->store);
    bool locks = false;
    list_for_each (link, batch) {
        locks |= !err && has_listed_name(view, recall_at(link));
    }
    if (locks) gyre__store_lock(view, LOCK_SH);
    if (!err) err = gyre__record_begin_reading(view->record);
    list_for_each (link, batch) {
        recall_at(link)->error = err ?: look_up(view, recall_at(link));
    }
    if (!err) gyre__record_commit(view->record);
    if (locks) gyre__store_lock(view, LOCK_UN);
    gyre__folders_forget(&view->folders);
}

static int verify_stretch(void *arg) {
    struct recall *self = arg;
    return gyre__partial_verify(&self->sink->store, self->file, &self->part);
}

static int show_part(struct recall *self, gyre_sink_copy *copy) {
    int err;
    while ((err = gyre_blocking(verify_stretch, self)) > 0)
        continue;
    if (err == -ECANCELED || err == -ENOMEM) return err;
    if ((self->file->starts_afresh = err != 0)) return 0;
    sprintf(self->part_path, ".gyre/partial/%s", self->file->staged.name);
    *copy = (gyre_sink_copy){self->part_path - self->sink->prefix.size,
                             (uint64_t)self->part.contents.size,
                             {self->part.notes, self->part.notes_size}};
    return 0;
}

int gyre__file_sink_recall(struct file_sink *sink, struct download *download,
                           gyre_sink_held *held) {
    size_t size = sizeof(struct recall) + 3 * sink->prefix.size + PATH_SIZE + ORIGINAL_PATH_SIZE +
                  2 * STAGED_NAME_SIZE;
    int err = gyre_checkpoint();
    if (err || !(download->recalled = gyre_buffer_new(size))) return err ?: -ENOMEM;
    struct recall *self = (struct recall *)download->recalled->data;
    self->sink = sink;
    self->file = &download->stored;
    self->looks_for_part = sink->store.had_parts || sink->kept_a_part;
    self->has_part = self->set_aside = false;
    self->whole_size = -1;
    self->whole_path = slice_copy(self->text, sink->prefix);
    self->original_path = slice_copy(self->whole_path + PATH_SIZE, sink->prefix);
    self->part_path = slice_copy(self->original_path + ORIGINAL_PATH_SIZE, sink->prefix);

    sink->lookups.run = run_lookups;
    gyre__batcher_call(&sink->lookups, &self->batched);
    download->in_store = self->has_part;
    if (self->whole_size >= 0) {
        download->whole_path = self->text;
        held->whole =
            (gyre_sink_copy){self->set_aside ? self->original_path - sink->prefix.size : self->text,
                             (uint64_t)self->whole_size,
                             {self->notes, self->notes_size}};
    }
    return self->error || !self->has_part ? self->error : show_part(self, &held->part);
}
