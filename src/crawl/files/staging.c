#include "crawl/files/staging.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/slice.h"
#include "base/util.h"
#include "crawl/files/folders.h"

static void choose_name(struct staging *self, struct staged_file *file) {
    file->folder = self->folder;
    snprintf(file->name, sizeof file->name, "%016" PRIx64, self->next_name++);
}

static int link_unnamed(struct staging *self, int fd, int folder, const char *name) {
    if (self->method == LINK_BY_DESCRIPTOR)
        return or_error(self->system->linkat(fd, "", folder, name, AT_EMPTY_PATH));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    return or_error(self->system->linkat(AT_FDCWD, path, folder, name, AT_SYMLINK_FOLLOW));
}

static int give_temporary_name(struct staging *self, struct staged_file *file) {
    choose_name(self, file);
    int err = link_unnamed(self, file->fd, self->folder, file->name);
    if (err) file->name[0] = '\0';
    return err;
}

static void remove_leftovers(struct staging *self) {
    DIR *listing = gyre__list_folder(self->system, self->folder);
    if (!listing) return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.') self->system->unlinkat(self->folder, entry->d_name, 0);
    closedir(listing);
}

/* Linking by descriptor needs privileges before Linux 6.10, and /proc may not be mounted. */
void gyre__staging_open(struct staging *self, const gyre_system *system, int folder) {
    *self = (struct staging){.system = system, .folder = folder};
    system->random(&self->next_name, sizeof self->next_name);
    if (flock(folder, LOCK_EX | LOCK_NB) == 0) remove_leftovers(self);
    flock(folder, LOCK_SH);

    struct staged_file trial = {.fd = -1};
    if (gyre__staged_create(self, &trial, folder) != 0) self->method = LINK_UNSUPPORTED;
    while (self->method != LINK_UNSUPPORTED && give_temporary_name(self, &trial) != 0)
        self->method++;
    gyre__staged_close(self, &trial);
}

int gyre__staged_create(struct staging *self, struct staged_file *file, int destination) {
    const int flags = O_WRONLY | O_CLOEXEC;
    if (self->method != LINK_UNSUPPORTED) {
        file->fd = self->system->openat(destination, ".", flags | O_TMPFILE, 0666);
    } else {
        choose_name(self, file);
        file->fd = self->system->openat(self->folder, file->name, flags | O_CREAT | O_EXCL, 0666);
    }
    if (file->fd >= 0) return 0;
    file->name[0] = '\0';
    return last_error();
}

int gyre__staged_write(struct staging *self, struct staged_file *file, gyre_slice bytes) {
    while (bytes.size) {
        ssize_t count = self->system->write(file->fd, bytes.data, bytes.size);
        if (count < 0) return last_error();
        bytes = slice_skip(bytes, (size_t)count);
    }
    return 0;
}

int gyre__staged_move(struct staging *self, struct staged_file *file, int folder,
                      const char *name) {
    int err = file->name[0] ? 0 : give_temporary_name(self, file);
    if (err || (err = or_error(self->system->renameat2(file->folder, file->name, folder, name, 0))))
        return err;
    file->folder = folder;
    snprintf(file->name, sizeof file->name, "%s", name);
    return 0;
}

int gyre__staged_publish(struct staging *self, struct staged_file *file, int folder,
                         const char *name, bool replace) {
    const gyre_system *system = self->system;
    if (!file->name[0] && !replace) return link_unnamed(self, file->fd, folder, name);
    int err = file->name[0] ? 0 : give_temporary_name(self, file);
    if (err) return err;
    if (file->fd >= 0) { /* a network file system reports failed writes here */
        err = or_error(system->close(file->fd));
        file->fd = -1;
        if (err) return err;
    }
    err = or_error(
        system->renameat2(file->folder, file->name, folder, name, replace ? 0 : RENAME_NOREPLACE));
    if (err == -EINVAL && !replace) /* and lacks RENAME_NOREPLACE */
        return or_error(system->linkat(file->folder, file->name, folder, name, 0));
    if (!err) file->name[0] = '\0';
    return err;
}

void gyre__staged_close(struct staging *self, struct staged_file *file) {
    if (file->fd >= 0) self->system->close(file->fd);
    if (file->name[0]) self->system->unlinkat(file->folder, file->name, 0);
    *file = (struct staged_file){.fd = -1};
}
