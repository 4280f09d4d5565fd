#include "crawl/files/file_sink.h"

#include <gyre/error.h>
#include <gyre/memory.h>
#include <gyre/task.h>

#include "base/slice.h"
#include "crawl/notes.h"

enum {
    SMALLEST_PART = 64 * 1024 /* less is fetched again sooner than it is kept */
};

static void free_download(struct download *download) {
    gyre_buffer_free(download->notes);
    if (download->recalled) gyre_buffer_free(download->recalled);
    gyre_free(download->stored.path);
    gyre_buffer_free(download->home);
}

static void set_aside(struct file_sink *self, struct download *download, bool sound) {
    bool keeps = sound && (download->begun ? download->stored.resumable &&
                                                 download->gathered.total >= SMALLEST_PART
                                           : download->in_store);
    gyre__file_sink_conclude(self, download, keeps ? STORE_KEEP : STORE_DISCARD);
    self->kept_a_part |= keeps;
}

static bool abort_download(gyre_sink *sink, void *body, bool sound) {
    set_aside((struct file_sink *)sink, body, sound);
    free_download(body);
    return true;
}

static int open_download(gyre_sink *sink, const gyre_sink_target *target, gyre_sink_held *held,
                         void **body) {
    struct file_sink *self = (struct file_sink *)sink;
    const gyre_url *url = target->url;
    gyre_buffer *home =
        gyre_buffer_new(sizeof(struct download) + url->href.size + target->name.size + 1);
    if (!home) return -ENOMEM;
    struct download *download = *body = home->data;
    *download =
        (struct download){.stored = {.url = url, .staged.fd = -1, .note = -1}, .home = home};
    struct stored_file *file = &download->stored;
    /* Neither a password nor a fragment is part of what was fetched. */
    char *out = slice_copy(download->text, url->secure ? SLICE("https://") : SLICE("http://"));
    out = slice_copy(slice_copy(out, url->authority), url->target);
    file->key = slice_between(download->text, out);
    file->key_hash = XXH3_64bits(file->key.data, file->key.size);
    file->chosen_path = self->store.options.name;
    if (target->name.size && !file->chosen_path) {
        file->chosen_path = out;
        *slice_copy(out, target->name) = '\0';
    }
    /* So a first run into an empty folder asks the disk nothing. */
    if (!self->store.had_files && !self->store.had_parts && !target->name.size &&
        !(target->tried_before && self->kept_a_part) && !target->stored_before)
        return 0;
    int err = gyre__file_sink_recall(self, download, held);
    if (err) abort_download(sink, download, true);
    return err;
}

static int begin(gyre_sink *sink, void *body, const gyre_sink_arrival *arrival) {
    struct download *download = body;
    struct stored_file *file = &download->stored;
    struct file_sink *self = (struct file_sink *)sink;
    if (arrival->notes.size > NOTES_SIZE ||
        (arrival->rewrite && (!self->store.options.browsable || !download->whole_path)))
        return -EINVAL;
    int err = gyre_buffer_append(&download->notes, arrival->notes.data, arrival->notes.size);
    if (err) return err;
    file->notes = gyre_buffer_bytes(download->notes);
    file->modified = arrival->modified;
    file->announced_size = arrival->rewrite ? -1 : arrival->response->length;
    file->resumable = arrival->resumable;
    file->starts_afresh = download->in_store && !arrival->continues;
    download->gathered.total = arrival->continues ? (size_t)file->contents.size : 0;
    download->begun = true;
    if (arrival->rewrite) {
        file->rewrites = download->whole_path + self->prefix.size;
    } else if (download->recalled) {
        gyre_buffer_free(download->recalled);
        download->recalled = NULL;
    }
    return 0;
}

static int copy_path(char **path, gyre_slice prefix, const char *within) {
    if (!(*path = gyre_alloc(prefix.size + strlen(within) + 1))) return -ENOMEM;
    *slice_copy(slice_copy(*path, prefix), slice_of(within)) = '\0';
    return 0;
}

static int commit(gyre_sink *sink, void *body, char **path) {
    struct file_sink *self = (struct file_sink *)sink;
    struct download *download = body;
    int err;
    if (download->begun) {
        gyre__file_sink_conclude(self, download, STORE_COMMIT);
        err = download->error ?: copy_path(path, self->prefix, download->stored.path);
    } else {
        set_aside(self, download, true);
        err = download->whole_path ? copy_path(path, SLICE(""), download->whole_path) : -EINVAL;
    }
    free_download(download);
    return err;
}

static int open_store(void *store) {
    int err = gyre__store_open(store);
    if (err) gyre__store_close(store);
    return err;
}

static int close_store(void *arg) {
    struct file_sink *self = arg;
    gyre__store_close_view(&self->view);
    gyre__store_close(&self->store);
    return 0;
}

static int destroy(gyre_sink *sink) {
    struct file_sink *self = (struct file_sink *)sink;
    gyre_timer_stop(&self->writers_timer);
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    if (gyre_blocking(close_store, self) != 0) close_store(self);
    gyre_scope_end(&shield);
    gyre_free(self);
    return 0;
}

static bool is_plain_name(const char *name) {
    return *name && !strchr(name, '/') && strlen(name) <= NAME_MAX && strcmp(name, ".") != 0 &&
           strcmp(name, "..") != 0 && strcmp(name, ".gyre") != 0;
}

int gyre_file_sink_new(gyre_sink **sink, const gyre_file_sink_options *options) {
    static const gyre_sink_ops ops = {
        .open = open_download,
        .begin = begin,
        .write = gyre__file_sink_write,
        .wait_for_room = gyre__file_sink_wait_for_room,
        .commit = commit,
        .abort = abort_download,
        .destroy = destroy,
    };
    gyre_file_sink_options settled = options ? *options : (gyre_file_sink_options){0};
    if (settled.name && !is_plain_name(settled.name)) return -EINVAL;
    gyre_slice folder = slice_of(settled.folder ?: "."), name = slice_of(settled.name ?: "");
    if (!folder.size) return -ENOENT;
    struct file_sink *self = gyre_alloc_zeroed(sizeof *self + folder.size + name.size + 3);
    if (!self) return -ENOMEM;

    self->prefix = gyre__folder_prefix(self->text, folder);
    settled.folder = self->text;
    if (settled.name) settled.name = memcpy(self->text + folder.size + 2, name.data, name.size);
    self->base = (gyre_sink){.ops = &ops, .browsable = settled.browsable};
    self->store.system = gyre_system_current();
    self->store.options = settled;
    int err = gyre_blocking(open_store, &self->store);
    if (err)
        gyre_free(self);
    else
        *sink = &self->base;
    return err;
}
