/* The archive, as the offload pool sees them. */
#include "crawl/archive/archive.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <gyre/memory.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/slice.h"
#include "base/util.h"

int gyre__archive_write_at(struct archive *self, int fd, gyre_slice bytes, uint64_t *offset) {
    while (bytes.size) {
        ssize_t count = self->system->pwrite(fd, bytes.data, bytes.size, (off_t)*offset);
        if (count < 0) return last_error();
        bytes = slice_skip(bytes, (size_t)count);
        *offset += (uint64_t)count;
    }
    return 0;
}

static int write_out(struct archive *self, gyre_slice bytes) {
    if (!self->error) self->error = gyre__archive_write_at(self, self->fd, bytes, &self->written);
    return self->error;
}

static int flush(struct archive *self) {
    gyre_slice bytes = {self->output, self->pending};
    self->pending = 0;
    return write_out(self, bytes);
}

int gyre__archive_put(struct archive *self, gyre_slice bytes) {
    if (bytes.size > ARCHIVE_CHUNK_SIZE - self->pending) flush(self);
    if (bytes.size >= ARCHIVE_CHUNK_SIZE) return write_out(self, bytes);
    slice_copy(self->output + self->pending, bytes);
    self->pending += bytes.size;
    return self->error;
}

int gyre__archive_put_zeros(struct archive *self, size_t count) {
    static const char zeros[512];
    for (; count; count -= min_size(count, sizeof zeros))
        gyre__archive_put(self, (gyre_slice){zeros, min_size(count, sizeof zeros)});
    return self->error;
}

int gyre__archive_adopt_tenant(struct archive *self, const struct archive_entry *entry) {
    self->tenant = NULL;
    if (flush(self)) return self->error;
    self->written += entry->spooled;
    for (const gyre_buffer *buffer = entry->data; buffer; buffer = buffer->next)
        write_out(self, gyre_buffer_bytes(buffer));
    return self->error;
}

static int add_record(struct archive *self, struct archive_entry *entry) {
    if (self->tenant && self->tenant != entry) gyre__spool_evict(self);
    entry->size = entry->spooled;
    for (const gyre_buffer *buffer = entry->data; buffer; buffer = buffer->next)
        entry->size += gyre_buffer_bytes(buffer).size;
    int err = self->error ?: self->format->write(self, entry);
    entry->end = self->written + self->pending;
    return err;
}

/* The trailer comes back as a hole, which needs no room on a full disk. */
static int cut_back(struct archive *self) {
    int err = or_error(ftruncate(self->fd, (off_t)self->whole));
    return err ?: or_error(ftruncate(self->fd, (off_t)(self->whole + self->format->trailer_size)));
}

/* Every batch ends the archive, and the next writes over that trailer. */
static void settle(struct archive *self, struct archive_entry *batch) {
    size_t trailer_size = self->format->trailer_size;
    gyre__archive_put_zeros(self, trailer_size);
    flush(self);
    for (struct archive_entry *entry = batch; entry; entry = entry->next) {
        if (entry->action != ARCHIVE_COMMIT || entry->error) continue;
        if (entry->end + trailer_size <= self->written)
            self->whole = entry->end;
        else
            entry->error = self->error;
    }
    if (self->error && self->tenant) self->tenant->error = self->error;
    if (self->error) {
        self->tenant = NULL;
        self->damage = cut_back(self);
    }
    self->error = self->damage;
    self->written = self->whole;
}

void gyre__archive_run(struct archive *self, struct archive_entry *batch) {
    bool added = false;
    for (struct archive_entry *entry = batch; entry; entry = entry->next) {
        if (!entry->error && entry->action == ARCHIVE_SPOOL)
            entry->error = gyre__spool_add(self, entry);
        if (!entry->error && entry->action == ARCHIVE_COMMIT) {
            entry->error = add_record(self, entry);
            added = true;
        }
        if (entry->error || entry->action != ARCHIVE_SPOOL) gyre__spool_drop(self, entry);
    }
    if (added) settle(self, batch);
}

static int open_folder(struct archive *self) {
    const char *slash = strrchr(self->path, '/');
    gyre_slice folder = slash ? slice_between(self->path, slash + 1) : SLICE(".");
    if (folder.size >= ARCHIVE_CHUNK_SIZE) return -ENAMETOOLONG;
    *slice_copy(self->input, folder) = '\0';
    self->folder = self->system->openat(AT_FDCWD, self->input, O_PATH | O_DIRECTORY | O_CLOEXEC, 0);
    return self->folder < 0 ? last_error() : 0;
}

/* The size is looked at under the lock, so that no run empties what another is writing. */
static int claim_file(struct archive *self) {
    const int flags = O_RDWR | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;
    self->fd = self->system->openat(AT_FDCWD, self->path, flags, 0666);
    if (self->fd < 0) return errno == ENXIO ? -ESPIPE : last_error();
    if (flock(self->fd, LOCK_EX | LOCK_NB) != 0)
        return errno == EWOULDBLOCK ? -EBUSY : last_error();
    struct stat status;
    if (self->system->fstatat(self->fd, "", &status, AT_EMPTY_PATH) != 0) return last_error();
    if (!S_ISREG(status.st_mode)) return -ESPIPE;
    return status.st_size && !self->overwrite ? -GYRE_EFOREIGN_FILE : 0;
}

/* What the format begins with waits in memory, so an old file outlasts a format that fails. */
static int start_file(struct archive *self) {
    int err = self->format->open(self) ?: or_error(ftruncate(self->fd, 0));
    if (err) return err;
    self->whole = self->pending;
    gyre__archive_put_zeros(self, self->format->trailer_size);
    if ((err = flush(self))) self->damage = or_error(ftruncate(self->fd, 0));
    self->written = self->whole;
    return err;
}

int gyre__archive_open(struct archive *self) {
    self->fd = self->folder = -1;
    self->state = gyre_alloc_zeroed(self->format->state_size);
    self->output = gyre_alloc(ARCHIVE_CHUNK_SIZE);
    self->input = gyre_alloc(ARCHIVE_CHUNK_SIZE);
    int err = self->state && self->output && self->input ? open_folder(self) : -ENOMEM;
    if (!err) err = claim_file(self);
    if (!err) err = start_file(self);
    if (err) gyre__archive_close(self);
    return err;
}

int gyre__archive_close(struct archive *self) {
    /* A network file system reports failed writes here. */
    int err = self->fd >= 0 ? or_error(self->system->close(self->fd)) : 0;
    if (self->folder >= 0) self->system->close(self->folder);
    if (self->state) self->format->close(self);
    gyre_free(self->state);
    gyre_free(self->output);
    gyre_free(self->input);
    return self->damage ?: err;
}
