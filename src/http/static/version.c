#include "http/static/version.h"

#include <fcntl.h>
#include <gyre/task.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/page_cache.h"
#include "base/util.h"
#include "http/static/lookup.h"
#include "http/static/media_type.h"

/* Writes this close together may get the same time stamp: two of the kernel's longest ticks, or on
 * a file system that keeps no fractions, FAT's step as well. */
#define FINE_STAMP_STEP GYRE_MSEC(20)
#define COARSE_STAMP_STEP (GYRE_SEC(2) + FINE_STAMP_STEP)

enum {
    WARMING_STRIDE = 64 * 1024
};

struct load {
    const gyre_system *system;
    const struct site_path *path;
    struct found found;
    struct file_version *version;
};

static int read_if_cached(int fd, void *data, size_t size, off_t offset) {
    return read_cached(fd, data, size, offset) == size ? 0 : -EAGAIN;
}

static int allocate(struct load *self) {
    const struct stat *status = &self->found.status;
    gyre_slice name = path_below_root(self->path);
    size_t held = status->st_size <= SMALL_FILE_SIZE ? (size_t)status->st_size : FILE_ENDING_SIZE;
    struct file_version *version = self->version = gyre_alloc(sizeof *version + held + name.size);
    if (!version) return -ENOMEM;
    *version = (struct file_version){
        .references = 1,
        .fd = -1,
        .bytes = status->st_size <= SMALL_FILE_SIZE ? version->storage : NULL,
        .validators = {{version->tag, sizeof version->tag - 1},
                       status->st_mtime,
                       status->st_ctime,
                       (uint64_t)status->st_size},
        .media_type = gyre__media_type_of(name),
        .status = *status,
        .name = {version->storage + held, name.size},
    };
    slice_copy(version->storage + held, name);
    return 0;
}

static off_t start_of_ending(const struct file_version *version) {
    return version->status.st_size - FILE_ENDING_SIZE;
}

/* If the file has shrunk meanwhile, what is missing reads as zeros. */
static int read_ending(const gyre_system *system, int fd, off_t start, char *ending) {
    memset(ending, 0, FILE_ENDING_SIZE);
    return system->pread(fd, ending, FILE_ENDING_SIZE, start) < 0 ? last_error() : 0;
}

static int fill_from_disk(struct load *self) {
    struct file_version *version = self->version;
    if (!version->bytes)
        return read_ending(self->system, self->found.fd, start_of_ending(version),
                           version->storage);
    uint64_t *size = &version->validators.size;
    for (size_t done = 0; done < *size;) {
        ssize_t count =
            self->system->pread(self->found.fd, version->storage + done, *size - done, (off_t)done);
        if (count < 0) return last_error();
        if (!count) *size = done;
        done += (size_t)count;
    }
    return 0;
}

static int load_from_disk(void *arg) {
    struct load *self = arg;
    int err =
        self->found.fd < 0 ? gyre__lookup(self->system, self->path, WANT_FILE, &self->found) : 0;
    if (!err && !self->version) err = allocate(self);
    return err ?: fill_from_disk(self);
}

static int load_from_caches(struct load *self) {
    int err = gyre__lookup_cached(self->path, &self->found) ?: allocate(self);
    if (err) return err;
    struct file_version *version = self->version;
    if (version->bytes)
        return read_if_cached(self->found.fd, version->storage, version->validators.size, 0);
    return read_if_cached(self->found.fd, version->storage, FILE_ENDING_SIZE,
                          start_of_ending(version));
}

static int64_t stamp_step(const struct stat *status) {
    return status->st_ctim.tv_nsec ? FINE_STAMP_STEP : COARSE_STAMP_STEP;
}

/* How long after `now` a write could still leave the file's time stamps as they are. */
static int64_t time_to_settle(const struct stat *status, int64_t now) {
    int64_t seconds = status->st_ctime - now / GYRE_SEC(1);
    if (seconds < -60 || seconds > 60) return seconds < 0 ? 0 : GYRE_NEVER;
    int64_t left =
        GYRE_SEC(seconds) + status->st_ctim.tv_nsec + stamp_step(status) - now % GYRE_SEC(1);
    return left > 0 ? left : 0;
}

