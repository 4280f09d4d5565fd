#include "base/guard.h"

#include <fcntl.h>
#include <gyre/error.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/checkers.h"

enum {
    ADVICE_GUARD_INSTALL = 102
}; /* Linux 6.13; older headers lack the name */

bool gyre__guard_advice_works(void) {
    if (RUNNING_ON_VALGRIND) return false;
    size_t size = (size_t)getpagesize();
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return false;
    /* Emulators accept advice that they ignore, so have the kernel read the page. */
    bool works = madvise(page, size, ADVICE_GUARD_INSTALL) == 0 &&
                 syscall(SYS_faccessat, AT_FDCWD, page, F_OK) < 0 && errno == EFAULT;
    munmap(page, size);
    return works;
}

int gyre__guard(void *pages, size_t size, bool by_advice) {
    if (by_advice && madvise(pages, size, ADVICE_GUARD_INSTALL) == 0) return 0;
    if (by_advice && errno != EINVAL) return -ENOMEM; /* locked memory takes no such advice */
    return mprotect(pages, size, PROT_NONE) == 0 ? 0 : -GYRE_ESTACKS;
}
