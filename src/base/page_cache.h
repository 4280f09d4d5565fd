/* Reading a file on the loop's own thread, when that cannot wait for a disk. */
#ifndef GYRE_BASE_PAGE_CACHE_H
#define GYRE_BASE_PAGE_CACHE_H

#include <fcntl.h>
#include <gyre/system.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/util.h"

/* Copying more would hold up the loop for long. */
enum {
    LARGEST_CACHED_READ = 1024 * 1024
};

/* As pread, or as read if `offset` is -1, but it takes only what the page cache has. Returns the
 * count, or 0 if the pool has to find out. A system that was replaced must see every read, and a
 * simulated one may not depend on the cache. The file must pass `uses_page_cache`. */
static inline size_t read_cached(int fd, void *data, size_t size, off_t offset) {
    const gyre_system *system = gyre_system_current(), *real = gyre_system_real();
    if (system->read != real->read || system->pread != real->pread) return 0;
    struct iovec space = {data, min_size(size, LARGEST_CACHED_READ)};
    ssize_t count = preadv2(fd, &space, 1, offset, RWF_NOWAIT);
    return count > 0 ? (size_t)count : 0;
}

/* With O_DIRECT, even RWF_NOWAIT waits for the disk. */
static inline bool uses_page_cache(int fd) {
    return !(fcntl(fd, F_GETFL) & O_DIRECT);
}

#endif