/* A large file whose status may yet stand for other bytes gets a tag that is never used again. */
static void make_tag(struct file_version *version, bool settled) {
    const struct stat *status = &version->status;
    const uint64_t marks[] = {
        status->st_ino,
        (uint64_t)status->st_size,
        (uint64_t)status->st_mtime,
        (uint64_t)status->st_ctime,
        (uint64_t)status->st_ctim.tv_nsec,
        settled ? 0 : gyre_random(),
    };
    uint64_t hash = version->bytes ? XXH3_64bits(version->bytes, version->validators.size)
                                   : XXH3_64bits(marks, sizeof marks);
    snprintf(version->tag, sizeof version->tag, "\"%016" PRIx64 "\"", hash);
}

/* The bytes of a large file are read later, so a short wait now gets it a tag that lasts. */
static int finish(struct load *self, int64_t started) {
    struct file_version *version = self->version;
    int64_t unsettled = time_to_settle(&version->status, started);
    if (!version->bytes) {
        version->fd = self->found.fd;
        self->found.fd = -1;
        unsettled = time_to_settle(&version->status, gyre_wall_time());
        if (unsettled && unsettled <= FINE_STAMP_STEP) {
            int err = gyre_sleep(unsettled);
            if (err) return err;
            unsettled = 0;
        }
    }
    make_tag(version, !unsettled);
    version->lasting = !unsettled && !self->found.through_link;
    return 0;
}

int gyre__version_load(struct file_version **version, const struct site_path *path) {
    struct load self = {.system = gyre_system_current(), .path = path, .found.fd = -1};
    int64_t started = gyre_wall_time();
    int err = load_from_caches(&self);
    if (err == -EAGAIN) err = gyre_blocking(load_from_disk, &self);
    if (!err) err = finish(&self, started);
    if (self.found.fd >= 0) self.system->close(self.found.fd);
    if (!err)
        *version = self.version;
    else if (self.version)
        gyre__version_release(self.version);
    return err;
}

void gyre__version_release(struct file_version *version) {
    if (--version->references) return;
    if (version->fd >= 0) gyre_system_current()->close(version->fd);
    gyre_free(version);
}

const char *gyre__version_date(struct file_version *version) {
    if (version->date_is_final) return version->date;
    int64_t modified = version->validators.modified;
    int64_t last_closed = (gyre_wall_time() - stamp_step(&version->status)) / GYRE_SEC(1) - 1;
    version->date_is_final = modified <= last_closed;
    return gyre_http_date_format(version->date_is_final ? modified : last_closed, version->date);
}

/* The time of change would not do: it moves when the file is replaced by renaming, too. */
int gyre__version_check(const struct file_version *version) {
    const gyre_system *system = gyre_system_current();
    const struct stat *then = &version->status;
    struct stat now;
    if (system->fstatat(version->fd, "", &now, AT_EMPTY_PATH) != 0) return last_error();
    if (now.st_size <= then->st_size)
        return now.st_size == then->st_size && same_time(now.st_mtim, then->st_mtim) ? 0 : -ESTALE;
    char ending[FILE_ENDING_SIZE];
    int err = read_ending(system, version->fd, start_of_ending(version), ending);
    return err ?: memcmp(ending, version->storage, sizeof ending) == 0 ? 0 : -ESTALE;
}

struct warming {
    const gyre_system *system;
    int fd;
    off_t start, last;
};

/* The advice starts the reads together; a byte here and there waits for them. */
static int warm_from_disk(void *arg) {
    const struct warming *self = arg;
    char byte;
    posix_fadvise(self->fd, self->start, self->last + 1 - self->start, POSIX_FADV_WILLNEED);
    for (off_t at = self->start; at < self->last; at += WARMING_STRIDE)
        if (self->system->pread(self->fd, &byte, 1, at) < 0) return last_error();
    return self->system->pread(self->fd, &byte, 1, self->last) < 0 ? last_error() : 0;
}

int gyre__version_warm(struct file_version *version, struct byte_range window) {
    if (version->warm) return 0;
    struct warming job = {gyre_system_current(), version->fd, (off_t)window.start,
                          (off_t)(window.start + window.size - 1)};
    char byte;
    bool cached = read_if_cached(job.fd, &byte, 1, job.start) == 0 &&
                  read_if_cached(job.fd, &byte, 1, job.last) == 0;
    int err = cached ? 0 : gyre_blocking(warm_from_disk, &job);
    version->warm = !err && window.size == version->validators.size;
    return err;
}
