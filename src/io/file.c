/* File calls on the offload pool. */
#include <gyre/file.h>
#include <gyre/system.h>
#include <gyre/task.h>

#include "base/budget.h"
#include "base/page_cache.h"

enum action {
    OPEN,
    READ,
    WRITE,
    STAT,
    FSYNC,
    RENAME,
    UNLINK,
    MKDIR,
    CLOSE
};

struct file_call {
    enum action action;
    const gyre_system *system;
    int fd, flags;
    const char *path, *new_path;
    mode_t mode;
    void *data;
    size_t size, moved;
    off_t offset;
    bool performed;
};

static int move_bytes(struct file_call *call) {
    while (call->moved < call->size) {
        char *data = (char *)call->data + call->moved;
        size_t size = call->size - call->moved;
        off_t offset = call->offset + (off_t)call->moved;
        ssize_t count = call->action == READ ? call->system->pread(call->fd, data, size, offset)
                                             : call->system->pwrite(call->fd, data, size, offset);
        if (count < 0) return last_error();
        if (!count) return call->action == READ ? 0 : -EIO;
        call->moved += (size_t)count;
    }
    return 0;
}

static int perform(void *arg) {
    struct file_call *call = arg;
    const gyre_system *system = call->system;
    call->performed = true;
    switch (call->action) {
    case OPEN:
        return or_error(system->openat(AT_FDCWD, call->path, call->flags | O_CLOEXEC, call->mode));
    case STAT:
        return or_error(system->fstatat(call->fd, call->path, call->data, call->flags));
    case FSYNC:
        return or_error(system->fsync(call->fd));
    case RENAME:
        return or_error(system->renameat2(AT_FDCWD, call->path, AT_FDCWD, call->new_path, 0));
    case UNLINK:
        return or_error(system->unlinkat(AT_FDCWD, call->path, 0));
    case MKDIR:
        return or_error(system->mkdirat(AT_FDCWD, call->path, call->mode));
    case CLOSE:
        return or_error(system->close(call->fd));
    default:
        return move_bytes(call);
    }
}

static int on_pool(struct file_call *call) {
    call->system = gyre_system_current();
    return gyre_blocking(perform, call);
}

int gyre_file_open(const char *path, int flags, mode_t mode) {
    return on_pool(&(struct file_call){OPEN, .path = path, .flags = flags, .mode = mode});
}

static bool ends_at(int fd, off_t offset) {
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_size == offset;
}

/* Returns whether the read is complete. */
static bool read_on_loop(struct file_call *call) {
    if (call->size > LARGEST_CACHED_READ || call->offset < 0 || !uses_page_cache(call->fd))
        return false;
    call->moved = read_cached(call->fd, call->data, call->size, call->offset);
    bool complete = call->moved && (call->moved == call->size ||
                                    ends_at(call->fd, call->offset + (off_t)call->moved));
    for (size_t i = 0; complete && i < call->moved / BYTES_PER_BUDGET; i++)
        gyre_yield_if_due();
    return complete;
}

ssize_t gyre_file_read(int fd, void *data, size_t size, off_t offset) {
    struct file_call call = {READ, .fd = fd, .data = data, .size = size, .offset = offset};
    int err = gyre_checkpoint();
    if (err || read_on_loop(&call)) return err ?: (ssize_t)call.moved;
    return on_pool(&call) ?: (ssize_t)call.moved;
}

int gyre_file_write(int fd, const void *data, size_t size, off_t offset) {
    return on_pool(
        &(struct file_call){WRITE, .fd = fd, .data = (void *)data, .size = size, .offset = offset});
}

int gyre_file_stat(const char *path, struct stat *status) {
    return on_pool(&(struct file_call){STAT, .fd = AT_FDCWD, .path = path, .data = status});
}

int gyre_file_fstat(int fd, struct stat *status) {
    if (fd < 0) return -EBADF;
    return on_pool(
        &(struct file_call){STAT, .fd = fd, .path = "", .data = status, .flags = AT_EMPTY_PATH});
}

int gyre_file_fsync(int fd) {
    return on_pool(&(struct file_call){FSYNC, .fd = fd});
}

int gyre_file_rename(const char *from, const char *to) {
    return on_pool(&(struct file_call){RENAME, .path = from, .new_path = to});
}

int gyre_file_unlink(const char *path) {
    return on_pool(&(struct file_call){UNLINK, .path = path});
}

int gyre_file_mkdir(const char *path, mode_t mode) {
    return on_pool(&(struct file_call){MKDIR, .path = path, .mode = mode});
}

int gyre_file_close(int fd) {
    struct file_call call = {CLOSE, .fd = fd};
    gyre_scope shield;
    gyre_scope_begin_shielded(&shield, GYRE_NEVER);
    int err = on_pool(&call);
    gyre_scope_end(&shield);
    return call.performed ? err : perform(&call); /* no thread could be started */
}
