#include "crawl/files/occupant.h"

#include <fcntl.h>
#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#include "base/util.h"

enum {
    READ_SIZE = 64 * 1024
};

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

int gyre__occupant_find(const gyre_system *system, struct occupant *self, int folder,
                        const char *name) {
    self->folder = folder;
    self->name = name;
    int err = or_error(system->fstatat(folder, name, &self->status, AT_SYMLINK_NOFOLLOW));
    self->exists = !err;
    return err == -ENOENT ? 0 : err;
}

int gyre__occupant_recognise(const gyre_system *system, const struct occupant *self,
                             const struct record_row *row, struct contents *held) {
    *held = no_file;
    if (!self->exists || !S_ISREG(self->status.st_mode)) return 0;
    off_t size = self->status.st_size;
    struct contents found = {.written_at = date_of(&self->status)};
    if (size == row->contents.size && found.written_at &&
        found.written_at == row->contents.written_at) {
        *held = row->contents;
        return 0;
    }
    if (size != row->contents.size && size != row->earlier.size) return 0;
    int err = read_contents(system, self->folder, self->name, &found);
    if (!err && (same_contents(found, row->contents) || same_contents(found, row->earlier)))
        *held = found;
    return err == -EACCES ? 0 : err;
}
