/* Where an unfinished body waits: in an unnamed file, or as the archive's tenant. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/util.h"
#include "crawl/archive/archive.h"

static int open_spool(struct archive *self) {
    const gyre_system *system = self->system;
    const int flags = O_RDWR | O_EXCL | O_CLOEXEC;
    int fd = or_error(system->openat(self->folder, ".", flags | O_TMPFILE, 0600));
    if (fd != -EOPNOTSUPP && fd != -EISDIR) return fd;
    uint64_t number;
    char name[32];
    system->random(&number, sizeof number);
    snprintf(name, sizeof name, ".gyre-spool-%016" PRIx64, number);
    fd = or_error(system->openat(self->folder, name, flags | O_CREAT, 0600));
    if (fd >= 0) system->unlinkat(self->folder, name, 0);
    return fd;
}

/* Reads the next chunk of the `left` bytes at `offset` into the archive's input. */
static int read_chunk(struct archive *self, int fd, uint64_t offset, uint64_t left,
                      gyre_slice *chunk) {
    size_t size = left < ARCHIVE_CHUNK_SIZE ? (size_t)left : ARCHIVE_CHUNK_SIZE;
    ssize_t count = self->system->pread(fd, self->input, size, (off_t)offset);
    *chunk = (gyre_slice){self->input, count > 0 ? (size_t)count : 0};
    return count > 0 ? 0 : count ? last_error() : -EIO;
}

int gyre__archive_read_body(struct archive *self, const struct archive_entry *entry,
                            archive_consumer consume) {
    gyre_slice chunk;
    for (uint64_t offset = 0; !self->error && offset < entry->spooled; offset += chunk.size) {
        self->error = read_chunk(self, entry->spool, offset, entry->spooled - offset, &chunk);
        if (!self->error) consume(self, chunk);
    }
    for (const gyre_buffer *buffer = entry->data; !self->error && buffer; buffer = buffer->next)
        consume(self, gyre_buffer_bytes(buffer));
    return self->error;
}

static uint64_t tenants_start(const struct archive *self) {
    return self->whole + self->format->head_room;
}

static bool has_vacancy(const struct archive *self) {
    return self->format->head_room && !self->tenant && !self->has_evicted && !self->error &&
           self->written + self->pending == self->whole;
}

static void vacate(struct archive *self) {
    self->tenant = NULL;
    if (ftruncate(self->fd, (off_t)(self->whole + self->format->trailer_size)) != 0)
        self->error = self->damage = last_error();
}

int gyre__spool_add(struct archive *self, struct archive_entry *entry) {
    if (entry->spool < 0 && has_vacancy(self)) self->tenant = entry;
    bool is_tenant = entry == self->tenant;
    if (!is_tenant && entry->spool < 0 && (entry->spool = open_spool(self)) < 0)
        return entry->spool;
    int err = 0, fd = is_tenant ? self->fd : entry->spool;
    uint64_t start = is_tenant ? tenants_start(self) : 0, end = start + entry->spooled;
    for (const gyre_buffer *buffer = entry->data; !err && buffer; buffer = buffer->next)
        err = gyre__archive_write_at(self, fd, gyre_buffer_bytes(buffer), &end);
    entry->spooled = end - start;
    return err;
}

int gyre__spool_evict(struct archive *self) {
    struct archive_entry *entry = self->tenant;
    int err = (entry->spool = open_spool(self)) < 0 ? entry->spool : 0;
    gyre_slice chunk;
    for (uint64_t moved = 0; !err && moved < entry->spooled;)
        err =
            read_chunk(self, self->fd, tenants_start(self) + moved, entry->spooled - moved, &chunk)
                ?: gyre__archive_write_at(self, entry->spool, chunk, &moved);
    self->has_evicted = true;
    vacate(self);
    return entry->error = err;
}

void gyre__spool_drop(struct archive *self, struct archive_entry *entry) {
    if (entry == self->tenant) vacate(self);
    if (entry->spool >= 0) self->system->close(entry->spool);
    entry->spool = -1;
}
