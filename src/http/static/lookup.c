#include "http/static/lookup.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/util.h"

/* What was a file when its kind was checked may be a FIFO or a terminal by the time it is opened.
 */
#define READING (O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
#define PASSING_THROUGH (O_PATH | O_CLOEXEC | O_DIRECTORY)

static int check_kind(const struct stat *status, enum wanted_kind wanted) {
    if (S_ISLNK(status->st_mode)) return -ELOOP;
    if (S_ISDIR(status->st_mode)) return wanted == WANT_FILE ? -EISDIR : 0;
    return S_ISREG(status->st_mode) && wanted != WANT_FOLDER ? 0 : -ENOENT;
}

/* Takes what an open returned, and keeps it in `found` if it is of the wanted kind. */
static int keep_if_wanted(const gyre_system *system, int fd, enum wanted_kind wanted,
                          struct found *found) {
    if (fd < 0) return fd;
    int err = or_error(system->fstatat(fd, "", &found->status, AT_EMPTY_PATH))
                  ?: check_kind(&found->status, wanted);
    if (err)
        system->close(fd);
    else
        found->fd = fd;
    return err;
}

/* Merely opening a device or a FIFO has effects, so the kind is checked first. */
static int open_last(const gyre_system *system, int folder, const char *name,
                     enum wanted_kind wanted, struct found *found) {
    int err = or_error(system->fstatat(folder, name, &found->status, AT_SYMLINK_NOFOLLOW))
                  ?: check_kind(&found->status, wanted);
    if (err || wanted == WANT_STATUS) return err;
    return keep_if_wanted(system, or_error(system->openat(folder, name, READING, 0)), wanted,
                          found);
}

static char *terminated(char *out, gyre_slice text) {
    *slice_copy(out, text) = '\0';
    return out;
}

/* Goes down a folder at a time and follows no link, so that none made meanwhile can lead out. */
static int walk(const gyre_system *system, const struct site_path *path, enum wanted_kind wanted,
                struct found *found) {
    char name[PATH_MAX];
    terminated(name, path->root->path);
    int folder = or_error(system->openat(AT_FDCWD, name, PASSING_THROUGH, 0));
    for (gyre_slice rest = path_below_root(path); folder >= 0;) {
        int parent = folder;
        bool is_last = !memchr(rest.data, '/', rest.size);
        terminated(name, path_take_name(&rest));
        int result = is_last
                         ? open_last(system, parent, *name ? name : ".", wanted, found)
                         : or_error(system->openat(parent, name, PASSING_THROUGH | O_NOFOLLOW, 0));
        system->close(parent);
        if (is_last) return result;
        folder = result;
    }
    return folder;
}

int gyre__real_name(gyre_slice root, const char *path, char real[PATH_MAX], gyre_slice *below) {
    char given[PATH_MAX], real_root[PATH_MAX];
    if (!realpath(terminated(given, root), real_root) || !realpath(path, real))
        return errno == ENOMEM || errno == EIO ? last_error() : -ENOENT;
    size_t root_size = real_root[1] ? strlen(real_root) : 0;
    if (strncmp(real, real_root, root_size) != 0 || (real[root_size] && real[root_size] != '/'))
        return -ENOENT;
    *below = slice_of(real + root_size + (real[root_size] == '/'));
    return 0;
}

/* Gives the name, free of links, that `path` stands for, if that is public and inside the root. */
static int resolve_links(const struct site_path *path, struct site_path *resolved) {
    char real[PATH_MAX];
    gyre_slice below;
    return gyre__real_name(path->root->path, path->text, real, &below)
               ?: gyre__path_init(resolved, path->root, below);
}

int gyre__lookup(const gyre_system *system, const struct site_path *path, enum wanted_kind wanted,
                 struct found *found) {
    *found = (struct found){.fd = -1};
    int err = walk(system, path, wanted, found);
    if (err == -ELOOP || err == -ENOTDIR) {
        struct site_path resolved;
        found->through_link = true;
        err = resolve_links(path, &resolved) ?: walk(system, &resolved, wanted, found);
    }
    return err == -ELOOP || err == -ENOTDIR || err == -ENAMETOOLONG ? -ENOENT : err;
}

static int open_cached(const struct site_path *path, unsigned flags) {
    struct open_how how = {.flags = flags, .resolve = RESOLVE_CACHED | RESOLVE_NO_SYMLINKS};
    return or_error((int)syscall(SYS_openat2, AT_FDCWD, path->text, &how, sizeof how));
}

int gyre__lookup_cached(const struct site_path *path, struct found *found) {
    const gyre_system *system = gyre_system_current();
    if (system->openat != gyre_system_real()->openat) return -EAGAIN; /* its files are its own */
    *found = (struct found){.fd = -1};
    int err = keep_if_wanted(system, open_cached(path, O_PATH | O_CLOEXEC), WANT_FILE, found);
    if (!err) {
        system->close(found->fd);
        found->fd = -1;
        err = keep_if_wanted(system, open_cached(path, READING), WANT_FILE, found);
    }
    return !err || err == -ENOENT || err == -EISDIR ? err : -EAGAIN;
}

bool gyre__lookup_confirms(struct site_path *path, const struct stat *status) {
    const gyre_system *system = gyre_system_current();
    struct stat now;
    for (char *slash = path->text + path->root->path.size; (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        int failed = system->fstatat(AT_FDCWD, path->text, &now, AT_SYMLINK_NOFOLLOW);
        *slash = '/';
        if (failed || !S_ISDIR(now.st_mode)) return false;
    }
    return system->fstatat(AT_FDCWD, path->text, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
           now.st_ino == status->st_ino && now.st_dev == status->st_dev &&
           now.st_size == status->st_size && same_time(now.st_ctim, status->st_ctim) &&
           same_time(now.st_mtim, status->st_mtim);
}
